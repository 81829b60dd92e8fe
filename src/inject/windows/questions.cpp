#include "inject/windows/questions.hpp"

#include <algorithm>

#include "inject/process.hpp"
#include "inject/windows/events.hpp"
#include "inject/windows/exit.hpp"
#include "inject/windows/hooks.hpp"
#include "inject/windows/unwind.hpp"

namespace l0guard::inject {
namespace {

// In units of 100 ns. A time that is below 0 counts from now, and null is for ever.
using Time = const int64_t *;
constexpr int64_t kSlice = 500000;
constexpr Status kTimedOut = 0x102;

Line unshared;
Line *line = &unshared;
uint32_t first_thread;

Status (*real_wait)(HANDLE, BOOLEAN, Time);
Status (*real_wait_for_many)(ULONG, const HANDLE *, int, BOOLEAN, Time);
Status (*real_sleep)(BOOLEAN, Time);
Status (*real_newer_sleep)(BOOLEAN, Time);  // Sleep calls this one since Windows 11
Status (*real_wait_on_address)(const void *, const void *, size_t, Time);
Status (*real_wait_with_lock)(void *, void *, Time, ULONG);
Status (*real_wait_with_section)(void *, void *, Time);
void (*real_lock)(SRWLOCK *);
void (*real_lock_shared)(SRWLOCK *);
Status (*real_enter)(CRITICAL_SECTION *);
Status (*real_read)(HANDLE, HANDLE, void *, void *, void *, void *, ULONG, void *, void *);
Status (*real_write)(HANDLE, HANDLE, void *, void *, void *, const void *, ULONG, void *, void *);
Status (*real_flush)(HANDLE, void *);
BOOL (*real_set_timer)(HANDLE, Time, LONG, void *, void *, BOOL);
BOOL (*real_newer_set_timer)(HANDLE, Time, LONG, void *, void *, void *, ULONG);

bool may_be_asked() { return line->thread.load(std::memory_order_relaxed) == this_thread(); }

class Counted {
 public:
  Counted(std::atomic<uint32_t> &count, bool counts) : count_(counts ? &count : nullptr) {
    if (count_) count_->fetch_add(1);
  }
  Counted(const Counted &) = delete;
  Counted &operator=(const Counted &) = delete;
  ~Counted() {
    if (count_) count_->fetch_sub(1);
  }

 private:
  std::atomic<uint32_t> *count_;
};

bool is_of_type(HANDLE file, DWORD type) {
  const LastErrorKept kept;
  return GetFileType(file) == type;
}

bool has_process(Range<const HANDLE> objects) {
  const LastErrorKept kept;
  return line->thread.load(std::memory_order_relaxed) && std::any_of(objects.begin(), objects.end(), GetProcessId);
}

// False if there is no limit. Sleep(INFINITE) has the lowest number for one.
bool note_limit(Time limit) {
  if (!limit || *limit >= 0 || *limit == INT64_MIN) return false;
  line->wakes_at.store(GetTickCount64() + static_cast<uint64_t>(-*limit / 10000), std::memory_order_relaxed);
  return true;
}

template <class Wait>
Status noting_limit(bool counts, Time limit, Wait wait) {
  const bool is_noted = counts && note_limit(limit);
  const Status status = wait();
  if (is_noted) line->wakes_at.store(GetTickCount64(), std::memory_order_relaxed);
  return status;
}

int64_t clock() {
  LARGE_INTEGER count, frequency;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&frequency);
  return static_cast<int64_t>(static_cast<double>(count.QuadPart) * 1e7 / static_cast<double>(frequency.QuadPart));
}

void answer_at(const CONTEXT &context) {
  Fault question = {};
  question.is_question = true;
  question.instruction = context.Rip;
  question.stack_pointer = context.Rsp;
  const Viewpoint viewpoint(context, true);
  on_interrupt(question);
}

// `function` is the one of ntdll's that the thread would be in.
void answer_if_asked(uintptr_t function) {
  if (!line->is_asked.exchange(0)) return;
  CONTEXT here;
  RtlCaptureContext(&here);
  Unwinder at(here, true);
  while (at.image && at.image->is_tools && at.step()) {
  }
  at.context.Rsp -= sizeof(uintptr_t);
  at.context.Rip = function;
  // Where that is the other tool's hook, the walk starts in the caller.
  if (!image_at(function))
    at.context.Rip = *reinterpret_cast<const uintptr_t *>(at.context.Rsp), at.context.Rsp += sizeof(uintptr_t);
  answer_at(at.context);
}

void answer() {
  const CONTEXT interrupted = line->interrupted;
  line->is_asked.store(0);
  answer_at(interrupted);
}

DWORD WINAPI answer_on_new_thread(void *) {
  // The waits for a lock, a condition or an address all end at this, and the thread is then at the answer.
  if (const uintptr_t thread = line->thread.load()) {
    nt("NtAlertThreadByThreadId", thread);
  } else if (line->is_asked.exchange(0)) {
    on_interrupt({});
  }
  return 0;
}

// `wait` has not succeeded as long as it returns `again`. A slice may last a tick longer than it should.
template <class Wait>
Status in_slices(uintptr_t function, Time limit, Status again, Wait wait) {
  if (!may_be_asked() || (limit && *limit >= 0)) return wait(limit);
  const int64_t began = clock(), whole = limit ? -std::max(*limit, -INT64_MAX) : INT64_MAX;
  for (int64_t left = whole;; left = std::max(whole - (clock() - began), int64_t{1})) {
    answer_if_asked(function);
    const int64_t slice = -std::min(left, kSlice);
    if (const Status status = wait(&slice); status != again || left <= kSlice) return status;
  }
}

// Idle workers wait with a limit for ever, so only that of the first thread tells whether the process will go on.
template <class Wait>
Status wait_noted(uintptr_t function, Time limit, bool may_slice, Wait wait) {
  return noting_limit(this_thread() == first_thread, limit,
                      [&] { return may_slice ? in_slices(function, limit, kTimedOut, wait) : wait(limit); });
}

// Between two slices of these, a wake by another thread would be lost. So they are sliced only when there is none.
template <class Wait>
Status in_slices_if_alone(uintptr_t function, Time limit, Wait wait) {
  return wait_noted(function, limit, is_detaching(), wait);
}

Status wait(HANDLE object, BOOLEAN alertable, Time limit) {
  const Counted counted(line->waits_for_process, has_process({&object, 1}));
  return wait_noted(word(real_wait), limit, true, [=](Time time) { return real_wait(object, alertable, time); });
}

Status wait_for_many(ULONG count, const HANDLE *objects, int how, BOOLEAN alertable, Time limit) {
  const Counted counted(line->waits_for_process,
                        objects && count <= MAXIMUM_WAIT_OBJECTS && has_process({objects, count}));
  return wait_noted(word(real_wait_for_many), limit, true,
                    [=](Time time) { return real_wait_for_many(count, objects, how, alertable, time); });
}

// Wine and Windows differ in how they say that the time has passed.
template <auto &kReal>
Status sleep(BOOLEAN alertable, Time limit) {
  return noting_limit(true, limit, [=] {
    Status last = 0;
    in_slices(word(kReal), limit, 0, [&](Time time) {
      last = kReal(alertable, time);
      return last == kTimedOut ? 0 : last;
    });
    return last;
  });
}

// Python sleeps by a timer.
template <auto &kReal, class... Rest>
BOOL set_timer(HANDLE timer, Time due, Rest... rest) {
  note_limit(due);
  return kReal(timer, due, rest...);
}

Status wait_on_address(const void *address, const void *value, size_t size, Time limit) {
  return in_slices_if_alone(word(real_wait_on_address), limit,
                            [=](Time time) { return real_wait_on_address(address, value, size, time); });
}

Status wait_with_lock(void *condition, void *lock, Time limit, ULONG flags) {
  return in_slices_if_alone(word(real_wait_with_lock), limit,
                            [=](Time time) { return real_wait_with_lock(condition, lock, time, flags); });
}

Status wait_with_section(void *condition, void *section, Time limit) {
  return in_slices_if_alone(word(real_wait_with_section), limit,
                            [=](Time time) { return real_wait_with_section(condition, section, time); });
}

// Its owner has been killed, and Windows would end the process without a word. As a hang it can be reported, or
// abandoned. Windows' own DLLs are left to it, since nobody could mend those.
void meet_orphan(uintptr_t function) {
  const Image *image = detaching_image();
  if (!may_be_asked() || !image || image->is_system || image->is_c_runtime) return on_lock_orphaned();
  in_slices(function, nullptr, 0, [](Time time) { return real_sleep(FALSE, time), 0; });
}

void lock(SRWLOCK *which) {
  if (!is_detaching()) return real_lock(which);
  if (!TryAcquireSRWLockExclusive(which)) meet_orphan(word(real_lock)), real_lock(which);
}

void lock_shared(SRWLOCK *which) {
  if (!is_detaching()) return real_lock_shared(which);
  if (!TryAcquireSRWLockShared(which)) meet_orphan(word(real_lock_shared)), real_lock_shared(which);
}

Status enter(CRITICAL_SECTION *which) {
  if (!is_detaching()) return real_enter(which);
  return TryEnterCriticalSection(which) ? 0 : (meet_orphan(word(real_enter)), real_enter(which));
}

Status read(HANDLE file, HANDLE event, void *routine, void *argument, void *outcome, void *bytes, ULONG size,
            void *offset, void *key) {
  const Counted counted(line->reads_pipe, line->thread.load() && is_of_type(file, FILE_TYPE_PIPE));
  return real_read(file, event, routine, argument, outcome, bytes, size, offset, key);
}

Status write(HANDLE file, HANDLE event, void *routine, void *argument, void *outcome, const void *bytes, ULONG size,
             void *offset, void *key) {
  const bool counts = may_be_asked();
  const Counted counted(line->waits_outside,
                        counts && (file == GetStdHandle(STD_OUTPUT_HANDLE) || file == GetStdHandle(STD_ERROR_HANDLE) ||
                                   is_of_type(file, FILE_TYPE_DISK)));
  const Status status = real_write(file, event, routine, argument, outcome, bytes, size, offset, key);
  if (counts) line->written.fetch_add(size);
  return status;
}

Status flush(HANDLE file, void *outcome) {
  const Counted counted(line->waits_outside, may_be_asked() && is_of_type(file, FILE_TYPE_DISK));
  return real_flush(file, outcome);
}

}  // namespace

Line &own_line() { return *line; }

bool share_line(const char *tool) {
  Line *shared = map_line(tool, this_process(), true);
  if (!shared) return false;
  shared->answer = word(answer);
  shared->answer_on_new_thread = word(answer_on_new_thread);
  shared->errors = GetStdHandle(STD_ERROR_HANDLE);
  line = shared;
  return true;
}

void slice_waits() {
  first_thread = this_thread();
  hook(image_named(L"ntdll.dll"), {{"NtWaitForSingleObject", wait, real_wait},
                                   {"NtWaitForMultipleObjects", wait_for_many, real_wait_for_many},
                                   {"NtDelayExecution", &sleep<real_sleep>, real_sleep},
                                   {"RtlDelayExecution", &sleep<real_newer_sleep>, real_newer_sleep},
                                   {"RtlWaitOnAddress", wait_on_address, real_wait_on_address},
                                   {"RtlSleepConditionVariableSRW", wait_with_lock, real_wait_with_lock},
                                   {"RtlSleepConditionVariableCS", wait_with_section, real_wait_with_section},
                                   {"RtlAcquireSRWLockExclusive", lock, real_lock},
                                   {"RtlAcquireSRWLockShared", lock_shared, real_lock_shared},
                                   {"RtlEnterCriticalSection", enter, real_enter},
                                   {"NtReadFile", read, real_read},
                                   {"NtWriteFile", write, real_write},
                                   {"NtFlushBuffersFile", flush, real_flush}});
  hook(image_named(L"kernelbase.dll"),
       {{"SetWaitableTimer", &set_timer<real_set_timer, LONG, void *, void *, BOOL>, real_set_timer},
        {"SetWaitableTimerEx", &set_timer<real_newer_set_timer, LONG, void *, void *, void *, ULONG>,
         real_newer_set_timer}});
}

}  // namespace l0guard::inject
