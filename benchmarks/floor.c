/* The least that a guard's close() could do from Python: let go of the GIL, and make the call. */
#include <Python.h>
#include <level_zero/ze_api.h>

static PyObject *destroy(PyObject *self, PyObject *unused) {
  (void)unused;
  PyThreadState *state = PyEval_SaveThread();
  zeEventDestroy((ze_event_handle_t)self);
  PyEval_RestoreThread(state);
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"destroy", destroy, METH_NOARGS, NULL}, {NULL, NULL, 0, NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "floor", .m_methods = methods};

PyMODINIT_FUNC PyInit_floor(void) { return PyModuleDef_Init(&module); }
