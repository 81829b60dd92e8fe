#include "profile/trace.hpp"

namespace l0guard::profile {

int Trace::open(const char *path) {
  if (const int error = platform::create_file(path, file_)) return error;
  char header[128];
  char *end = put(header, "[{\"name\":\"l0guard_trace\",\"ph\":\"M\",\"pid\":");
  end = put(put_number(end, platform::process_id()), ",\"args\":{\"version\":1}}\n");
  // A failure here is a full disk, which is reported at the end like any other.
  write(header, static_cast<size_t>(end - header), 0, true);
  return 0;
}

Buffer *Trace::buffer_of(const core::Slot &slot) {
  Buffer *buffer = core::find_or_add(buffers_, slot);
  if (!buffer) return nullptr;
  // The slot may have had another thread before.
  char *end = put_number(put(buffer->ids, "\",\"pid\":"), platform::process_id());
  end = put_number(put(end, ",\"tid\":"), platform::thread_id());
  buffer->ids_length = static_cast<size_t>(end - buffer->ids);
  if (!buffer->flushed_at) buffer->flushed_at = platform::now();
  return buffer;
}

bool Trace::write(const char *text, size_t size, uint64_t events, bool wait) {
  // In a detaching process this is the only thread, and a killed one may hold the lock.
  const bool alone = platform::process_detaching();
  if (!alone && wait) mutex_.lock();
  if (!alone && !wait && !mutex_.try_lock()) return false;
  if (!error_.load()) error_.store(platform::write_file(file_, text, size));
  if (error_.load()) drop(events);
  if (!alone) mutex_.unlock();
  return true;
}

char *Trace::make_room(Buffer &buffer, size_t most) {
  flush(buffer, true);
  return most <= Buffer::kSize ? buffer.text : static_cast<char *>(std::malloc(most));
}

void Trace::write_oversized(char *event, size_t size) {
  write(event, size, 1, true);
  std::free(event);
}

void Trace::flush(Buffer &buffer, bool wait) {
  if (buffer.used > 0 && !write(buffer.text, buffer.used, buffer.events, wait)) return;
  buffer.used = 0;
  buffer.events = 0;
  buffer.flushed_at = platform::now();
}

bool Trace::is_being_written() {
  if (platform::process_detaching()) return false;
  if (!mutex_.try_lock()) return true;
  mutex_.unlock();
  return false;
}

int Trace::close() {
  for (Buffer *buffer = buffers_.exchange(nullptr); buffer;) {
    flush(*buffer, true);
    Buffer *next = buffer->next;
    std::free(buffer);
    buffer = next;
  }
  write("]\n", 2, 0, true);
  const int error = platform::close_file(file_);
  if (!error_.load()) error_.store(error);
  return error_.load();
}

}  // namespace l0guard::profile
