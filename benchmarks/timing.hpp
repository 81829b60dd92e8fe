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

// Reports nanoseconds for a step, on the slowest of the threads. Each round times every entrant, on the same
// threads. The first entrant's figure is its median; another's is that times its median ratio to the first.
inline void compare(const std::vector<Entrant> &entrants, int thread_count, long times, size_t rounds) {
  const auto count = static_cast<size_t>(thread_count);
  const size_t turns = rounds * entrants.size();
  std::vector<std::vector<double>> taken(count, std::vector<double>(turns));
  std::atomic<size_t> arrived{0};
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (std::vector<double> &mine : taken) {
    threads.emplace_back([&] {
      for (size_t turn = 0; turn < turns; ++turn) {
        for (++arrived; arrived < (turn + 1) * count;) {
        }
        mine[turn] = nanoseconds([&] { entrants[turn % entrants.size()].repeat(times); });
      }
    });
  }
  for (std::thread &thread : threads) thread.join();

  const auto slowest = [&](size_t round, size_t index) {
    double most = 0;
    for (const std::vector<double> &each : taken) most = std::max(most, each[round * entrants.size() + index]);
    return most / static_cast<double>(times);
  };
  std::vector<double> first(rounds);
  for (size_t round = 0; round < rounds; ++round) first[round] = slowest(round, 0);
  for (size_t index = 0; index < entrants.size(); ++index) {
    std::vector<double> ratios(rounds);
    for (size_t round = 0; round < rounds; ++round) ratios[round] = slowest(round, index) / first[round];
    report(entrants[index].name, thread_count, median(first) * median(ratios));
  }
}
