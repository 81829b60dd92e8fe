#include <cerrno>
#include <fstream>
#include <l0guard/l0guard.hpp>
#include <sstream>
#include <string>

#include "cases.hpp"

namespace {

std::string contents(const char *path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

size_t occurrences(const char *path, const std::string &name) {
  const std::string text = contents(path);
  size_t count = 0;
  for (size_t at = 0; (at = text.find("\"" + name + "\"", at)) != std::string::npos; ++at) ++count;
  return count;
}

void spans(const char *name, int count = 1) {
  for (int i = 0; i < count; ++i) const l0guard::Span span(name);
}

}  // namespace

CASE(concurrent_nested_and_unprofiled_runs_keep_apart) {
  std::thread other([] {
    spans("nowhere");
    const l0guard::Run run("other.json");
    spans("other", 5000);
  });
  {
    const l0guard::Run outer("outer.json");
    spans("outer", 5000);
    {
      const l0guard::Run inner("inner.json");
      spans("inner");
      const l0guard::Run unprofiled;
      spans("nowhere");
    }
    {
      const l0guard::Run failed("no/such/folder.json");
      CHECK(failed.status() == L0GUARD_IO_ERROR && errno == ENOENT);
      spans("nowhere");
    }
    std::thread([&] {
      spans("nowhere");
      const l0guard::Adopt adopt(outer);
      spans("outer", 5000);
    }).join();
    spans("outer");
  }
  other.join();
  CHECK(!l0guard_run_current());
  CHECK(occurrences("outer.json", "outer") == 10001 && occurrences("outer.json", "X") == 10001);
  CHECK(occurrences("inner.json", "inner") == 1 && occurrences("inner.json", "X") == 1);
  CHECK(occurrences("other.json", "other") == 5000 && occurrences("other.json", "X") == 5000);
}

CASE(a_worker_that_outlives_its_run_is_dropped_and_counted) {
  l0guard::Run run("run.json");
  std::atomic<bool> ended{false};
  std::atomic<size_t> made{0};
  std::thread worker([&] {
    const l0guard::Adopt adopt(run);
    for (int late = 0; late < 100; late += ended ? 1 : 0, ++made) spans("work");
  });
  until([&] { return made > 1000; });
  CHECK(run.end() == L0GUARD_OK);
  const std::string at_end = contents("run.json");
  ended = true;
  worker.join();
  CHECK(contents("run.json") == at_end && run.dropped() >= 99);
  CHECK(occurrences("run.json", "work") + run.dropped() == made);
}

CASE(runs_may_end_out_of_order) {
  l0guard::Run first("first.json");
  l0guard::Run second("second.json");
  CHECK(l0guard::Run("second.json").status() == L0GUARD_TRACE_IN_USE);
  CHECK(first.end() == L0GUARD_OK && l0guard_run_current() == second);
  CHECK(second.record("backwards", 2, 1) == L0GUARD_INVALID_ARGUMENT);
  CHECK(second.end() == L0GUARD_OK && !l0guard_run_current());
  CHECK(second.record("late", 1, 2) == L0GUARD_CLOSED && second.dropped() == 1);
}

CASE(bytes_that_are_not_text_are_replaced) {
  l0guard::Run run("run.json");
  run.record("a\xff\xc0\x80\xe2\x82", 0, 0);
  CHECK(run.end() == L0GUARD_OK && occurrences("run.json", "a\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd") == 1);
}

ENDING(spans_at_exit) {
  // The run is never ended.
  static const l0guard_run_options_t options = {sizeof options, "run.json"};
  l0guard_run_t *run = nullptr;
  CHECK(l0guard_run_begin(&options, &run) == L0GUARD_OK);
  std::atexit([] { spans("in an exit handler"); });
  spans("in main");
}

ENDING(plugin_in_a_run) {
  const Library plugin("plugin");
  plugin.call("work");
  const l0guard::Run run("run.json");
  plugin.call("work");
}

ENDING(sink_of_an_unloaded_plugin) {
  const Library plugin("plugin");
  plugin.call(guarded() ? "set_sink" : "set_sink_unanchored");
  l0guard_log(L0GUARD_LOG_ERROR, "before");
  plugin.unload();
  l0guard_log(L0GUARD_LOG_DEBUG, "after");
}
