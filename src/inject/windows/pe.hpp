// The tables of a module that is mapped in this process. Nothing here takes a lock.
#pragma once

#include "inject/windows/nt.hpp"

namespace l0guard::inject {

struct Pe {
  template <class T>
  T *at(uintptr_t offset) const {
    return reinterpret_cast<T *>(base + offset);
  }
  IMAGE_NT_HEADERS64 &headers() const {
    return *at<IMAGE_NT_HEADERS64>(static_cast<uintptr_t>(at<IMAGE_DOS_HEADER>(0)->e_lfanew));
  }
  // Empty if it has none.
  template <class T>
  Range<T> directory(size_t which) const {
    const IMAGE_OPTIONAL_HEADER64 &optional = headers().OptionalHeader;
    const bool has_it = optional.Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC && which < optional.NumberOfRvaAndSizes &&
                        optional.DataDirectory[which].VirtualAddress;
    if (!has_it) return {};
    return {at<T>(optional.DataDirectory[which].VirtualAddress), optional.DataDirectory[which].Size / sizeof(T)};
  }
  Range<const IMAGE_SECTION_HEADER> sections() const;
  bool is_code(uintptr_t address) const;
  // Whether that string, with its null, is in the module.
  bool has_text(const char *text) const;

  // 0 if it has no such export, or only forwards it to another module.
  uintptr_t exported(const char *name) const;
  // `visit(name, offset)`, for each that is not forwarded. The offset is the entry in the table itself.
  template <class Visit>
  void each_export(Visit visit) const {
    for (size_t index = 0; index < export_count(); ++index) {
      if (DWORD *offset = export_offset(index)) visit(export_name(index), *offset);
    }
  }
  // `visit(name, slot)`. The name is "" for an import by number.
  template <class Visit>
  void each_import(Visit visit) const {
    const auto *from = directory<const IMAGE_IMPORT_DESCRIPTOR>(IMAGE_DIRECTORY_ENTRY_IMPORT).first;
    for (; from && from->Name && from->FirstThunk; ++from) {
      auto *slots = at<uintptr_t>(from->FirstThunk);
      for (size_t index = 0; slots[index]; ++index) {
        const uintptr_t name = from->OriginalFirstThunk ? at<uintptr_t>(from->OriginalFirstThunk)[index] : 0;
        visit(name && !IMAGE_SNAP_BY_ORDINAL64(name) ? at<const char>(name + sizeof(WORD)) : "", slots[index]);
      }
    }
  }

  // The entry by which the code at this address is unwound. A function that never moves the stack pointer has none.
  RUNTIME_FUNCTION *function_at(uintptr_t address) const;

  size_t export_count() const;
  const char *export_name(size_t index) const;
  DWORD *export_offset(size_t index) const;

  uintptr_t base;
};

// While one lives, those bytes can be written. They must all have the same protection.
class Writable {
 public:
  Writable(void *first, size_t size);
  Writable(const Writable &) = delete;
  Writable &operator=(const Writable &) = delete;
  ~Writable();
  explicit operator bool() const { return before_ != 0; }

 private:
  void *first_;
  size_t size_;
  DWORD before_ = 0;
};

template <class T>
bool overwrite(T &place, T value) {
  const Writable writable(&place, sizeof place);
  if (writable) place = value;
  return static_cast<bool>(writable);
}

}  // namespace l0guard::inject
