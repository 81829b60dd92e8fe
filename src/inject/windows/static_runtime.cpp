// Before any handler, that runtime's exit asks for the program's headers, and looks in them for the directory of a .NET
// program. If there is one, it passes the status to .NET. That code tells both what is running and where the status is.
#include "inject/windows/static_runtime.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "inject/windows/unwind.hpp"

namespace l0guard::inject {
namespace {

HMODULE (*real_module_handle)(const wchar_t *);
void (*listener)(StaticExit, int);

// The number of the register that has the status, or -1 if this is other code.
int register_of_status(const uint8_t *code, const uint8_t *end) {
  // The ends of `cmp [headers + 0x84], 14`, and of `cmp [headers + 0xf8], 0` with the `je` after it.
  constexpr uint8_t kCount[] = {0x84, 0, 0, 0, 14}, kDirectory[] = {0xf8, 0, 0, 0, 0, 0x74};
  code = std::search(code, end, std::begin(kCount), std::end(kCount));
  code = std::search(code, end, std::begin(kDirectory), std::end(kDirectory));
  if (end - code < static_cast<ptrdiff_t>(sizeof kDirectory) + 5) return -1;
  code += sizeof kDirectory + 1;
  // `mov ecx, register`, and a call
  const bool is_high = *code == 0x41;
  code += is_high;
  return code[0] == 0x8b && (code[1] & 0xf8) == 0xc8 && code[2] == 0xe8 ? (code[1] & 7) + 8 * is_high : -1;
}

void look_at_caller() {
  constexpr uintptr_t kMaxDistance = 96;
  const LastErrorKept kept;
  CONTEXT here;
  RtlCaptureContext(&here);
  Unwinder at(here, true);
  while (at.image && at.image->is_tools && at.step()) {
  }
  if (!at.image || !at.image->is_program || !at.function) return;
  const Pe program = at.image->pe();
  const uintptr_t end = std::min<uintptr_t>(at.context.Rip + kMaxDistance,
                                            program.base + program.function_at(at.context.Rip - 1)->EndAddress);
  const int number =
      register_of_status(reinterpret_cast<const uint8_t *>(at.context.Rip), reinterpret_cast<const uint8_t *>(end));
  if (number < 0) return;
  // A context has the registers in the order of their numbers.
  int status = 0;
  std::memcpy(&status, reinterpret_cast<const char *>(&at.context) + offsetof(CONTEXT, Rax) + ptrdiff_t{8} * number,
              sizeof status);
  listener(reinterpret_cast<StaticExit>(at.function), status);
}

HMODULE module_handle(const wchar_t *name) {
  if (!name) look_at_caller();
  return real_module_handle(name);
}

}  // namespace

void hook_static_runtime(const Image &program, void (*on_exit)(StaticExit, int)) {
  listener = on_exit;
  program.pe().each_import([](const char *name, uintptr_t &slot) {
    if (real_module_handle || std::strcmp(name, "GetModuleHandleW") != 0) return;
    real_module_handle = reinterpret_cast<decltype(real_module_handle)>(slot);
    overwrite(slot, word(module_handle));
  });
}

}  // namespace l0guard::inject
