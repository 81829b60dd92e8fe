// The log's way into Python.
#include <atomic>
#include <cstring>
#include <utility>

#include "python/bindings.hpp"
#include "python/gil.hpp"

namespace l0guard::python {
namespace {

// A line that came during an unload, when the GIL must not be waited for. Its text follows it.
struct Line {
  Line *next;
  int level;
};

constexpr size_t kMaxWaiting = 1000;

std::atomic<Line *> waiting;  // newest first
std::atomic<size_t> waiting_count;
PyObject *receiver;  // under the GIL

void deliver(int level, const char *text) {
  if (!receiver) return;
  PyObject *callable = Py_NewRef(receiver);
  discard(PyObject_CallFunction(callable, "iy", level, text), callable);
  Py_DECREF(callable);
}

void deliver_waiting() {
  Line *oldest = nullptr;
  for (Line *line = waiting.exchange(nullptr); line;) {
    Line *older = line->next;
    line->next = oldest;
    oldest = line;
    line = older;
  }
  waiting_count.store(0);
  while (Line *line = oldest) {
    oldest = line->next;
    deliver(line->level, reinterpret_cast<const char *>(line + 1));
    std::free(line);
  }
}

void keep_for_later(int level, const char *text) {
  const size_t size = std::strlen(text) + 1;
  auto *line =
      waiting_count.fetch_add(1) < kMaxWaiting ? static_cast<Line *>(std::malloc(sizeof(Line) + size)) : nullptr;
  if (!line) return;
  *line = {waiting.load(), level};
  std::memcpy(line + 1, text, size);
  while (!waiting.compare_exchange_weak(line->next, line)) {
  }
}

void sink(int level, const char *text, void *) {
  if (!may_take_gil()) return keep_for_later(level, text);
  with_gil([&] {
    deliver_waiting();
    deliver(level, text);
  });
}

void set_receiver(nb::handle callable) {
  or_park(deliver_waiting);
  const bool wanted = !callable.is_none();
  const nb::object old = nb::steal(std::exchange(receiver, wanted ? callable.inc_ref().ptr() : nullptr));
  if (wanted == old.is_valid()) return;
  check(without_gil([&] { return l0guard_replace_log_sink(wanted ? sink : nullptr, nullptr, nullptr); }), "set_logger");
}

}  // namespace

void bind_log(nb::module_ &module) {
  module.def("set_log_receiver", set_receiver, nb::arg("receiver").none());
  module.def("deliver_log", [] { or_park(deliver_waiting); });
  module.def("get_log_level", l0guard_get_log_level);
  module.def("set_log_level", [](int level) { check(l0guard_set_log_level(level), "level"); });
  module.def("log", [](int level, const nb::bytes &text) {
    const InContextRun in_run;
    const char *bytes = text.c_str();
    check(without_gil([&] { return l0guard_log(level, bytes); }), "log");
  });
}

}  // namespace l0guard::python
