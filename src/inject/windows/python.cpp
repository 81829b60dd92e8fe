#include "inject/python.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "inject/process.hpp"
#include "inject/windows/guarded.hpp"
#include "inject/windows/python.hpp"
#include "inject/windows/threads.hpp"

namespace l0guard::inject {
namespace {

const Image *interpreter;
uint32_t pythons_thread;
bool is_heard;

// The dumper writes to a descriptor of the interpreter's own C runtime.
template <class Result, class... Arguments>
Result c_runtime(const char *function, Arguments... arguments) {
  const Image *runtime = nullptr;
  interpreter->pe().each_import([&](const char *name, uintptr_t address) {
    if (std::strcmp(name, "_write") == 0) runtime = image_at(address);
  });
  const uintptr_t found = runtime ? runtime->symbol(function) : 0;
  return found ? reinterpret_cast<Result (*)(Arguments...)>(found)(arguments...) : Result(-1);
}

// Its place in the state differs from version to version. It is the first number there that is a thread's id.
uint32_t thread_of(const void *state) {
  constexpr size_t kFirst = 16, kWords = 64;
  if (state == python("PyGILState_GetThisThreadState")) return this_thread();
  struct Search {
    const uint32_t *words;
    size_t best;
  } search = {static_cast<const uint32_t *>(state), kWords};
  const auto look = [](HANDLE, uint32_t id, void *its) {
    auto &self = *static_cast<Search *>(its);
    // The id is there twice, as Python's and as the system's.
    const auto is_it = [=](uint32_t one, uint32_t next) { return one == id && next == id; };
    const uint32_t *found = std::adjacent_find(self.words + kFirst, self.words + kWords, is_it);
    self.best = std::min(self.best, static_cast<size_t>(found - self.words));
    return true;
  };
  each_other_thread(look, &search);
  return search.best < kWords ? search.words[search.best] : 0;
}

// Returns the text's new end.
char *dump(void *state, int descriptor, HANDLE reader, char *at, const char *end) {
  constexpr ptrdiff_t kHeading = 64;
  const uint32_t thread = thread_of(state);
  if (!thread || end - at < 2 * kHeading) return at;
  python<void>("_Py_DumpTraceback", descriptor, state);
  python<const char *>("PyUnstable_DumpTraceback", descriptor, state);
  DWORD size = 0;
  char *const text = at + kHeading;
  if (!PeekNamedPipe(reader, nullptr, 0, nullptr, &size, nullptr) || !size ||
      !ReadFile(reader, text, std::min(size, static_cast<DWORD>(end - text)), &size, nullptr))
    return at;
  at += std::snprintf(at, kHeading, "Thread 0x%x (most recent call first):", thread);
  return std::copy(std::find(text, text + size, '\n'), text + size, at);
}

}  // namespace

void find_python(const Image &image) {
  if (image.is_program) {
    image.pe().each_import([](const char *name, uintptr_t) {
      if (std::strcmp(name, "Py_Main") == 0 || std::strcmp(name, "Py_BytesMain") == 0) pythons_thread = this_thread();
    });
  }
  if (&image == interpreter) interpreter = nullptr;
  if (image.symbol("Py_FatalError") && image.symbol("PyErr_Clear") && !python<int>("Py_IsInitialized"))
    interpreter = &image;
}

void hear_python() { is_heard = true; }
bool is_python_heard() { return is_heard; }
bool runs_pythons_main() { return pythons_thread == this_thread(); }

uintptr_t python_symbol(const char *name) { return interpreter ? interpreter->symbol(name) : 0; }

// There is no copy of the process to run code in, so this has only the dumper that `faulthandler` uses.
bool python_stacks(Range<char> text, const char *code) {
  constexpr int kBinary = 0x8000, kMaxThreads = 100;
  constexpr DWORD kPipeSize = 1 << 18;  // more than the dumper writes of one thread
  // Once the DLLs are detached, a killed thread may hold a lock of the C runtime's.
  if (code || is_detaching() || (!python<int>("Py_IsInitialized") && !is_python_finalising())) return false;
  const LastErrorKept kept;
  HANDLE reader = nullptr, writer = nullptr;
  if (!CreatePipe(&reader, &writer, nullptr, kPipeSize)) return false;
  const int descriptor = c_runtime<int>("_open_osfhandle", writer, kBinary);
  char *at = text.first;
  try_to([&] {
    void *main = descriptor < 0 ? nullptr : python("PyInterpreterState_Main");
    // A thread that ends meanwhile frees its state, and the list may then lead in a circle. Python's dumper stops too.
    int left = kMaxThreads;
    for (void *state = main ? python("PyInterpreterState_ThreadHead", main) : nullptr; state && left--;
         state = python("PyThreadState_Next", state))
      at = dump(state, descriptor, reader, at, text.end() - 1);
  });
  descriptor < 0 ? CloseHandle(writer) : c_runtime<int>("_close", descriptor);
  CloseHandle(reader);
  *at = '\0';
  return at != text.first;
}

}  // namespace l0guard::inject
