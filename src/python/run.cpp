#include <cerrno>
#include <utility>

#include "python/bindings.hpp"
#include "python/gil.hpp"

namespace l0guard::python {
namespace {

// A ContextVar, kept for the life of the process. Runs are ints here.
PyObject *current_run;

l0guard_run_t *run_at(uintptr_t address) { return pointer<l0guard_run_t>(address); }
uintptr_t address_of(l0guard_run_t *run) { return reinterpret_cast<uintptr_t>(run); }

// Returns errno for a fault of the file, so that Python can name the path.
template <class Function>
int with_file(Function function) {
  int error = 0;
  const l0guard_status_t status = without_gil([&] {
    const l0guard_status_t result = function();
    error = errno;
    return result;
  });
  if (status == L0GUARD_IO_ERROR || status == L0GUARD_TRACE_IN_USE) return error;
  if (status != L0GUARD_CLOSED) check(status, "run");
  return 0;
}

// Leaves the thread's binding as it was.
nb::tuple begin(const nb::bytes &trace, bool per_process, bool unmapped) {
  const l0guard_run_options_t options = {sizeof options, trace.c_str(), per_process, unmapped};
  l0guard_run_t *before = l0guard_run_current();
  l0guard_run_t *run = nullptr;
  const int error = with_file([&] { return l0guard_run_begin(&options, &run); });
  l0guard_run_adopt(before);
  return nb::make_tuple(address_of(run), error);
}

// A write may wait for a pipe's reader, which may be a thread of this interpreter's.
template <class Function>
auto adding_to(l0guard_run_t *run, Function function) {
  return !run || l0guard_run_is_mapped(run) ? function() : without_gil(function);
}

class OpenSpan {
 public:
  OpenSpan(uintptr_t address, const nb::bytes &name, uint32_t track) {
    l0guard_run_t *run = run_at(address);
    const char *text = name.c_str();
    const size_t length = name.size();
    adding_to(run, [&] { return l0guard_span_begin_in(&span_, run, text, length, track), 0; });
  }

  void end() {
    l0guard_span_t span = std::exchange(span_, {});
    adding_to(span.run, [&] { return l0guard_span_end(&span), 0; });
  }

 private:
  l0guard_span_t span_ = {};
};

uint32_t add_track(uintptr_t run, const nb::bytes &name, bool for_task) {
  const auto add = for_task ? l0guard_run_task_track : l0guard_run_track;
  const char *text = name.c_str();
  const size_t length = name.size();
  return adding_to(run_at(run), [&] { return add(run_at(run), text, length); });
}

void record(uintptr_t run, const nb::bytes &name, uint64_t from, uint64_t to, uint32_t track) {
  const char *text = name.c_str();
  const size_t length = name.size();
  adding_to(run_at(run), [&] { return l0guard_run_record(run_at(run), text, length, from, to, track); });
}

}  // namespace

InContextRun::InContextRun() {
  PyObject *value = nullptr;
  if (PyContextVar_Get(current_run, nullptr, &value) != 0 || !value) return;
  // The value is a binding of _run.py's: [address, Run or None, the binding outside it or None].
  PyObject *binding = value;
  while (binding != Py_None && PyList_GetItem(binding, 1) == Py_None) binding = PyList_GetItem(binding, 2);
  adopted_ = binding != Py_None;
  if (adopted_) before_ = l0guard_run_adopt(static_cast<l0guard_run_t *>(PyLong_AsVoidPtr(PyList_GetItem(binding, 0))));
  Py_DECREF(value);
}

void bind_run(nb::module_ &module) {
  current_run = PyContextVar_New("l0guard.run", nullptr);
  if (!current_run) throw nb::python_error();
  module.attr("current_run") = nb::handle(current_run);
  module.def("now", l0guard_now, "Nanoseconds on the clock of all spans.");
  module.def("run_begin", begin);
  module.def("run_end", [](uintptr_t run) { return with_file([&] { return l0guard_run_end(run_at(run)); }); });
  module.def("run_flush", [](uintptr_t run) { return with_file([&] { return l0guard_run_flush(run_at(run)); }); });
  module.def("run_adopt", [](uintptr_t run) { return address_of(l0guard_run_adopt(run_at(run))); });
  module.def("run_of_thread", [] { return address_of(l0guard_run_current()); });
  module.def("run_dropped", [](uintptr_t run) { return l0guard_run_dropped(run_at(run)); });
  module.def("run_is_mapped", [](uintptr_t run) { return l0guard_run_is_mapped(run_at(run)) != 0; });
  module.def("run_path", [](uintptr_t run) {
    const char *path = l0guard_run_path(run_at(run));
    return nb::bytes(path ? path : "");
  });
  module.def("run_track", add_track);
  module.def("run_record", record);
  nb::class_<OpenSpan>(module, "OpenSpan")
      .def(nb::init<uintptr_t, const nb::bytes &, uint32_t>())
      .def("end", &OpenSpan::end);
}

}  // namespace l0guard::python
