// A loaded ELF module, read from memory. It need not be relocated yet, and nothing here takes a lock unless it says so.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstddef>
#include <cstdint>

namespace l0guard::tools {

class Module {
 public:
  explicit Module(const link_map *map) : map_(map) {}

  // Of the dynamic section. Null, or 0, if it has no such entry.
  Elf64_Dyn *entry(Elf64_Sxword tag) const;
  uint64_t value(Elf64_Sxword tag) const;

  // The first of this type, or null. It takes the dynamic linker's lock.
  const Elf64_Phdr *segment(uint32_t type) const;

 private:
  const link_map *map_;
};

}  // namespace l0guard::tools
