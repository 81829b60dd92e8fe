// The events of a run: spans, marks and the names of tracks.
#include <cerrno>
#include <utility>

#include "profile/run.hpp"

using namespace l0guard;
using namespace l0guard::core;
using namespace l0guard::profile;

namespace {

// Above any thread id that Linux gives, and any that Windows is likely to.
constexpr uint32_t kFirstTrack = 1U << 30;
constexpr uint64_t kFlushEvery = 1000000000;

// The most that an event has besides its name.
constexpr size_t kMaxRest = 256;

// This thread's buffer. Null if the run has ended, or memory is short.
L0GUARD_INLINE Buffer *buffer_in(l0guard_run &run, const Pass &pass) {
  if (!L0GUARD_LIKELY(static_cast<bool>(pass))) return nullptr;
  Slot &slot = pass.slot();
  if (!L0GUARD_LIKELY(slot.buffer_run == &run)) {
    slot.buffer = run.trace.buffer_of(slot);
    slot.buffer_run = slot.buffer ? &run : nullptr;
  }
  return static_cast<Buffer *>(slot.buffer);
}

char *put_track(char *out, uint32_t track) {
  out = put_number(put(out, ",\"pid\":"), platform::process_id());
  return put_number(put(out, ",\"tid\":"), track);
}

// One event, written inside the run's gate. If there is no room for it, it is false, and counted as dropped.
class Event {
 public:
  L0GUARD_INLINE Event(l0guard_run &run, const char *name, size_t length)
      : pass_(run.gate),
        trace_(run.trace),
        buffer_(buffer_in(run, pass_)),
        name_(name),
        length_(length == L0GUARD_TERMINATED ? std::strlen(name) : length),
        begin_(buffer_ ? trace_.reserve(*buffer_, length_ * kMaxEscaped + kMaxRest) : nullptr) {
    if (!L0GUARD_LIKELY(begin_)) trace_.drop(1);
  }

  explicit operator bool() const { return begin_ != nullptr; }

  // Begins it with the name, the track, the phase and the time.
  template <size_t kSize>
  L0GUARD_INLINE char *open(uint32_t track, const char (&phase_and_key)[kSize], uint64_t time) {
    char *out = put_text(put(begin_, ",{\"name\":\""), name_, length_);
    if (L0GUARD_LIKELY(track == 0)) {
      std::memcpy(out, buffer_->ids, Buffer::kIdsSize);
      out += buffer_->ids_length;
    } else {
      out = put_track(put(out, "\""), track);
    }
    return buffer_->clock.put(put(out, phase_and_key), time);
  }

  char *open_track_name(uint32_t track) {
    char *out = put_track(put(begin_, ",{\"name\":\"thread_name\",\"ph\":\"M\""), track);
    return put(put_text(put(out, ",\"args\":{\"name\":\""), name_, length_), "\"}");
  }

  // `time` is about now, or earlier.
  L0GUARD_INLINE void close(char *out, uint64_t time) {
    trace_.commit(*buffer_, begin_, put(out, "}\n"));
    // So that a process that is killed loses little, however slowly the buffer fills.
    const uint64_t due = buffer_->flushed_at + kFlushEvery;
    if (!L0GUARD_LIKELY(time <= due) && platform::now() > due) trace_.flush(*buffer_, false);
  }

 private:
  const Pass pass_;
  Trace &trace_;
  Buffer *buffer_;
  const char *name_;
  size_t length_;
  char *begin_;
};

L0GUARD_INLINE bool add_span(l0guard_run &run, const char *name, size_t length, uint64_t begin, uint64_t end,
                             uint32_t track) {
  Event event(run, name, length);
  if (!event) return false;
  char *out = event.open(track, ",\"ph\":\"X\",\"ts\":", begin);
  event.close(put_time(put(out, ",\"dur\":"), end - begin), end);
  return true;
}

}  // namespace

// The category and the detail are the library's own short words.
void l0guard::profile::mark(Recorder &run, const char *category, const char *name, const char *detail) {
  Event event(static_cast<l0guard_run &>(run), name, L0GUARD_TERMINATED);
  if (!event) return;
  const uint64_t now = platform::now();
  char *out = event.open(0, ",\"ph\":\"i\",\"s\":\"t\",\"ts\":", now);
  out = put_any_text(put(out, ",\"cat\":\""), category, std::strlen(category));
  out = put_any_text(put(out, "\",\"args\":{\"detail\":\""), detail, std::strlen(detail));
  event.close(put(out, "\"}"), now);
}

uint64_t l0guard_now(void) { return platform::now(); }

void l0guard_span_begin(l0guard_span_t *span, const char *name) {
  if (!span) return;
  const Slot *slot = find_slot();
  if (L0GUARD_LIKELY(!slot || !slot->recorder || !name)) {
    span->run = nullptr;
    return;
  }
  *span = {slot->run, name, platform::now()};
}

l0guard_status_t l0guard_run_record(l0guard_run_t *run, const char *name, size_t length, uint64_t begin, uint64_t end,
                                    uint32_t track) {
  if (!name || end < begin) return L0GUARD_INVALID_ARGUMENT;
  if (!run || !run->profiled) return L0GUARD_OK;
  return add_span(*run, name, length, begin, end, track) ? L0GUARD_OK : L0GUARD_CLOSED;
}

void l0guard_span_finish(l0guard_span_t *span) {
  if (!span || !span->run) return;
  // The clock comes first, so that the work below is outside the span and can overlap the read.
  const uint64_t end = platform::now();
  add_span(*std::exchange(span->run, nullptr), span->name, L0GUARD_TERMINATED, span->begin, end, 0);
}

uint32_t l0guard_run_track(l0guard_run_t *run, const char *name, size_t length) {
  if (!run || !run->profiled || !name) return 0;
  const uint32_t track = kFirstTrack + run->tracks.fetch_add(1) % kFirstTrack;
  if (Event event(*run, name, length); event) event.close(event.open_track_name(track), 0);
  return track;
}

l0guard_status_t l0guard_run_flush(l0guard_run_t *run) {
  if (!run || !run->profiled) return L0GUARD_OK;
  const Pass pass(run->gate);
  Buffer *buffer = buffer_in(*run, pass);
  if (!buffer) return pass ? L0GUARD_NO_MEMORY : L0GUARD_CLOSED;
  run->trace.flush(*buffer, true);
  if (!run->trace.error()) return L0GUARD_OK;
  errno = run->trace.error();
  return L0GUARD_IO_ERROR;
}
