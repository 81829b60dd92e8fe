// Plays a script's steps, as the DLL called NAME, or as the host if that is 'h'. With LINKED it imports the loader.
#include <intrin.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "world.h"

enum { kMaxHandlers = 8 };

static void play(const char *steps);

// Level Zero

typedef int (*Init)(uint32_t);
typedef int (*Get)(uint32_t *, void **);
typedef int (*Create)(void *, const void *, void **);
typedef int (*Destroy)(void *);

static struct {
  HMODULE loader;
  int instance;
  Init init;
  Get get;
  Create create;
  Destroy destroy;
  void *driver, *context;
} ze;

#ifdef LINKED
__declspec(dllimport) int zeInit(uint32_t), zeDriverGet(uint32_t *, void **);
__declspec(dllimport) int zeContextCreate(void *, const void *, void **), zeContextDestroy(void *);

static void find_functions(void) {
  ze.init = zeInit, ze.get = zeDriverGet, ze.create = zeContextCreate, ze.destroy = zeContextDestroy;
}
#else
static void find_functions(void) {
  if (ze.loader) return;
  ze.context = NULL;
  ze.loader = LoadLibraryA("ze_loader.dll");
  *(FARPROC *)&ze.init = GetProcAddress(ze.loader, "zeInit");
  *(FARPROC *)&ze.get = GetProcAddress(ze.loader, "zeDriverGet");
  *(FARPROC *)&ze.create = GetProcAddress(ze.loader, "zeContextCreate");
  *(FARPROC *)&ze.destroy = GetProcAddress(ze.loader, "zeContextDestroy");
}
#endif

static bool can_call(void) {
  if (!ze.get) return false;
  if (!world.is_witness || (world.has_loader && ze.instance == world.loaders)) return true;
  return note("!unmapped"), false;
}

static void call(void) {
  uint32_t one = 1;
  void *driver = NULL;
  if (can_call() && ze.get(&one, &driver) == 0) ze.driver = driver;
}

static void init(void) {
  if (world.detaching || is_alone()) return;
  find_functions();
  ze.instance = world.loaders;
  ze.init(0);
  call();
}

static void make(void) {
  const struct {
    int type;
    void *next;
    uint32_t flags;
  } description = {0xd, NULL, 0};
  if (!ze.context && can_call() && ze.create(ze.driver, &description, &ze.context) != 0) ze.context = NULL;
}

static void destroy(void) {
  if (ze.context && can_call()) ze.destroy(ze.context);
  ze.context = NULL;
}

static void drop(void) {
  if (ze.loader) FreeLibrary(ze.loader);
  ze.loader = NULL;
}

static void release(void) {
  if (!ze.loader) return;
  drop();
  ze.get = NULL, ze.context = NULL;
}

// Another runtime. The first time loads it.
static void use_opencl(void) {
  static void (*use)(void);
  if (!use && !is_alone()) *(FARPROC *)&use = GetProcAddress(LoadLibraryA("opencl_driver.dll"), "clFinish");
  if (use) use();
}

// Deaths

static volatile int never;
static bool has_ended;

static void segv(void) {
  note("!crash");
  *(volatile int *)(uintptr_t)never = 1;
}

static void fail_fast(void) {
  note("!crash");
#ifdef _MSC_VER
  __fastfail(7);
#else
  __asm__ volatile("int $0x29" : : "c"(7));
#endif
}

static int recurse(const volatile char *outer) {  // NOLINT(misc-no-recursion)
  volatile char room[512] = {*outer};
  return never ? 0 : recurse(room) + room[1];
}

// Wine leaves less room than Windows does, and ends the thread if a handler needs more.
static void leave_room(void) {
  ULONG room = 32 << 10;
  DWORD before = 0;
  MEMORY_BASIC_INFORMATION stack;
  VirtualQuery(&room, &stack, sizeof stack);
  VirtualProtect((char *)stack.AllocationBase + room, 1, PAGE_READWRITE | PAGE_GUARD, &before);
  SetThreadStackGuarantee(&room);
}

static void overflow(void) {
  if (world.leaves_room) leave_room();
  note("!crash"), never = recurse("");
}

static void do_abort(void) { note("!crash"), abort(); }
static void do_throw(void) { note("!crash"), RaiseException(0xe06d7363, EXCEPTION_NONCONTINUABLE, 0, NULL); }

static void need(void) {
  if (has_ended) segv();
}

// Before a wait that cannot end.
static void note_hang(void) {
  note("!hang");
  if (world.exiting || is_alone() ? world.skips_hangs_at_exit : world.skips_other_hangs)
    TerminateProcess(GetCurrentProcess(), 99);
}

static void hang(void) { note_hang(), Sleep(INFINITE); }

static void spin(void) {
  for (note_hang(); !never;) {
  }
}

// A worker, which answers each request. It holds two locks all its life.

static struct {
  HANDLE thread, request, answer;
  volatile LONG stops, answers;
  SRWLOCK lock;
  CRITICAL_SECTION section;
} worker;

static DWORD WINAPI work(void *unused) {
  AcquireSRWLockExclusive(&worker.lock);
  InitializeCriticalSection(&worker.section), EnterCriticalSection(&worker.section);
  while (!worker.stops) {
    InterlockedIncrement(&worker.answers);
    // At once, since this module may be unloaded as soon as it has answered.
    SignalObjectAndWait(worker.answer, worker.request, INFINITE, FALSE);
  }
  LeaveCriticalSection(&worker.section), DeleteCriticalSection(&worker.section);
  ReleaseSRWLockExclusive(&worker.lock);
  return unused != NULL;
}

static void start_worker(void) {
  if (worker.thread || world.in_loader || is_alone()) return;
  worker.stops = 0;
  worker.request = CreateEventA(NULL, FALSE, FALSE, NULL), worker.answer = CreateEventA(NULL, FALSE, FALSE, NULL);
  worker.thread = CreateThread(NULL, 0, work, NULL, 0, NULL);
  WaitForSingleObject(worker.answer, INFINITE);
}

static void ping(void) {
  if (!worker.thread) return;
  if (is_alone()) note_hang();
  SetEvent(worker.request);
  WaitForSingleObject(worker.answer, INFINITE);
}

static void poll(void) {
  const LONG before = worker.answers;
  if (!worker.thread || !is_alone()) return;
  for (note_hang(); worker.answers == before;) Sleep(1);
}

static void lock(void) {
  if (worker.thread && is_alone()) note_hang(), AcquireSRWLockExclusive(&worker.lock);
}

static void enter_section(void) {
  if (worker.thread && is_alone()) EnterCriticalSection(&worker.section);
}

static void await_condition(void) {
  static CONDITION_VARIABLE condition;
  static SRWLOCK its_lock;
  if (!worker.thread || !(is_alone() || (world.exiting && !world.in_loader))) return;
  AcquireSRWLockExclusive(&its_lock);
  for (note_hang(); !never;) SleepConditionVariableSRW(&condition, &its_lock, INFINITE, 0);
}

static void join(void) {
  const HANDLE thread = worker.thread;
  if (!thread || (world.in_loader && !world.detaching)) return;
  if (world.in_loader && !is_alone()) note_hang();
  worker.thread = NULL;
  worker.stops = 1;
  SetEvent(worker.request);
  WaitForSingleObject(thread, INFINITE);
}

// Faults that the program mends

static volatile char *page;

static LONG WINAPI mend(EXCEPTION_POINTERS *exception) {
  DWORD before = 0;
  if (!page || exception->ExceptionRecord->ExceptionInformation[1] != (uintptr_t)page) return EXCEPTION_CONTINUE_SEARCH;
  VirtualProtect((void *)page, 1, PAGE_READWRITE, &before);
  return EXCEPTION_CONTINUE_EXECUTION;
}

static void touch_page(void) {
  page = VirtualAlloc(NULL, 1, MEM_COMMIT | MEM_RESERVE, PAGE_NOACCESS);
  *page = 1;
  note("mended");
}

static void mend_by_vector(void) {
  void *handler = AddVectoredExceptionHandler(TRUE, mend);
  touch_page();
  RemoveVectoredExceptionHandler(handler);
}

// Within DllMain no exception gets that far.
static void mend_by_filter(void) {
  if (world.in_loader) return;
  const LPTOP_LEVEL_EXCEPTION_FILTER before = SetUnhandledExceptionFilter(mend);
  touch_page();
  note(SetUnhandledExceptionFilter(before) == mend ? "own-filter" : "other-filter");
}

static void probe(void) { note(IsBadReadPtr((void *)16, 1) ? "unreadable" : "readable"); }

// A crash reporter, which hides the status.
static LONG WINAPI report_crash(EXCEPTION_POINTERS *exception) {
  note("reported:%lx", exception->ExceptionRecord->ExceptionCode);
  return TerminateProcess(GetCurrentProcess(), 0);
}

static void set_reporter(void) { SetUnhandledExceptionFilter(report_crash); }

// Modules, handlers, threads and children

struct Place {
  int depth, base, in_loader, detaching;
};

static struct Place place(void) { return (struct Place){world.depth, world.base, world.in_loader, world.detaching}; }

// A crash may have skipped the ends of any number of calls.
static void return_to(struct Place before) {
  world.depth = before.depth, world.base = before.base;
  world.in_loader = before.in_loader, world.detaching = before.detaching;
}

static void enter(const char *steps) {
  const struct Place before = place();
  if (world.depth == kMaxChain) return;
  world.chain[world.depth++] = NAME;
  play(steps);
  return_to(before);
}

static void run_as_owner(const char *steps, int in_loader, int detaching) {
  const struct Place before = place();
  world.base = world.depth;
  world.in_loader += in_loader, world.detaching += detaching;
  enter(steps);
  return_to(before);
}

static const char *handlers[kMaxHandlers];
static int handler_count;

// A DLL's run in its detach.
static void run_handler(void) {
  if (NAME == 'h') world.depth = world.in_loader = world.detaching = 0;
  run_as_owner(handlers[--handler_count], NAME != 'h', NAME != 'h');
}

// Wine's C runtime drops one that is registered while the others run.
static void add_handler(const char *steps) {
  if (handler_count == kMaxHandlers || world.exiting || world.detaching || is_alone()) return;
  handlers[handler_count++] = steps;
  atexit(run_handler);
}

static HMODULE opened[kLetters];

static void open_module(int index) {
  char name[] = "module_?.dll";
  name[7] = (char)('a' + index);
  if (!opened[index] && !world.detaching && !is_alone()) opened[index] = LoadLibraryA(name);
}

static void close_module(int index) {
  const HMODULE module = opened[index];
  // What is on the stack must stay, and so must what that imports.
  for (int at = 0; at < world.depth; ++at) {
    if (world.chain[at] - 'a' == index || world.chain[at] - 'a' == index - 2) return;
  }
  const struct Place before = place();
  opened[index] = NULL;
  if (module) FreeLibrary(module);
  return_to(before);
}

static DWORD WINAPI play_on_thread(void *steps) { return enter(steps), 0; }

static void run_thread(const char *steps) {
  if (world.in_loader || is_alone()) return;
  const struct Place before = place();
  world.base = world.depth;
  note("thread");
  WaitForSingleObject(CreateThread(NULL, 0, play_on_thread, (void *)steps, 0, NULL), INFINITE);
  return_to(before);
}

static void spawn(const char *steps) {
  char path[MAX_PATH], body[16];
  STARTUPINFOA startup = {0};
  PROCESS_INFORMATION child;
  DWORD status = 0;
  if (world.generation) return;
  startup.cb = sizeof startup;
  GetModuleFileNameA(NULL, path, sizeof path);
  snprintf(body, sizeof body, "%d", (int)(steps - world.script));
  SetEnvironmentVariableA("BODY", body);
  fflush(stdout);
  if (!CreateProcessA(path, NULL, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) return;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &status);
  note("child:%lu", status);
}

static bool asks(int status) {
  if (world.in_loader || world.exiting || is_alone()) return false;
  note("asks:%d", status);
  return world.exiting = true;
}

static bool is(const char *step, const char *word) {
  const size_t length = strlen(word);
  return strncmp(step, word, length) == 0 && (strchr(":{", word[length - 1]) || strchr(" }", step[length]));
}

static void take(const char *step) {  // NOLINT(misc-no-recursion)
  static const struct {
    const char *word;
    void (*take)(void);
  } kPlain[] = {{"init", init},
                {"call", call},
                {"make", make},
                {"destroy", destroy},
                {"release", release},
                {"drop", drop},
                {"segv", segv},
                {"fastfail", fail_fast},
                {"overflow", overflow},
                {"abort", do_abort},
                {"throw", do_throw},
                {"need", need},
                {"hang", hang},
                {"spin", spin},
                {"worker", start_worker},
                {"ping", ping},
                {"poll", poll},
                {"lock", lock},
                {"section", enter_section},
                {"condition", await_condition},
                {"join", join},
                {"vector", mend_by_vector},
                {"filter", mend_by_filter},
                {"probe", probe},
                {"reporter", set_reporter},
                {"opencl", use_opencl}};
  for (size_t index = 0; index < sizeof kPlain / sizeof *kPlain; ++index) {
    if (is(step, kPlain[index].word)) kPlain[index].take();
  }
  const char *argument = step + strcspn(step, ":{} ") + 1;
  const int module = *argument - 'a', status = (int)strtol(argument, NULL, 10);
  if (is(step, "print")) note("print@%d", (int)(step - world.script)), printf("print@%d\n", (int)(step - world.script));
  if (is(step, "sleep:")) Sleep((DWORD)status);
  if (is(step, "open:")) open_module(module);
  if (is(step, "close:")) close_module(module);
  if (is(step, "in:") && world.is_loaded[module]) world.players[module](argument + 2);
  if (is(step, "dangle:") && world.players[module] && !world.is_loaded[module] && !world.detaching == !is_alone())
    note("!dangling"), world.players[module]("");
  if (is(step, "atexit{")) add_handler(argument);
  if (is(step, "thread{")) run_thread(argument);
  if (is(step, "spawn{") && !world.in_loader && !world.exiting && !is_alone()) spawn(argument);
  if (is(step, "run{")) spawn(argument);
  if (is(step, "exit:") && asks(status)) exit(status);
  if (is(step, "ExitProcess:") && asks(status)) ExitProcess((UINT)status);
  if (is(step, "terminate:") && asks(status)) TerminateProcess(GetCurrentProcess(), (UINT)status);
  // Only the last thread's end is that of the process.
  if (is(step, "ExitThread:") && !strstr(world.script, "worker") && !strstr(world.script, "thread{") && asks(status))
    ExitThread((DWORD)status);
}

static void play(const char *steps) {  // NOLINT(misc-no-recursion)
  for (; *steps && *steps != '}'; steps = after_step(steps)) take(steps);
}

#define PASTE(first, second) first##second
#define MARK(letter) PASTE(module_, letter)

// A module imports another by calling this.
#ifdef FIRST
__declspec(dllimport) void MARK(FIRST)(void);
#endif
#ifdef SECOND
__declspec(dllimport) void MARK(SECOND)(void);
#endif

static void import_others(void) {
#ifdef FIRST
  MARK(FIRST)();
#endif
#ifdef SECOND
  MARK(SECOND)();
#endif
}

#ifdef LETTER

__declspec(dllexport) void MARK(LETTER)(void) { import_others(); }

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
  char name[] = "attach:?";
  (void)self;
  name[7] = NAME;
  if (reason == DLL_PROCESS_ATTACH) {
    world.players[NAME - 'a'] = enter;
    world.is_loaded[NAME - 'a'] = true;
    run_as_owner(section(name), 1, 0);
  } else if (reason == DLL_PROCESS_DETACH) {
    name[0] = 'd', name[1] = 'e';
    // From here on no other module calls it, unless the process is ending and it stays mapped.
    if (!is_alone()) world.is_loaded[NAME - 'a'] = false;
    has_ended = is_alone();
    if (is_alone()) world.depth = world.in_loader = world.detaching = 0;
    world.base = world.depth;
    note("detach:%c:%s", NAME, reserved ? "exit" : "unload");
    run_as_owner(section(name), 1, 1);
  }
  return TRUE;
}

#else

int main(void) {
  const int status = (int)strtol(section("returns"), NULL, 10);
  import_others();
  world.players[NAME - 'a'] = enter;
  world.is_loaded[NAME - 'a'] = true;
  enter(world.body);
  asks(status);
  return status;
}

#endif
