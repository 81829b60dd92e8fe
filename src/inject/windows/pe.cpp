#include "inject/windows/pe.hpp"

#include <algorithm>
#include <cstring>

namespace l0guard::inject {

static const IMAGE_EXPORT_DIRECTORY *exports_of(const Pe &module) {
  return module.directory<const IMAGE_EXPORT_DIRECTORY>(IMAGE_DIRECTORY_ENTRY_EXPORT).first;
}

Range<const IMAGE_SECTION_HEADER> Pe::sections() const {
  return {IMAGE_FIRST_SECTION(&headers()), headers().FileHeader.NumberOfSections};
}

bool Pe::is_code(uintptr_t address) const {
  const auto all = sections();
  return std::any_of(all.begin(), all.end(), [&](const IMAGE_SECTION_HEADER &each) {
    return each.Characteristics & IMAGE_SCN_MEM_EXECUTE && address - base - each.VirtualAddress < each.Misc.VirtualSize;
  });
}

bool Pe::has_text(const char *text) const {
  const auto all = sections();
  return std::any_of(all.begin(), all.end(), [&](const IMAGE_SECTION_HEADER &each) {
    const char *const first = at<const char>(each.VirtualAddress), *const end = first + each.Misc.VirtualSize;
    // Debug information is discardable, and has the names of functions that are only declared.
    return (each.Characteristics & (IMAGE_SCN_MEM_READ | IMAGE_SCN_MEM_DISCARDABLE)) == IMAGE_SCN_MEM_READ &&
           std::search(first, end, text, text + std::strlen(text) + 1) != end;
  });
}

size_t Pe::export_count() const { return exports_of(*this) ? exports_of(*this)->NumberOfNames : 0; }

const char *Pe::export_name(size_t index) const {
  return at<const char>(at<DWORD>(exports_of(*this)->AddressOfNames)[index]);
}

DWORD *Pe::export_offset(size_t index) const {
  const IMAGE_EXPORT_DIRECTORY *table = exports_of(*this);
  DWORD *offset = at<DWORD>(table->AddressOfFunctions) + at<WORD>(table->AddressOfNameOrdinals)[index];
  const bool is_forwarded = base + *offset - word(table) < directory<char>(IMAGE_DIRECTORY_ENTRY_EXPORT).size;
  return is_forwarded ? nullptr : offset;
}

uintptr_t Pe::exported(const char *name) const {
  for (size_t low = 0, high = export_count(); low < high;) {
    const size_t middle = (low + high) / 2;
    const int order = std::strcmp(export_name(middle), name);
    if (order == 0) return export_offset(middle) ? base + *export_offset(middle) : 0;
    order < 0 ? low = middle + 1 : high = middle;
  }
  return 0;
}

RUNTIME_FUNCTION *Pe::function_at(uintptr_t address) const {
  const auto all = directory<RUNTIME_FUNCTION>(IMAGE_DIRECTORY_ENTRY_EXCEPTION);
  RUNTIME_FUNCTION *found = std::partition_point(
      all.begin(), all.end(), [&](const RUNTIME_FUNCTION &each) { return base + each.EndAddress <= address; });
  if (found == all.end() || address < base + found->BeginAddress) return nullptr;
  return found->UnwindData & 1 ? at<RUNTIME_FUNCTION>(found->UnwindData - 1) : found;
}

// Another thread may be running code on the same page.
Writable::Writable(void *first, size_t size) : first_(first), size_(size) {
  constexpr DWORD kAnyExecute = PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
  MEMORY_BASIC_INFORMATION info = {};
  VirtualQuery(first, &info, sizeof info);
  if (!VirtualProtect(first, size, info.Protect & kAnyExecute ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE, &before_))
    before_ = 0;
}

Writable::~Writable() {
  if (before_) VirtualProtect(first_, size_, before_, &before_);
}

}  // namespace l0guard::inject
