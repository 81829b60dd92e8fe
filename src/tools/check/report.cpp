#include "tools/check/report.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "tools/check/sync.hpp"

namespace l0guard::check {
namespace {

struct Header {
  std::atomic<uint32_t> lost;       // findings for which there was no room
  std::atomic<uint32_t> forgotten;  // other records
};

struct Frame {
  uint64_t module;  // its record, or 0
  uint64_t offset;
};

// Its frames follow it, and then its two words, each with a null.
struct Record {
  std::atomic<uint32_t> size;  // claims the place, so that a process that is killed here leaves no hole
  uint32_t process;
  Reference cause, origin;
  uint64_t handle;
  uint64_t depth;
  std::atomic<int64_t> count;  // 0 until the record is whole
};
static_assert(sizeof(Header) == 8 && sizeof(Frame) == 16 && sizeof(Record) == 40);

char path[PATH_MAX];
char *file;
size_t file_size;
size_t end = sizeof(Header);  // no place before this is free
Table known;                  // from a hash of a record's words and stack

Record &record_at(size_t offset) { return *reinterpret_cast<Record *>(file + offset); }

uintptr_t hash_of(const Event &event, const Stack &stack) {
  uintptr_t hash = 0;
  const auto mix = [&](uintptr_t word) { hash = (hash ^ word ^ hash >> 29) * 0x9e3779b97f4a7c15; };
  for (const char *text : {event.what, event.name}) {
    for (; *text; ++text) mix(static_cast<unsigned char>(*text));
  }
  for (size_t i = 0; i < stack.depth; ++i) mix(stack.frames[i]);
  return hash | 1;
}

Reference append(const Event &event, const Frame *frames, size_t depth, size_t limit) {
  const size_t what = std::strlen(event.what) + 1, name = std::strlen(event.name) + 1;
  const auto size = static_cast<uint32_t>((sizeof(Record) + depth * sizeof(Frame) + what + name + 7) & ~size_t{7});
  for (uint32_t taken = 0;; end += taken, taken = 0) {
    if (end + size > limit) return 0;
    if (record_at(end).size.compare_exchange_strong(taken, size)) break;
  }
  Record &record = record_at(end);
  record.process = static_cast<uint32_t>(getpid());
  record.cause = event.cause;
  record.origin = event.origin;
  record.handle = event.handle;
  record.depth = depth;
  char *rest = reinterpret_cast<char *>(&record + 1);
  if (depth) std::memcpy(rest, frames, depth * sizeof(Frame));
  std::memcpy(rest + depth * sizeof(Frame), event.what, what);
  std::memcpy(rest + depth * sizeof(Frame) + what, event.name, name);
  record.count.store(1);
  return static_cast<Reference>(end);
}

Reference add(const Event &event, const Stack &stack, size_t limit) {
  const uintptr_t hash = hash_of(event, stack);
  const Lock lock;
  if (const Table::Entry *entry = known.find(hash)) {
    record_at(entry->first).count.fetch_add(1);
    return entry->first;
  }
  Frame frames[Stack::kMaxDepth];
  for (size_t i = 0; i < stack.depth; ++i) {
    Mapping *mapping = mapping_at(stack.frames[i]);
    if (mapping && !mapping->record) mapping->record = append({"module", mapping->path}, nullptr, 0, limit);
    frames[i] = mapping ? Frame{mapping->record, stack.frames[i] - mapping->base} : Frame{0, stack.frames[i]};
  }
  const Reference added = append(event, frames, stack.depth, limit);
  if (added) known.put({hash, added, 0});
  return added;
}

}  // namespace

void find_report() {
  if (const char *given = std::getenv("L0GUARD_REPORT")) std::strncpy(path, given, sizeof path - 1);
}

bool open_report() {
  const int descriptor = open(path, O_RDWR | O_CLOEXEC);
  if (descriptor >= 0) {
    file_size = static_cast<size_t>(lseek(descriptor, 0, SEEK_END));
    void *memory = mmap(nullptr, file_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory != MAP_FAILED) file = static_cast<char *>(memory);
    close(descriptor);
  }
  if (!file) std::fprintf(stderr, "l0guard check: process %d cannot open the report, so it is not checked\n", getpid());
  return file != nullptr;
}

Reference report(const Event &event, const Stack &stack) {
  const Reference added = add(event, stack, file_size);
  if (!added) reinterpret_cast<Header *>(file)->lost.fetch_add(1);
  return added;
}

Reference remember(const Event &event, const Stack &stack) {
  const Reference added = add(event, stack, file_size / 2);
  if (!added) reinterpret_cast<Header *>(file)->forgotten.fetch_add(1);
  return added;
}

void count_one_less(Reference record) {
  if (record) record_at(record).count.fetch_sub(1);
}

}  // namespace l0guard::check
