// The events of a run: spans, marks and the names of tracks.
#include <cerrno>

#include "profile/run.hpp"

using namespace l0guard;
using namespace l0guard::core;
using namespace l0guard::profile;

namespace {

// Above any thread id that Linux gives, and any that Windows is likely to.
constexpr uint32_t kFirstTrack = 1U << 30;
constexpr uint64_t kFlushEvery = 1000000000;

// Calls `use` with this thread's buffer, inside the run's gate.
template <class Use>
L0GUARD_INLINE bool with_buffer(l0guard_run &run, Use use) {
  const Pass pass(run.gate);
  if (!pass) return false;
  Slot &slot = pass.slot();
  if (slot.buffer_run != &run) {
    slot.buffer = run.trace.buffer_of(slot);
    slot.buffer_run = slot.buffer ? &run : nullptr;
    if (!slot.buffer) return false;
  }
  use(*static_cast<Buffer *>(slot.buffer));
  return true;
}

// `fields` writes what lies between the ids and the closing brace.
template <class Fields>
L0GUARD_INLINE bool add_event(l0guard_run &run, const char *name, size_t length, uint32_t track, uint64_t time,
                              Fields fields) {
  if (length == L0GUARD_TERMINATED) length = std::strlen(name);
  const bool added = with_buffer(run, [&](Buffer &buffer) {
    run.trace.add(buffer, ",{\"name\":\"", name, length, [&](char *out) {
      *out++ = '"';
      if (track == 0) {
        std::memcpy(out, buffer.ids, Buffer::kIdsSize);
        out += buffer.ids_length;
      } else {
        out = put_number(put(out, ",\"pid\":"), platform::process_id());
        out = put_number(put(out, ",\"tid\":"), track);
      }
      return put(fields(out), "}\n");
    });
    // So that a process that is killed loses little, however slowly the buffer fills.
    if (time > buffer.flushed_at + kFlushEvery && platform::now() > buffer.flushed_at + kFlushEvery) {
      run.trace.flush(buffer, false);
    }
  });
  if (!added) run.trace.drop(1);
  return added;
}

}  // namespace

// The category and the detail are the library's own short words.
void l0guard::profile::mark(Recorder &run, const char *category, const char *name, const char *detail) {
  const uint64_t now = platform::now();
  add_event(static_cast<l0guard_run &>(run), name, L0GUARD_TERMINATED, 0, now, [&](char *out) {
    out = put_time(put(out, ",\"ph\":\"i\",\"s\":\"t\",\"ts\":"), now);
    out = put_text(put(out, ",\"cat\":\""), category, std::strlen(category));
    return put(put_text(put(out, "\",\"args\":{\"detail\":\""), detail, std::strlen(detail)), "\"}");
  });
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
  const bool added = add_event(*run, name, length, track, end, [&](char *out) {
    out = put_time(put(out, ",\"ph\":\"X\",\"ts\":"), begin);
    return put_time(put(out, ",\"dur\":"), end - begin);
  });
  return added ? L0GUARD_OK : L0GUARD_CLOSED;
}

uint32_t l0guard_run_track(l0guard_run_t *run, const char *name, size_t length) {
  if (!run || !run->profiled || !name) return 0;
  if (length == L0GUARD_TERMINATED) length = std::strlen(name);
  const uint32_t track = kFirstTrack + run->tracks.fetch_add(1) % kFirstTrack;
  with_buffer(*run, [&](Buffer &buffer) {
    run->trace.add(buffer, ",{\"args\":{\"name\":\"", name, length, [&](char *out) {
      out = put_number(put(out, "\"},\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":"), platform::process_id());
      return put(put_number(put(out, ",\"tid\":"), track), "}\n");
    });
  });
  return track;
}

l0guard_status_t l0guard_run_flush(l0guard_run_t *run) {
  if (!run || !run->profiled) return L0GUARD_OK;
  if (!with_buffer(*run, [&](Buffer &buffer) { run->trace.flush(buffer, true); })) return L0GUARD_CLOSED;
  if (!run->trace.error()) return L0GUARD_OK;
  errno = run->trace.error();
  return L0GUARD_IO_ERROR;
}
