// Times several pieces of work in turns, so that a machine's changing speed falls on all of them alike.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <thread>
#include <vector>

inline void require(bool holds, const char *what) {
  if (holds) return;
  std::fprintf(stderr, "not true: %s\n", what);
  std::exit(1);
}

template <class Work>
double nanoseconds(Work work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - begin).count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// A line for run.py.
inline void report(const char *name, int column, double value) { std::printf("%s\t%d\t%f\n", name, column, value); }

struct Entrant {
  const char *name;
  std::function<void(long)> repeat;
};

template <class Step>
Entrant entrant(const char *name, Step step) {
  return {name, [step](long times) {
            for (long i = 0; i < times; ++i) step();
          }};
}

// Nanoseconds for a step, on the slowest of the threads.
inline double time_on_threads(const Entrant &entrant, int count, long times) {
  std::atomic<int> ready{0};
  std::vector<double> taken(static_cast<size_t>(count));
  std::vector<std::thread> threads;
  threads.reserve(taken.size());
  for (double &mine : taken) {
    threads.emplace_back([&] {
      entrant.repeat(times / 100);
      for (++ready; ready < count;) {
      }
      mine = nanoseconds([&] { entrant.repeat(times); });
    });
  }
  for (std::thread &thread : threads) thread.join();
  return *std::max_element(taken.begin(), taken.end()) / static_cast<double>(times);
}

inline void compare(const std::vector<Entrant> &entrants, int threads, long times, int rounds) {
  std::vector<std::vector<double>> samples(entrants.size());
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < entrants.size(); ++i) samples[i].push_back(time_on_threads(entrants[i], threads, times));
  }
  for (size_t i = 0; i < entrants.size(); ++i) report(entrants[i].name, threads, median(samples[i]));
}
