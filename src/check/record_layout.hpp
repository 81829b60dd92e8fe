// The layout of the record file: a Header, then Records up to Header::size, then lines of text. docs/formats.md says
// what they mean.
//
// The judge reads this very file (l0guard/check/layout.py), so it holds only constants, enums and plain structs.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace l0guard::check {

// It goes up with every change of the layout or of its meaning.
constexpr uint32_t kRecordVersion = 4;

// A record's offset in the file, or 0 for none.
using Reference = uint32_t;

// Of a frame: how far its module's end had come, whether that is a part of Level Zero, and whether the frame is one of
// those that led to the thread's step. The last is of a module that has started a thread.
enum State : uint32_t {
  kTornDown = 1,
  kFinalised = 2,
  kUnloaded = 4,
  kInRuntime = 8,
  kAroundStep = 16,
  kStartsThreads = 32
};

// Of a file. The last two are of a program into which the watcher cannot follow.
enum Sort : uint32_t { kProgram = 1, kInterpreter = 2, kGpuStack = 4, kLostVariables = 8, kLostAccess = 16 };

enum Flags : uint32_t {
  kExiting = 1,     // of a death and of a thread
  kSent = 2,        // of a crash: the process sent the signal with `kill`, so that no instruction is to blame
  kFinalising = 4,  // of a death: Python is
  kProvoked = 8,    // of a death: the watcher had delayed a thread
  kUnloading = 16,  // of a death on Windows: it came in the detach of a DLL that FreeLibrary unloads
  kSwallowed = 32,  // of a crash on Windows: it left a detach, where the system hides it
  kFaulted = 2,     // of a thread
  kIsPythons = 4    // of a thread: it runs Python's own `main`
};

struct Frame {
  Reference module;  // its name, or 0
  uint32_t state;
  uint64_t offset;  // of a return address, or of the byte after the first of an instruction
};

// An exit handler or a finaliser. Its frames are its function, the module that owns it, and who registered it.
// Python's steps have none, and nor has the last flush of the C library's streams, whose end is never seen.
// On Windows, the unload of a DLL before the exit is shown as if it were a step of one.
struct StepNote {
  enum Kind : uint32_t {
    kNone = 0,
    kHandler = 1,
    kThreadLocal = 2,
    kFinaliser = 3,
    kPython = 4,
    kFlush = 5,
    kUnload = 6
  };
  static constexpr size_t kFunction = 0, kOwner = 1, kRegistration = 2, kMaxDepth = 10;

  Kind kind;
  uint32_t depth;
  Frame frames[kMaxDepth];
};

// The file begins with what changes in place.
struct Header {
  static constexpr size_t kNames = 4096, kExits = 1024, kPrograms = 16384;

  uint32_t version;
  uint32_t size;                    // of the part of the file that is mapped
  uint32_t judge;                   // the process that may ask for stacks
  uint32_t lets_through;            // whether a bad call is carried out all the same
  uint32_t provoke_ms;              // for how long a process may be delayed
  uint32_t asks_to_skip;            // how many asks for the GIL come before the first that is delayed
  uint32_t assumes_loops;           // whether a thread in its first sleep is taken for one that loops
  std::atomic<uint32_t> most_asks;  // of any process
  std::atomic<uint32_t> next_exit;
  std::atomic<uint32_t> lost;       // findings for which there was no room
  std::atomic<uint32_t> forgotten;  // other records
  std::atomic<uint32_t> labels;     // bad calls that have one, which the pytest plugin looks at after each test
  std::atomic<uint32_t> first_process;
  std::atomic<uint32_t> used;  // bytes of records; there may be more
  std::atomic<Reference> names[kNames];

  // By process id: that id, and below it the name of a program which has been started there and is not yet watched.
  std::atomic<uint64_t> programs[kPrograms];

  // The processes that are exiting, and for each twice how many steps it has begun or ended, plus 1 if it has started
  // threads; how many calls of MPI_Finalize it is in; and the step that it is in.
  std::atomic<uint32_t> exiting[kExits];
  std::atomic<uint32_t> progress[kExits];
  std::atomic<uint32_t> finalizing[kExits];
  StepNote steps[kExits];
};

// Its frames follow it, and then its two words, each with a null.
struct Record {
  std::atomic<uint32_t> size;  // claims the place, so that a process that is killed here leaves no hole
  uint32_t process;
  Reference cause, origin, other;
  uint32_t flags;
  uint64_t number;
  uint64_t depth;
  std::atomic<int64_t> count;  // 0 until the record is whole
};

}  // namespace l0guard::check
