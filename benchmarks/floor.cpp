// The least that releasing a handle from Python could do: let go of the GIL, and make the call.
#include <Python.h>
#include <level_zero/ze_api.h>

namespace {

PyObject *destroy(PyObject *self, PyObject *) {
  PyThreadState *state = PyEval_SaveThread();
  zeEventDestroy(reinterpret_cast<ze_event_handle_t>(self));
  PyEval_RestoreThread(state);
  Py_RETURN_NONE;
}

PyMethodDef methods[] = {{"destroy", destroy, METH_NOARGS, nullptr}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "floor", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit_floor() { return PyModuleDef_Init(&definition); }
