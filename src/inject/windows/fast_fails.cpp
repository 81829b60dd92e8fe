// A fast fail is the instruction `int 0x29`, with its reason in ecx. `abort` and `std::terminate` end in one, in
// Microsoft's C runtime. Each is replaced by an invalid instruction, which a vectored handler can hear.
#include <algorithm>
#include <cstring>
#include <utility>

#include "inject/windows/faults.hpp"
#include "inject/windows/hooks.hpp"
#include "inject/windows/instructions.hpp"

namespace l0guard::inject {
namespace {

struct Code {
  bool is_at(const void *place) const { return std::memcmp(place, bytes, sizeof bytes) == 0; }

  uint8_t bytes[2];
};
// No compiler writes the second, so either tool knows the other's.
constexpr Code kFail = {{0xcd, 0x29}}, kTrap = {{0x0f, 0x04}};

bool traps_all;
std::atomic<void *> registration;
bool (*mender)(EXCEPTION_POINTERS &);
void *(*real_add_handler)(ULONG, PVECTORED_EXCEPTION_HANDLER);

LONG CALLBACK hear_trap(EXCEPTION_POINTERS *exception) {
  if (mender && mender(*exception)) return EXCEPTION_CONTINUE_EXECUTION;
  auto *code = reinterpret_cast<Code *>(exception->ContextRecord->Rip);
  if (exception->ExceptionRecord->ExceptionCode != static_cast<DWORD>(EXCEPTION_ILLEGAL_INSTRUCTION) ||
      !(kTrap.is_at(code) || kFail.is_at(code)))
    return EXCEPTION_CONTINUE_SEARCH;
  report_fault(kFastFail, *exception->ContextRecord, Sequel::kKilled);
  return overwrite(*code, kFail) ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

// The program's handlers must never see the trap.
void *add_handler(ULONG is_first, PVECTORED_EXCEPTION_HANDLER handler) {
  void *added = real_add_handler(is_first, handler);
  const Image *owner = image_at(word(handler));
  if (is_first && !(owner && owner->is_tools))
    RemoveVectoredExceptionHandler(registration.exchange(real_add_handler(TRUE, hear_trap)));
  return added;
}

void start_hearing() {
  if (registration.load()) return;
  registration.store(AddVectoredExceptionHandler(TRUE, hear_trap));
  hook(image_named(L"ntdll.dll"), {{"RtlAddVectoredExceptionHandler", add_handler, real_add_handler}});
}

bool sets_ecx(const uint8_t *code) {
  code += (*code & 0xfa) == 0x40 || (*code & 0xfa) == 0x48;  // a prefix that widens, or names r8 to r15
  const bool is_to_register = *code == 0x8b || *code == 0x8d || *code == 0x33,
             is_to_operand = *code == 0x89 || *code == 0x31;
  return *code == 0xb9 || (is_to_register && (code[1] & 0x38) == 0x08) || (is_to_operand && code[1] == 0xc1);
}

// The same two bytes are far more often a part of another instruction, or of a table between the functions.
bool is_fast_fail(const Pe &module, const uint8_t *place) {
  constexpr int kMaxDistance = 3;
  const RUNTIME_FUNCTION *function = module.function_at(word(place));
  // mov ecx, with a small number
  if (!function) return place[-5] == 0xb9 && !place[-3] && !place[-2] && !place[-1];
  const auto *at = module.at<const uint8_t>(function->BeginAddress);
  int distance = kMaxDistance;
  for (; at < place; at += instruction_length(at)) distance = sets_ecx(at) ? 0 : distance + 1;
  return at == place && distance < kMaxDistance;
}

}  // namespace

void mend_first(bool (*mend)(EXCEPTION_POINTERS &)) {
  mender = mend;
  start_hearing();
}

void trap_fast_fails(Image &image) {
  // What fails fast in Windows itself has found the heap or a lock corrupt, and nothing could go on after that.
  if (!image.is_loaded.load() || image.is_tools || (image.is_system && !image.is_c_runtime)) return;
  if (std::exchange(image.has_traps, true)) return;
  start_hearing();
  for (const IMAGE_SECTION_HEADER &section : image.pe().sections()) {
    constexpr DWORD kCode = IMAGE_SCN_MEM_EXECUTE | IMAGE_SCN_MEM_READ;
    if ((section.Characteristics & kCode) != kCode || section.Misc.VirtualSize < 8) continue;
    uint8_t *const first = image.pe().at<uint8_t>(section.VirtualAddress), *const last =
                                                                               first + section.Misc.VirtualSize - 1;
    for (uint8_t *at = first + 5; at < last; ++at) {
      at = static_cast<uint8_t *>(std::memchr(at, kFail.bytes[0], static_cast<size_t>(last - at)));
      if (!at) break;
      if (kFail.is_at(at) && is_fast_fail(image.pe(), at)) overwrite(*reinterpret_cast<Code *>(at), kTrap);
    }
  }
}

void trap_all_fast_fails() {
  const LoaderLock lock;
  if (!lock) return;
  traps_all = true;
  std::for_each(images().begin(), images().end(), trap_fast_fails);
}

void trap_new_fast_fails(Image &image) {
  if (traps_all) trap_fast_fails(image);
}

}  // namespace l0guard::inject
