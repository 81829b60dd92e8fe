/* The linker sorts a section's parts by name. These are the two ends of the initialisers, and of thread-local data. */
#include <windows.h>

typedef void (*Initialiser)(void);
__attribute__((section(".CRT$XCA"))) const Initialiser first_initialiser = NULL;
__attribute__((section(".CRT$XCZ"))) const Initialiser last_initialiser = NULL;

__attribute__((section(".tls"))) char first_thread_local;
__attribute__((section(".tls$ZZZ"))) char last_thread_local;
DWORD _tls_index;
const IMAGE_TLS_DIRECTORY64 _tls_used = {(ULONGLONG)&first_thread_local, (ULONGLONG)&last_thread_local,
                                         (ULONGLONG)&_tls_index};

/* The compiler asks for it wherever floating point is used. */
int _fltused;

/* And for these wherever a thread-local might need a constructor. None here does. */
_Thread_local char __tls_guard = 1;
void __dyn_tls_on_demand_init(void) {}
