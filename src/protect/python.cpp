// Python tells nobody the status before it has finalised. So this sees how each outermost frame ends, from the script's
// on: an audit hook learns that the script is about to run, and sets a frame evaluator, which steps aside for the
// frames within. Whatever else happens, such as an interactive session, is left to C's exit.
#include "protect/python.hpp"

#include <cstdint>
#include <cstring>
#include <utility>

#include "inject/events.hpp"
#include "inject/process.hpp"
#include "inject/python.hpp"
#include "protect/net.hpp"
#include "protect/watchdog.hpp"

namespace l0guard::protect {
namespace {

using namespace inject;
using Evaluator = void *(*)(void *thread, void *frame, int throws);

constexpr int kFileInput = 257, kCannotFlush = 120;

enum class Stage : uint8_t { kStarting, kScriptIsNext, kScriptHasBegun, kExiting, kOver };

// Only the main thread changes these.
Stage stage;
int status;
bool has_ended_once, may_have_failed;
uintptr_t main_thread;  // a forked child has the same
Evaluator default_evaluator;
void *helpers;  // the names that the code below defines
// Callbacks and finalisers that have been begun.
int begun;

bool is_main_thread() { return thread_identity() == main_thread; }
bool is_outermost() { return is_main_thread() && !python("PyEval_GetFrame"); }
void *object_named(const char *name) { return reinterpret_cast<void *>(python_symbol(name)); }

bool is_error(void *type, const char *name) {
  return python<int>("PyErr_GivenExceptionMatches", type, *static_cast<void **>(object_named(name)));
}

// It fails if the program's work may not be over, since `multiprocessing` waits for children in a later callback, or if
// output cannot be written, which makes the status 120. If a second flush works, the first has dropped its text, so
// Python's own, which comes later, is given the same error: by a generator that has ended, which adds no traceback.
constexpr char kLastWords[] = R"(
import sys
if any(not child.daemon for child in getattr(sys.modules.get("multiprocessing.process"), "_children", ())):
    raise RuntimeError
for stream in filter(None, (sys.stdout, sys.stderr)):
    if not getattr(stream, "closed", False):
        try:
            stream.flush()
        except OSError as error:
            stream.flush()
            from _functools import partial
            ended = (_ for _ in ())
            ended.close()
            stream.flush = partial(ended.throw, OSError(*error.args))
            raise
)";

// Each function gives a list of things to call, last first.
//
// `siblings`: the standard library runs many clean-ups from one callback. These are the rest of an abandoned one's.
//
// `leftovers`: Python's finalisation cannot be taken up again, and it never frees what an abandoned frame refers to.
// This is what it would still have done that may save something: the finalisers of the objects that are left, and then
// of the files, from the outer layer to the inner. An object in a tuple is one to be finalised.
constexpr char kHelpers[] = R"(
import sys
from _functools import partial
from _io import _IOBase, _RawIOBase, TextIOWrapper
from gc import get_objects, get_referents, is_finalized
resumed = set()
def abandoned(this_frame=sys._getframe):
    frame, frames = this_frame(1), []
    while frame := frame.f_back:
        frames.append(frame)
    return frames
def siblings():
    found = []
    for frame in set(abandoned()) - resumed:
        resumed.add(frame)
        names, where = frame.f_locals, (frame.f_globals.get("__name__"), frame.f_code.co_name)
        if where == ("weakref", "_exitfunc"):
            found.append(names["cls"]._exitfunc)
        elif where == ("multiprocessing.util", "_run_finalizers"):
            found.append(frame.f_globals["_run_finalizers"])
        elif where == ("logging", "shutdown"):
            handlers = names["handlerList"]
            found.append(partial(frame.f_globals["shutdown"], handlers[: handlers.index(names["wr"])]))
    return found
def leftovers():
    found = {id(each): each for each in get_objects()}
    frames = [frame for frame in abandoned() if frame.f_code.co_name == "__del__"]
    dying = [each for frame in frames for each in list(frame.f_locals.values())[:1]]
    # The collector hides the objects that it is finalising.
    hidden = list(dying)
    while hidden:
        new = {id(each): each for each in get_referents(hidden.pop()) if id(each) not in found}
        found.update(new)
        hidden += new.values()
    for each in dying:
        found.pop(id(each), None)
    layers = [[], [], [], [], []]
    for each in found.values():
        sort = type(each)
        if sort is TextIOWrapper:
            layers[1].append(each.flush)
        elif issubclass(sort, _IOBase) and sort.__module__ == "_io":
            layers[3].append(each.flush)
        elif any("__del__" in vars(base) for base in sort.__mro__) and not is_finalized(each):
            layers[4 if issubclass(sort, _RawIOBase) else 2 if issubclass(sort, _IOBase) else 0].append((each,))
    return sum([*layers, layers[3]], [])[::-1]
)";

bool run(const char *code, void *names) {
  return names && discard(python("PyRun_StringFlags", code, kFileInput, names, names, nullptr));
}

// It is the first thing after the threads have been waited for.
void begin_exit() {
  if (stage != Stage::kScriptHasBegun || !is_outermost()) return;
  stage = Stage::kExiting;
  void *names = python("PyDict_New");
  const bool is_over = run(kLastWords, names);
  discard(names);
  if (!is_over) {
    stage = Stage::kScriptHasBegun;  // the next callback tries again
    return;
  }
  run(kHelpers, helpers = python("PyDict_New"));
  note_exit(status);
}

void *ask_helper(const char *name) {
  void *helper = helpers ? python("PyDict_GetItemString", helpers, name) : nullptr;
  return helper ? python("PyObject_CallObject", helper, nullptr) : nullptr;
}

void call_each(void *list) {
  while (void *each = call_python_method(list, "pop")) {
    ++begun;
    note_progress();
    if (python<int>("PyObject_IsInstance", each, object_named("PyTuple_Type")) > 0) {
      python<void>("PyObject_CallFinalizer", python("PyTuple_GetItem", each, intptr_t{0}));
    } else if (!python("PyObject_CallObject", each, nullptr)) {
      if (is_error(python("PyErr_Occurred"), "PyExc_OSError")) fail_with(kCannotFlush);
      python<void>("PyErr_Clear");
    }
  }
  python<void>("PyErr_Clear");
}

void finalise_leftovers() {
  static void *left;
  static bool has_listed;
  if (!std::exchange(has_listed, true)) left = ask_helper("leftovers");
  call_each(left);
}

int status_of_exit(void *exception) {
  void *code = python("PyObject_GetAttrString", exception, "code");
  const bool is_number = code && python<int>("PyObject_IsInstance", code, object_named("PyLong_Type")) > 0;
  const long number = is_number ? python<long>("PyLong_AsLong", code) : code != object_named("_Py_NoneStruct");
  discard(code);
  python<void>("PyErr_Clear");
  return static_cast<int>(number & kStatusBits);
}

// The first frame is the script's. Of the later ones, such as `sys.excepthook`, only an exit counts.
void note_exception(void *&type, void *&value, void *&trace) {
  if (is_error(type, "PyExc_SystemExit")) {
    python<void>("PyErr_NormalizeException", &type, &value, &trace);
    if (const int asked = status_of_exit(value)) status = asked;
  } else if (!has_ended_once) {
    // Python ends by that signal, which is no status.
    if (is_error(type, "PyExc_KeyboardInterrupt")) stage = Stage::kOver;
    status = 1;
  }
}

// Unless a debugger or a compiler has an evaluator of its own.
bool swap_evaluator(Evaluator from, Evaluator to) {
  void *interpreter = python("PyInterpreterState_Get");
  if (python<Evaluator>("_PyInterpreterState_GetEvalFrameFunc", interpreter) != from) return false;
  python<void>("_PyInterpreterState_SetEvalFrameFunc", interpreter, to);
  return true;
}

void *evaluate(void *thread, void *frame, int throws) {
  if (!is_outermost()) return default_evaluator(thread, frame, throws);
  swap_evaluator(evaluate, default_evaluator);
  void *result = default_evaluator(thread, frame, throws);
  if (stage != Stage::kScriptHasBegun) return result;
  void *type = nullptr, *value = nullptr, *trace = nullptr;
  python<void>("PyErr_Fetch", &type, &value, &trace);
  if (type) note_exception(type, value, trace);
  // So that there is one, and `on_python_callback` comes.
  if (!std::exchange(has_ended_once, true)) add_python_callback([] {});
  python<void>("PyErr_Restore", type, value, trace);
  swap_evaluator(default_evaluator, evaluate);
  return result;
}

void script_begins() {
  const bool is_first = stage == Stage::kScriptIsNext;
  stage = is_first && swap_evaluator(default_evaluator, evaluate) ? Stage::kScriptHasBegun : Stage::kOver;
}

// If Python cannot flush its output, it reports the error in this way, and remembers the status only on its stack.
void note_unraisable(void *arguments) {
  void *type = python("PyObject_GetAttrString", python("PyTuple_GetItem", arguments, intptr_t{1}), "exc_type");
  if (type && is_error(type, "PyExc_OSError")) may_have_failed = true;
  discard(type);
}

int audit(const char *event, void *arguments, void *) {
  const auto is = [&](const char *name) { return std::strcmp(event, name) == 0; };
  if (stage == Stage::kExiting && is("sys.unraisablehook") && is_python_finalising()) note_unraisable(arguments);
  const bool is_run = std::strncmp(event, "cpython.run_", 12) == 0;
  if (!(is_run || is("exec") || is("sys.excepthook")) || stage >= Stage::kExiting || !is_outermost()) return 0;
  if (is_run) {
    const bool is_script = is("cpython.run_file") || is("cpython.run_command") || is("cpython.run_module") ||
                           (is("cpython.run_stdin") && !is_input_a_terminal());
    stage = is_script && stage == Stage::kStarting ? Stage::kScriptIsNext : Stage::kOver;
    // Python would import it next, in frames that are not the script's.
    if (is("cpython.run_module")) discard(python("PyImport_ImportModule", "runpy")), script_begins();
  } else if (stage != Stage::kStarting) {
    if (is("exec")) script_begins();
    if (is("sys.excepthook") && !status) status = 1;
  }
  return 0;
}

}  // namespace

// To Python this is as if the code that failed had called back into it, and had asked it to exit.
void finish_python() {
  static int begun_before[2] = {-1, -1};
  if (stage != Stage::kExiting || !is_main_thread()) return;
  if (may_have_failed) fail_with(kCannotFlush);
  const bool is_finalising = is_python_finalising();
  // It would fail in the same way again.
  if (!is_python_thread() || std::exchange(begun_before[is_finalising], begun) == begun) return;
  python<int>("PyGILState_Ensure");
  python<void>("PyErr_Clear");
  if (is_finalising) return finalise_leftovers();
  const bool has_frames = python("PyEval_GetFrame");
  call_each(ask_helper("siblings"));
  if (has_frames) {
    void *module = python("PyImport_ImportModule", "atexit");
    discard(call_python_method(module, "_run_exitfuncs"));
    finalise_leftovers();
  }
  if (python<int>("Py_FinalizeEx") < 0) fail_with(kCannotFlush);
}

void python_is_over() {
  if (is_main_thread()) stage = Stage::kOver;
}

void release_python() {
  if (!is_python_finalising() && is_python_thread() && python<int>("PyGILState_Check")) python("PyEval_SaveThread");
}

}  // namespace l0guard::protect

namespace l0guard::inject {

using namespace protect;

// Not before `main`: with -X dev Python changes its allocator as it starts, and would abort on freeing the hook.
void on_python_starts(bool) {
  if (!python_symbol("_PyInterpreterState_SetEvalFrameFunc")) return;
  default_evaluator = reinterpret_cast<Evaluator>(python_symbol("_PyEval_EvalFrameDefault"));
  main_thread = thread_identity();
  python<int>("PySys_AddAuditHook", audit, nullptr);
  hook_python_callbacks();
}

void on_python_callback(bool) {
  begin_exit();
  if (stage != Stage::kExiting) return;
  ++begun;
  note_progress();
}

void on_python_finalises() {
  static bool has_begun;
  if (stage == Stage::kExiting && !std::exchange(has_begun, true)) note_progress();
}

}  // namespace l0guard::inject
