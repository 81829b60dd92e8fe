#include "tools/check/stack.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "tools/check/sync.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names for the bounds of this library's code
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[], _etext[];

namespace l0guard::check {
namespace {

using tools::Module;
using tools::Range;

constexpr size_t kMaxMappings = 4096;
constexpr size_t kMaxOwnFrames = 12;

struct Code {
  bool calls_from(uintptr_t return_address) const { return return_address - 1 - begin < size; }

  uintptr_t begin, size;
};

Mapping mappings[kMaxMappings];
size_t mapping_count;
const link_map *program;
Code exit_code, dlclose_code;
void (*register_frames)(const void *);  // of the unwinder that glibc uses
// The program's, since the one in an auditor's libc may see only the auditor's modules.
std::atomic<int (*)(void **, int)> unwind;

// The program may change its directory before the report is read.
void put_path(const char *name, char (&path)[sizeof Mapping::path]) {
  std::memset(path, 0, sizeof path);
  if (!*name && readlink("/proc/self/exe", path, sizeof path - 1) > 0) return;
  if (*name != '/' && getcwd(path, sizeof path - 1)) path[std::strlen(path)] = '/';
  std::strncat(path, name, sizeof path - 1 - std::strlen(path));
}

bool is_in_runtime(uintptr_t address) {
  const Lock lock;
  const Mapping *mapping = mapping_at(address);
  return mapping && mapping->part != tools::Part::kNone;
}

// Most unwinders look only in their own namespace, and would stop at a thunk: for a stack, and for an exception too.
void describe_own_frames() {
  const auto *header = reinterpret_cast<const Elf64_Ehdr *>(__ehdr_start);
  const auto start = reinterpret_cast<uintptr_t>(header);
  for (const auto &segment :
       Range<Elf64_Phdr>{reinterpret_cast<Elf64_Phdr *>(start + header->e_phoff), header->e_phnum}) {
    if (segment.p_type != PT_GNU_EH_FRAME || !register_frames) continue;
    // After four bytes, .eh_frame_hdr has the distance from there to .eh_frame.
    const auto *distance = reinterpret_cast<const int32_t *>(start + segment.p_vaddr + 4);
    register_frames(reinterpret_cast<const char *>(distance) + *distance);
  }
}

}  // namespace

void add_to_program(const link_map *map) {
  if (!program) program = map;
  const Module module = Module::of(map);
  if (const Elf64_Sym *symbol = module.definition("__register_frame");
      symbol && std::strcmp(module.table<char>(DT_STRTAB) + module.value(DT_SONAME), "libgcc_s.so.1") == 0) {
    register_frames = reinterpret_cast<void (*)(const void *)>(module.base + symbol->st_value);
  }
  // glibc's own functions, and not those of a sanitizer or of `protect`, which pass the call on.
  if (!module.definition("gnu_get_libc_version") && !module.definition("dlvsym")) return;
  for (auto [name, code] : {std::pair("exit", &exit_code), std::pair("dlclose", &dlclose_code)}) {
    if (const Elf64_Sym *symbol = module.definition(name)) *code = {module.base + symbol->st_value, symbol->st_size};
  }
}

void add_mapping(const link_map *map) {
  const Module module = Module::of(map);
  Mapping added = {UINTPTR_MAX, 0, module.base, module.part(), 0, {}};
  for (const Elf64_Phdr &segment : module.segments()) {
    if (segment.p_type != PT_LOAD) continue;
    added.begin = std::min(added.begin, module.base + segment.p_vaddr);
    added.end = module.base + segment.p_vaddr + segment.p_memsz;
  }
  put_path(module.name, added.path);

  const Lock lock;
  const auto is_replaced = [&](const Mapping &old) { return old.begin < added.end && added.begin < old.end; };
  mapping_count = static_cast<size_t>(std::remove_if(mappings, mappings + mapping_count, is_replaced) - mappings);
  if (added.end && mapping_count < kMaxMappings) mappings[mapping_count++] = added;
}

Mapping *mapping_at(uintptr_t address) {
  for (Mapping &mapping : Range<Mapping>{mappings, mapping_count}) {
    if (mapping.begin <= address && address < mapping.end) return &mapping;
  }
  return nullptr;
}

// A module's handle is its link map.
void *programs_function(const char *name) { return dlsym(const_cast<link_map *>(program), name); }

void prepare_stacks() {
  const auto function = reinterpret_cast<int (*)(void **, int)>(programs_function("backtrace"));
  // The first use loads libgcc_s.
  if (void *frame = nullptr; !function || function(&frame, 1) == 0) return;
  describe_own_frames();
  unwind.store(function);
}

bool is_own(uintptr_t address) {
  return reinterpret_cast<uintptr_t>(__ehdr_start) <= address && address < reinterpret_cast<uintptr_t>(_etext);
}

Stack Stack::here() {
  void *all[kMaxDepth + kMaxOwnFrames];
  const auto function = unwind.load();
  const auto count = static_cast<size_t>(function ? function(all, kMaxDepth + kMaxOwnFrames) : 0);
  Stack stack;
  bool reached = false;  // a sanitizer's wrapper of backtrace comes first
  for (void *frame : Range<void *>{all, count}) {
    const auto address = reinterpret_cast<uintptr_t>(frame);
    reached = reached || is_own(address);
    if (reached && !is_own(address) && stack.depth < kMaxDepth) stack.frames[stack.depth++] = address;
  }
  return stack;
}

bool Stack::begins_in_runtime() const { return depth && is_in_runtime(frames[0]); }

Stack Stack::outside_runtime() const {
  Stack rest;
  const uintptr_t *first = std::find_if_not(frames, frames + depth, is_in_runtime);
  rest.depth = static_cast<size_t>(std::copy(first, frames + depth, rest.frames) - rest.frames);
  return rest;
}

bool Stack::is_in_exit() const {
  return std::any_of(frames, frames + depth, [](uintptr_t frame) { return exit_code.calls_from(frame); });
}

bool Stack::is_in_unload() const {
  for (const uintptr_t frame : Range<const uintptr_t>{frames, depth}) {
    if (exit_code.calls_from(frame) || dlclose_code.calls_from(frame)) return dlclose_code.calls_from(frame);
  }
  return false;
}

}  // namespace l0guard::check
