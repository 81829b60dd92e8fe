// Crossing between Python and native code while the interpreter may be finalising.
#pragma once

#include <l0guard/l0guard.h>
#include <nanobind/nanobind.h>

#include <chrono>
#include <thread>

namespace l0guard::python {

// Before 3.14, CPython ends a thread that wants the GIL during finalisation with pthread_exit. That
// unwinds the stack, and aborts the process at the first noexcept frame or catch-all. So the unwinding is
// stopped here, and the thread sleeps until the process ends, as it does in later versions.
// `function` must not throw.
template <class Function>
void or_park(Function function) {
  struct Park {
    bool returned = false;
    ~Park() {
      while (!returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } park;
  function();
  park.returned = true;
}

// For calls that may reach a driver, or wait. Any that may write a mark or a log line can wait: for a pipe's reader,
// which may be a thread of this interpreter's.
template <class Function>
auto without_gil(Function function) {
  PyThreadState *state = PyEval_SaveThread();
  const auto result = function();
  or_park([state] { PyEval_RestoreThread(state); });
  return result;
}

// In an unload, the GIL's holder may be waiting for the dynamic linker's lock, which this thread has. The
// second test is for a package first imported in an atexit handler, too late to register its own.
inline bool may_take_gil() { return !l0guard_in_trigger() && Py_IsInitialized(); }

// For callbacks from the library. The caller is inside a gate that closes before finalisation.
template <class Function>
void with_gil(Function function) {
  or_park([&] {
    const PyGILState_STATE state = PyGILState_Ensure();
    {
      const nanobind::error_scope pending;  // a destructor may run while an exception is on its way
      or_park(function);                    // or unwinding would reach that scope, without the GIL
    }
    PyGILState_Release(state);
  });
}

// Takes over the result of calling `callable`. An exception has nowhere to go, so it is reported.
inline void discard(PyObject *result, PyObject *callable) {
  if (!result) PyErr_WriteUnraisable(callable);
  Py_XDECREF(result);
}

}  // namespace l0guard::python
