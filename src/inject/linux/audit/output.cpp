// The usual ways to write to a file or a stream. glibc's own calls of them are not heard.
#include <cstdarg>

#include "inject/events.hpp"
#include "inject/linux/hooks.hpp"

namespace l0guard::inject {

using Word = uintptr_t;

#define L0GUARD_HEAR_OUTPUT() on_output(reinterpret_cast<Word>(__builtin_return_address(0)))

// For a function of up to four arguments, none of which is a floating-point number.
#define L0GUARD_HOOK_OUTPUT(symbol, name)                                                \
  L0GUARD_HOOK(symbol, Word, name, (Word first, Word second, Word third, Word fourth)) { \
    L0GUARD_HEAR_OUTPUT();                                                               \
    return real_##name(first, second, third, fourth);                                    \
  }

L0GUARD_HOOK_OUTPUT("write", write_bytes)
L0GUARD_HOOK_OUTPUT("writev", write_parts)
L0GUARD_HOOK_OUTPUT("pwrite", write_at)
L0GUARD_HOOK_ALSO("pwrite64", write_far, write_at);
L0GUARD_HOOK_OUTPUT("fwrite", put_bytes)
L0GUARD_HOOK_OUTPUT("fwrite_unlocked", put_bytes_unlocked)
L0GUARD_HOOK_OUTPUT("fputs", put_text)
L0GUARD_HOOK_OUTPUT("puts", put_line)
L0GUARD_HOOK_OUTPUT("fflush", flush)

// A function with `...` is passed on to its twin that takes a list. The parameter `last` is the format.
#define L0GUARD_UNPACK(...) __VA_ARGS__
#define L0GUARD_HOOK_PRINT(symbol, twin, name, parameters, arguments)               \
  L0GUARD_HOOK(twin, int, name##_list, (L0GUARD_UNPACK parameters, va_list list)) { \
    L0GUARD_HEAR_OUTPUT();                                                          \
    return real_##name##_list(L0GUARD_UNPACK arguments, list);                      \
  }                                                                                 \
  L0GUARD_HOOK(symbol, int, name, (L0GUARD_UNPACK parameters, ...)) {               \
    L0GUARD_HEAR_OUTPUT();                                                          \
    va_list list;                                                                   \
    va_start(list, last);                                                           \
    const int result = real_##name##_list(L0GUARD_UNPACK arguments, list);          \
    va_end(list);                                                                   \
    return result;                                                                  \
  }

L0GUARD_HOOK_PRINT("printf", "vprintf", print, (Word last), (last))
L0GUARD_HOOK_PRINT("fprintf", "vfprintf", print_to_stream, (Word stream, Word last), (stream, last))
L0GUARD_HOOK_PRINT("dprintf", "vdprintf", print_to_file, (int file, Word last), (file, last))
L0GUARD_HOOK_PRINT("__printf_chk", "__vprintf_chk", checked_print, (int level, Word last), (level, last))
L0GUARD_HOOK_PRINT("__fprintf_chk", "__vfprintf_chk", checked_print_to_stream, (Word stream, int level, Word last),
                   (stream, level, last))
L0GUARD_HOOK_PRINT("__dprintf_chk", "__vdprintf_chk", checked_print_to_file, (int file, int level, Word last),
                   (file, level, last))

}  // namespace l0guard::inject
