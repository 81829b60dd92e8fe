#include "check/report.hpp"

#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "check/hash_table.hpp"
#include "inject/process.hpp"

namespace l0guard::check {
namespace {

constexpr char kFile[] = "file";
constexpr size_t kProbes = 16;

char path[4096];
char first_label[64];
char *file;
size_t file_size;
Table known;  // from a hash of a record's words and frames

Record &record_at(size_t offset) { return *reinterpret_cast<Record *>(file + offset); }

uintptr_t hash_of(const Event &event, Frames frames) {
  uintptr_t hash = 0;
  const auto mix = [&](uintptr_t word) { hash = (hash ^ word ^ hash >> 29) * 0x9e3779b97f4a7c15; };
  for (const char *text : {event.what, event.name, event.label}) {
    for (; *text; ++text) mix(static_cast<unsigned char>(*text));
  }
  // Not by address, which another module may have had before.
  for (const Frame &frame : frames) {
    mix(frame.module);
    mix(frame.offset);
  }
  return hash;
}

Reference write(const Event &event, Frames frames, bool is_needed) {
  const size_t what = std::strlen(event.what) + 1, name = std::strlen(event.name) + 1;
  const size_t frame_bytes = frames.size * sizeof(Frame);
  const auto size = static_cast<uint32_t>((sizeof(Record) + frame_bytes + what + name + 7) & ~size_t{7});
  size_t at = sizeof(Header) + header().used.load();
  for (uint32_t taken = 0;; at += taken, taken = 0) {
    if (at + size > (is_needed ? file_size : file_size / 2)) {
      (is_needed ? header().lost : header().forgotten).fetch_add(1);
      return 0;
    }
    if (record_at(at).size.compare_exchange_strong(taken, size)) break;
  }
  header().used.store(static_cast<uint32_t>(at + size - sizeof(Header)));
  Record &record = record_at(at);
  record.process = this_process();
  record.cause = event.cause;
  record.origin = event.origin;
  record.other = event.other;
  record.flags = event.flags;
  record.number = event.number;
  record.depth = frames.size;
  char *rest = reinterpret_cast<char *>(&record + 1);
  if (frame_bytes) std::memcpy(rest, frames.first, frame_bytes);
  std::memcpy(rest + frame_bytes, event.what, what);
  std::memcpy(rest + frame_bytes + what, event.name, name);
  record.count.store(1);
  return static_cast<Reference>(at);
}

Reference add(const Event &event, Frames frames, bool is_needed) {
  const uintptr_t hash = hash_of(event, frames);
  const Lock lock;
  Reference record = known.get(hash);
  if (record) {
    add_to_count(record, 1);
  } else {
    record = write(event, frames, is_needed);
    known.set(hash, record);
  }
  return record;
}

}  // namespace

bool open_report() {
  std::strncpy(path, report_variable(), sizeof path - 1);
  if (const char *label = std::getenv("L0GUARD_LABEL")) std::strncpy(first_label, label, sizeof first_label - 1);
  const Range<char> memory = map_shared_file(path);
  file = memory.first;
  if (memory.size < sizeof(Header) || header().version != kRecordVersion || header().size > memory.size) return false;
  file_size = header().size;
  return true;
}

const char *report_path() { return path; }
Header &header() { return *reinterpret_cast<Header *>(file); }

const char *current_label() {
  for (const char *variable : {"L0GUARD_LABEL=", "L0GUARD_SPARE_LABEL="}) {
    if (const char *label = variable_in(current_environment(), variable); *label) return label;
  }
  return first_label;
}

Reference append(const Event &event, Frames frames, bool is_needed) { return write(event, frames, is_needed); }

Reference name_of_file(const char *name, uint32_t sort) {
  // The program may change its directory before the report is read.
  char whole[1024] = {};  // valgrind does not excuse an auditor's strcmp for looking past the end
  make_absolute(name, {whole, sizeof whole});

  const Event event = {kFile, whole, 0, 0, 0, 0, sort};
  const uintptr_t hash = hash_of(event, {}) >> 32;
  for (size_t i = 0; i < kProbes; ++i) {
    std::atomic<Reference> &place = header().names[(hash + i) % Header::kNames];
    Reference found = place.load();
    if (!found && place.compare_exchange_strong(found, append(event))) return place.load();
    const Record &record = record_at(found);
    if (record.flags == sort && std::strcmp(reinterpret_cast<const char *>(&record + 1) + sizeof kFile, whole) == 0)
      return found;
  }
  return append(event);
}

Reference report(const Event &event, Frames frames) { return add(event, frames, true); }
Reference remember(const Event &event, Frames frames) { return add(event, frames, false); }

int64_t add_to_count(Reference record, int64_t change) {
  return record ? record_at(record).count.fetch_add(change) + change : 0;
}

}  // namespace l0guard::check
