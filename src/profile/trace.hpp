// A trace file in Chrome's JSON array format, and the threads' buffers in front of it.
//
// Each event is one line, which begins with the comma, and each write is whole events. So what a killed
// process has flushed lacks only the closing bracket, which the format allows.
#pragma once

#include "core/slot.hpp"
#include "profile/json.hpp"

namespace l0guard::profile {

// Belongs to the thread that has its slot, until the run's gate is closed.
struct Buffer {
  static constexpr size_t kSize = size_t{128} * 1024;
  static constexpr size_t kIdsSize = 48;

  Buffer() {}  // NOLINT(modernize-use-equals-default): `= default` would have `text` zeroed

  const core::Slot *slot = nullptr;
  Buffer *next = nullptr;
  size_t used = 0;
  uint64_t events = 0;
  uint64_t flushed_at = 0;
  size_t ids_length = 0;
  char ids[kIdsSize] = {};  // the thread's "pid" and "tid", ready to copy
  char text[kSize];
};

class Trace {
 public:
  // An errno value, as are the others.
  int open(const char *path);

  // This thread's. Null if memory is short.
  Buffer *buffer_of(const core::Slot &slot);

  // The name is followed by at most this much.
  static constexpr size_t kMaxRest = 256;

  // Adds an event: `opening`, the name, and what `rest` writes. `rest` returns the new end.
  template <size_t kOpening, class Rest>
  L0GUARD_INLINE void add(Buffer &buffer, const char (&opening)[kOpening], const char *name, size_t length, Rest rest) {
    const size_t most = length * kMaxEscaped + kMaxRest + kOpening;
    if (most > Buffer::kSize - buffer.used) flush(buffer, true);
    char *const own = most > Buffer::kSize ? static_cast<char *>(std::malloc(most)) : nullptr;
    if (most > Buffer::kSize && !own) return drop(1);
    char *const begin = own ? own : buffer.text + buffer.used;
    const auto size = static_cast<size_t>(rest(put_text(put(begin, opening), name, length)) - begin);
    if (own) {
      write(own, size, 1, true);
      std::free(own);
      return;
    }
    ++buffer.events;
    buffer.used += size;
    // Trying from half full on means that a thread seldom has to wait for another's write.
    if (buffer.used > Buffer::kSize / 2) flush(buffer, false);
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
  bool write(const char *text, size_t size, uint64_t events, bool wait);

  platform::File file_ = platform::kNoFile;
  platform::Mutex mutex_;  // held for each write; no lock is taken under it
  std::atomic<Buffer *> buffers_{nullptr};
  std::atomic<int> error_{0};  // the first; nothing is written after it
  std::atomic<uint64_t> dropped_{0};
};

}  // namespace l0guard::profile
