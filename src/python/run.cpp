#include <cerrno>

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
nb::tuple begin(const nb::bytes &trace) {
  const l0guard_run_options_t options = {sizeof options, trace.c_str()};
  l0guard_run_t *before = l0guard_run_current();
  l0guard_run_t *run = nullptr;
  const int error = with_file([&] { return l0guard_run_begin(&options, &run); });
  l0guard_run_adopt(before);
  return nb::make_tuple(address_of(run), error);
}

}  // namespace

InContextRun::InContextRun() {
  PyObject *value = nullptr;
  if (PyContextVar_Get(current_run, nullptr, &value) != 0 || !value) return;
  // The value is (address, Run).
  before_ = l0guard_run_adopt(static_cast<l0guard_run_t *>(PyLong_AsVoidPtr(PyTuple_GetItem(value, 0))));
  adopted_ = true;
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
  module.def("run_track", [](uintptr_t run, const nb::bytes &name) {
    return l0guard_run_track(run_at(run), name.c_str(), name.size());
  });
  module.def("run_record", [](uintptr_t run, const nb::bytes &name, uint64_t from, uint64_t to, uint32_t track) {
    l0guard_run_record(run_at(run), name.c_str(), name.size(), from, to, track);
  });
}

}  // namespace l0guard::python
