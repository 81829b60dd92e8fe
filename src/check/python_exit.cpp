// Python's part of an exit: its `atexit` callbacks, each a step, and then its finalisation.
#include <cstdio>
#include <utility>

#include "check/exit_progress.hpp"
#include "check/provoke_python.hpp"
#include "check/stack.hpp"
#include "inject/events.hpp"
#include "inject/python.hpp"

namespace l0guard::check {
namespace {

constexpr size_t kMaxText = 1 << 18, kMaxLine = 1200;
constexpr int kMaxFrames = 40;

// A program that embeds Python may go on for long after finalising it.
void take_step() {
  if (!Stack::here().is_under_pythons_main) return;
  begin_exit();
  const StepNote step = {StepNote::kPython, 0, {}};
  show_step(&step);
}

// The attribute keeps the text alive.
const char *text_of(void *code, const char *attribute) {
  void *value = python("PyObject_GetAttrString", code, attribute);
  const char *text = value ? python<const char *>("PyUnicode_AsUTF8", value) : nullptr;
  discard(value);
  if (!text) python<void>("PyErr_Clear");
  return text ? text : "???";
}

// With the GIL. It is to blame for a death in which only the interpreter's code is seen.
void note_script() {
  static uint32_t noted_in;
  if (std::exchange(noted_in, this_process()) == this_process()) return;
  void *words = python("PySys_GetObject", "argv"),
       *first = words ? python("PyList_GetItem", words, intptr_t{0}) : nullptr;
  if (const char *name = first ? python<const char *>("PyUnicode_AsUTF8", first) : nullptr)
    append({"python-script", name}, {}, false);
  python<void>("PyErr_Clear");
}

// In the words of Python's own dump. Returns the text's new end.
char *write_frames(char *at, const char *end, void *innermost) {
  void *frame = innermost;
  python<void>("Py_IncRef", frame);
  for (int depth = 0; frame && depth < kMaxFrames && at + kMaxLine < end; ++depth) {
    void *code = python("PyFrame_GetCode", frame), *back = python("PyFrame_GetBack", frame);
    at += std::snprintf(at, kMaxLine, "  File \"%.900s\", line %d in %.200s\n", text_of(code, "co_filename"),
                        python<int>("PyFrame_GetLineNumber", frame), text_of(code, "co_name"));
    discard(code);
    discard(frame);
    frame = back;
  }
  discard(frame);
  return at;
}

// Finalisation deletes the frames of the threads that are left, though those may run on in native code, and die there.
void keep_frames_of_threads() {
  if (!has_threads() || !python_symbol("PyFrame_GetBack")) return;
  void *list = python("PySys_GetObject", "_current_frames");
  void *frames = list ? python("PyObject_CallObject", list, nullptr) : nullptr;
  auto *text =
      static_cast<char *>(frames && python<intptr_t>("PyDict_Size", frames) > 0 ? fresh_pages(kMaxText) : nullptr);
  if (text) {
    char *at = text;
    void *thread = nullptr, *frame = nullptr;
    for (intptr_t place = 0;
         at + kMaxLine < text + kMaxText && python<int>("PyDict_Next", frames, &place, &thread, &frame);) {
      at += std::snprintf(at, kMaxLine, "Thread 0x%llx (most recent call first):\n",
                          python<unsigned long long>("PyLong_AsUnsignedLongLong", thread));
      at = write_frames(at, text + kMaxText, frame);
    }
    append({"python-threads", text}, {}, false);
    free_pages(text, kMaxText);
  }
  discard(frames);
  python<void>("PyErr_Clear");
}

}  // namespace
}  // namespace l0guard::check

namespace l0guard::inject {

using namespace check;

// The oldest callback runs last, just before finalisation begins.
void on_python_starts(bool) {
  if (!Stack::here().is_under_pythons_main) return;
  provoke_for_python();
  add_python_callback([] {
    take_step();
    note_script();
    provoke_before_python_finalises();
    keep_frames_of_threads();
  });
  hook_python_callbacks();
}

void on_python_callback(bool has_frame) {
  if (!has_frame) take_step(), note_script();
}

// In case the program has cleared the callbacks.
void on_python_finalises() {
  if (!has_exit_begun()) take_step();
}

}  // namespace l0guard::inject
