#include <windows.h>

#include "mock/os/memory.hpp"

namespace l0guard::os {
namespace {

void *pointer(uintptr_t address) { return reinterpret_cast<void *>(address); }

uintptr_t allocate(uintptr_t address, size_t size, DWORD how) {
  return reinterpret_cast<uintptr_t>(VirtualAlloc(pointer(address), size, how, PAGE_READWRITE));
}

bool (*mend_fault)(uintptr_t);

LONG CALLBACK offer_fault(EXCEPTION_POINTERS *exception) {
  const EXCEPTION_RECORD &record = *exception->ExceptionRecord;
  const bool is_access = record.ExceptionCode == static_cast<DWORD>(EXCEPTION_ACCESS_VIOLATION);
  return is_access && mend_fault(record.ExceptionInformation[1]) ? EXCEPTION_CONTINUE_EXECUTION
                                                                 : EXCEPTION_CONTINUE_SEARCH;
}

// It must not outlast the driver's DLL.
struct FaultHandler {
  ~FaultHandler() {
    if (handle) RemoveVectoredExceptionHandler(handle);
  }

  void *handle = nullptr;
} fault_handler;

}  // namespace

bool is_readable(uintptr_t address) {
  MEMORY_BASIC_INFORMATION pages;
  return VirtualQuery(pointer(address), &pages, sizeof pages) && pages.State == MEM_COMMIT &&
         !(pages.Protect & (PAGE_NOACCESS | PAGE_GUARD));
}

size_t page_size() { return 4096; }

uintptr_t reserve(uintptr_t hint, size_t size) {
  const uintptr_t got = hint ? allocate(hint, size, MEM_RESERVE) : 0;
  return got ? got : allocate(0, size, MEM_RESERVE);
}

uintptr_t map_aliasable(size_t size) { return allocate(0, size, MEM_RESERVE | MEM_COMMIT); }
void release(uintptr_t address, size_t) { VirtualFree(pointer(address), 0, MEM_RELEASE); }
void decommit(uintptr_t address, size_t size) { VirtualFree(pointer(address), size, MEM_DECOMMIT); }

bool set_accessible(uintptr_t address, size_t size, bool is_accessible) {
  DWORD before = 0;
  return VirtualProtect(pointer(address), size, is_accessible ? PAGE_READWRITE : PAGE_NOACCESS, &before) != 0;
}

void on_access_fault(bool (*mend)(uintptr_t)) {
  mend_fault = mend;
  if (!fault_handler.handle) fault_handler.handle = AddVectoredExceptionHandler(1, offer_fault);
}

void prefer_large_pages(uintptr_t, size_t) {}

bool commit(uintptr_t address, size_t size) {
  decommit(address, size);
  return allocate(address, size, MEM_COMMIT) != 0;
}

bool alias(uintptr_t, uintptr_t, size_t) { return false; }

const bool kCanShare = false;

File share(uintptr_t, size_t, size_t) { return {}; }
File describe_file(int) { return {}; }
bool is_shared_memory(int) { return false; }
File duplicate(int) { return {}; }
File open_in_process(uint32_t, int) { return {}; }
void close_file(const File &) {}
uintptr_t map_file(int, uint64_t, size_t) { return 0; }

}  // namespace l0guard::os
