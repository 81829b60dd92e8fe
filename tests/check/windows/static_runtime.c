// A program with a C runtime of its own, whose newer exit handler crashes, or with an argument hangs. It asks for 7.
#include <stdlib.h>
#include <windows.h>

static volatile int hangs, never;

static void save(void) {
  DWORD written = 0;
  WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), "saved", 5, &written, NULL);
}

static void die(void) {
  if (hangs) Sleep(INFINITE);
  *(volatile int *)(UINT_PTR)never = 1;
}

#ifdef _MSC_VER

static int end(int status) { return atexit(save), atexit(die), status; }

#else

// mingw-w64 has no such runtime. Before its handlers, this makes the test for .NET that Microsoft's `exit` does.
int end(int status);
__asm__(
    ".intel_syntax noprefix; .text; .seh_proc end\n"
    "end: push rsi; .seh_pushreg rsi; sub rsp, 32; .seh_stackalloc 32; .seh_endprologue\n"
    "  mov esi, ecx; xor ecx, ecx; call [rip + __imp_GetModuleHandleW]\n"
    "  movsxd rdx, dword ptr [rax + 60]; add rdx, rax\n"
    "  cmp dword ptr [rdx + 132], 14; jbe 1f\n"
    "  cmp dword ptr [rdx + 248], 0; je 1f\n"
    "  .byte 0x8b, 0xce; call run_handlers\n"  // mov ecx, esi, as MSVC encodes it
    "1: mov ecx, esi; call run_handlers; int3\n"
    ".seh_endproc; .att_syntax");

void run_handlers(int status) {
  static void (*const handlers[])(void) = {save, die};
  static int left = 2;
  while (left) handlers[--left]();
  ExitProcess((UINT)status);
}

#endif

int main(int count, char **words) {
  (void)words;
  SetErrorMode(SEM_NOGPFAULTERRORBOX);
  hangs = count > 1;
  return end(7);
}
