// What a span costs in time, in memory and in the file:  spans time|memory|threads
#include <fstream>
#include <l0guard/l0guard.hpp>
#include <string>

#include "timing.hpp"

namespace {

constexpr const char *kName = "zeEventDestroy";

void add_spans(l0guard_run_t *run, long count) {
  const l0guard::Adopt adopt(run);
  for (long i = 0; i < count; ++i) const l0guard::Span span(kName);
}

Entrant spans_in(const char *name, l0guard_run_t *run) {
  return {name, [run](long times) { add_spans(run, times); }};
}

// Each level but the last ends after later spans were written.
void nest(int depth) {
  const l0guard::Span span(kName);
  if (depth > 1) nest(depth - 1);
}

// The first span after a pause has the thread look at the file.
void time_after_pauses(l0guard_run_t *run, int threads) {
  const l0guard::Adopt adopt(run);
  std::vector<double> taken(20000);
  for (double &each : taken) {
    for (const uint64_t until = l0guard_now() + 10000; l0guard_now() < until;) {
    }
    each = nanoseconds([] { const l0guard::Span span(kName); }) - nanoseconds([] {});
  }
  report("span, after a pause", threads, median(taken));
}

void finish(l0guard::Run &run) { require(run.end() == L0GUARD_OK && run.dropped() == 0, "every span was written"); }

// A virtual machine may have given its free memory back to its host, and the first touch of such a page costs ten times
// as much as the spans that fill it. A file that was just written and removed leaves pages that are there.
void warm_memory(int megabytes) {
  const std::string megabyte(size_t{1} << 20, ' ');
  for (std::ofstream file("warm"); megabytes > 0; --megabytes) file << megabyte;
  std::remove("warm");
}

void time_spans(int threads) {
  warm_memory(400 * threads);
  l0guard::Run run("spans.json");
  const auto nested = [&run](long times) {
    const l0guard::Adopt adopt(run);
    for (long i = 0; i < times; i += 4) nest(4);
  };
  compare({entrant("two clock reads", [] { l0guard_now(), l0guard_now(); }),
           spans_in("span, profiling on", run),
           {"span, nested four deep", nested},
           spans_in("span, profiling off", nullptr)},
          threads, 20000, 41);
  if (threads == 1) time_after_pauses(run, threads);
  finish(run);
  l0guard::Run unmapped(l0guard_run_options_t{sizeof(l0guard_run_options_t), "unmapped.json", 0, 1});
  compare({spans_in("span, unmapped", unmapped)}, threads, 5000, 11);
  finish(unmapped);
}

// Mapped pages of the file count too.
double peak_kilobytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kilobytes = 0;
  require(static_cast<bool>(status >> kilobytes), "the peak is known");
  return kilobytes;
}

void measure_memory() {
  l0guard::Run run("spans.json");
  add_spans(run, 100000);
  report("peak memory, KB", 0, peak_kilobytes());
  add_spans(run, 9900000);
  report("peak memory, KB", 1, peak_kilobytes());
  finish(run);
}

void measure_padding(int together) {
  l0guard::Run run("spans.json");
  for (int started = 0; started < 100000; started += together) {
    std::atomic<int> recorded{0};
    std::vector<std::thread> threads(static_cast<size_t>(together));
    for (std::thread &thread : threads) {
      thread = std::thread([&] {
        add_spans(run, 1);
        for (++recorded; recorded < together;) std::this_thread::sleep_for(std::chrono::milliseconds(5));
      });
    }
    for (std::thread &thread : threads) thread.join();
  }
  finish(run);
  double bytes = 0;
  double blanks = 0;
  std::ifstream file("spans.json");
  for (char each = 0; file.get(each); ++bytes) blanks += each == ' ';
  report("file", together, bytes);
  report("events", together, bytes - blanks);
}

}  // namespace

int main(int count, char **words) {
  const std::string what = count == 2 ? words[1] : "";
  require(what == "time" || what == "memory" || what == "threads", "it was given time, memory or threads");
  if (what == "memory") measure_memory();
  for (const int threads : {1, 2}) {
    if (what == "time") time_spans(threads);
    if (what == "threads") measure_padding(threads == 1 ? 1 : 500);
  }
}
