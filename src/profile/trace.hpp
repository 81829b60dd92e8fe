// A trace file in Chrome's JSON array format, and the threads' buffers in front of it.
//
// Each event is one line, which begins with the comma, and each write is whole events. So what a killed
// process has flushed lacks only the closing bracket, which the format allows.
#pragma once

#include "gate/slot.hpp"
#include "platform/files.hpp"
#include "profile/json.hpp"

namespace l0guard::profile {

// Belongs to the thread that has its slot, until the run's gate is closed.
struct Buffer {
  static constexpr size_t kSize = size_t{1024} * 1024;  // large writes cost less for each byte
  static constexpr size_t kIdsSize = 40;

  Buffer() {}  // NOLINT(modernize-use-equals-default): `= default` would have `text` zeroed

  const core::Slot *slot = nullptr;
  Buffer *next = nullptr;
  size_t used = 0;
  uint64_t events = 0;
  uint64_t flushed_at = 0;
  size_t ids_length = 0;
  char ids[kIdsSize] = {};  // a name's closing quote and the thread's "pid" and "tid", ready to copy
  Clock clock;
  char text[kSize];
};

class Trace {
 public:
  // An errno value, as are the others.
  int open(const char *path);

  // This thread's. Null if memory is short.
  Buffer *buffer_of(const core::Slot &slot);

  // Room for an event of at most `most` bytes, which commit must follow. Null if memory is short.
  L0GUARD_INLINE char *reserve(Buffer &buffer, size_t most) {
    return L0GUARD_LIKELY(most <= Buffer::kSize - buffer.used) ? buffer.text + buffer.used : make_room(buffer, most);
  }

  L0GUARD_INLINE void commit(Buffer &buffer, char *begin, const char *end) {
    const auto size = static_cast<size_t>(end - begin);
    if (!L0GUARD_LIKELY(begin == buffer.text + buffer.used)) return write_oversized(begin, size);
    ++buffer.events;
    buffer.used += size;
    // Trying from half full on means that a thread seldom has to wait for another's write.
    if (!L0GUARD_LIKELY(buffer.used <= Buffer::kSize / 2)) flush(buffer, false);
  }

  // Without `wait`, does nothing while another thread writes.
  void flush(Buffer &buffer, bool wait);

  bool is_being_written();

  // No thread may be adding.
  int close();
  void disown() const { platform::disown_file(file_); }

  void drop(uint64_t events) { dropped_.fetch_add(events, core::kRelaxed); }
  uint64_t dropped() const { return dropped_.load(); }
  int error() const { return error_.load(); }

 private:
  char *make_room(Buffer &buffer, size_t most);
  void write_oversized(char *event, size_t size);
  bool write(const char *text, size_t size, uint64_t events, bool wait);

  platform::File file_ = platform::kNoFile;
  platform::Mutex mutex_;  // held for each write; no lock is taken under it
  std::atomic<Buffer *> buffers_{nullptr};
  std::atomic<int> error_{0};  // the first; nothing is written after it
  std::atomic<uint64_t> dropped_{0};
};

}  // namespace l0guard::profile
