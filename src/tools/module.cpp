#include "tools/module.hpp"

namespace l0guard::tools {

Elf64_Dyn *Module::entry(Elf64_Sxword tag) const {
  for (Elf64_Dyn *each = map_->l_ld; each && each->d_tag != DT_NULL; ++each) {
    if (each->d_tag == tag) return each;
  }
  return nullptr;
}

uint64_t Module::value(Elf64_Sxword tag) const {
  const Elf64_Dyn *found = entry(tag);
  return found ? found->d_un.d_val : 0;
}

const Elf64_Phdr *Module::segment(uint32_t type) const {
  Dl_info info = {};
  if (!dladdr(map_->l_ld, &info)) return nullptr;
  const auto *header = static_cast<const Elf64_Ehdr *>(info.dli_fbase);
  const auto *segments = reinterpret_cast<const Elf64_Phdr *>(static_cast<char *>(info.dli_fbase) + header->e_phoff);
  for (size_t i = 0; i < header->e_phnum; ++i) {
    if (segments[i].p_type == type) return &segments[i];
  }
  return nullptr;
}

}  // namespace l0guard::tools
