// What the auditor's files know of a module, and ask of each other.
#pragma once

#include "inject/linux/elf.hpp"
#include "inject/modules.hpp"

namespace l0guard::inject {

struct Mapping : Module {
  // Its .eh_frame_hdr, or null.
  const char *frame_table() const;
  size_t index() const;

  std::atomic<uintptr_t> size;  // 0 while the rest is written
  std::atomic<bool> is_loaded;
  ElfModule elf;
  Range<const Elf64_Phdr> segments;
  // It is never unloaded. The kernel leaves the gaps in the program and in the dynamic linker free for other modules.
  bool is_lasting;
};

// Those of which the dynamic linker does not tell an auditor: its own, and the kernel's.
void add_silent_mappings();
// Null if there is no room. Brings `on_module_loaded`, and `is_watched` is its answer.
Mapping *add_mapping(const ElfModule &module, bool &is_watched);
Range<Mapping> mappings();
// Null if there is none.
Mapping *mapping_at(uintptr_t address);

// Each is for every module of the program's own namespace, of which the program is the first.
bool hook_glibc(const link_map *map);
void find_landmarks(const ElfModule &module);
void find_python(const Mapping &mapping);
void find_environment(const ElfModule &module);

const link_map *programs_map();
// The definition that the program itself would call. It takes the dynamic linker's lock.
void *programs_function(const char *name);

// In a forked child, whose thread has a new id.
void keep_alternate_stack();
// The start of one of the thread's files in /proc, ended by a zero. Returns its size, or -1 with `errno` set.
long read_file_of(uint32_t thread, const char *name, Range<char> text);

}  // namespace l0guard::inject
