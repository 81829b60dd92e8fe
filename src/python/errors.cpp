// Statuses as exceptions, and outcomes as words.
#include <cstdio>

#include "python/bindings.hpp"

namespace l0guard::python {
namespace {

// All are kept for the life of the process: a static nb::object would be released after finalisation.
PyObject *exceptions[L0GUARD_STATUS_COUNT];
PyObject *words[L0GUARD_STATUS_COUNT];

PyObject *add_exception(nb::module_ &module, const char *name, PyObject *base, const char *documentation) {
  PyObject *type = PyErr_NewExceptionWithDoc((std::string("l0guard.") + name).c_str(), documentation, base, nullptr);
  if (!type) throw nb::python_error();
  module.attr(name) = nb::handle(type);
  return type;
}

}  // namespace

void raise(l0guard_status_t status, const std::string &subject, uint32_t result) {
  std::string message = subject + ": " + l0guard_status_text(status);
  if (status == L0GUARD_FAILED) {
    char number[16];
    std::snprintf(number, sizeof number, " (0x%x)", result);
    message += number;
  }
  const nb::handle type = exceptions[status] ? exceptions[status] : PyExc_ValueError;
  const nb::object error = type(nb::steal(PyUnicode_DecodeFSDefault(message.c_str())));
  error.attr("status") = l0guard_status_name(status);
  if (status == L0GUARD_FAILED) error.attr("result") = result;
  PyErr_SetObject(type.ptr(), error.ptr());
  throw nb::python_error();
}

nb::handle report(l0guard_outcome_t outcome, const char *subject) {
  if (!words[outcome.status]) raise(outcome.status, subject, outcome.result);
  return words[outcome.status];
}

void bind_errors(nb::module_ &module) {
  PyObject *error = add_exception(module, "Error", PyExc_RuntimeError, "The base of l0guard's own exceptions.");
  const auto add = [&](l0guard_status_t status, const char *name, const char *documentation) {
    exceptions[status] = add_exception(module, name, error, documentation);
  };
  add(L0GUARD_NO_LOADER, "NoLoaderError", "The loader is not loaded in this process.");
  add(L0GUARD_NOT_A_LOADER, "NotALoaderError", "The library is not a Level Zero loader.");
  add(L0GUARD_NOT_INITIALISED, "NotInitialisedError", "Level Zero has not been initialised yet.");
  add(L0GUARD_UNSUPPORTED, "UnsupportedError", "This loader does not have the kind's function.");
  add(L0GUARD_FAILED, "DriverError", "A destroy failed. `result` is the ze_result_t.");
  exceptions[L0GUARD_NOT_ENTERED] = PyExc_RuntimeError;
  exceptions[L0GUARD_TOO_DEEP] = PyExc_RecursionError;
  exceptions[L0GUARD_TIMEOUT] = PyExc_TimeoutError;
  exceptions[L0GUARD_NO_MEMORY] = PyExc_MemoryError;

  words[L0GUARD_OK] = PyUnicode_InternFromString("destroyed");
  words[L0GUARD_SKIPPED] = PyUnicode_InternFromString("skipped");
  words[L0GUARD_DEFERRED] = PyUnicode_InternFromString("deferred");
  words[L0GUARD_NOTHING_TO_DO] = Py_None;
}

}  // namespace l0guard::python
