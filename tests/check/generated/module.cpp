// A module, which plays steps of the script. It is built once for each NAME, and once as part of the host. With LINKED
// it links the loader, and otherwise it opens it.
#include <cxxabi.h>
#include <dlfcn.h>
#include <error.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "world.h"

#ifndef NAME
#define NAME 'h'
#endif

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's and the compiler's
extern "C" {
int zeInit(int), zeDriverGet(uint32_t *, void **), zeDriverGetApiVersion(void *, uint32_t *);
int zeContextCreate(void *, const void *, void **), zeContextDestroy(void *);
int __cxa_thread_atexit_impl(void (*)(void *), void *, void *);
extern void *__dso_handle;
}
// NOLINTEND(bugprone-reserved-identifier)

namespace {

#ifdef LINKED
constexpr bool kLinked = true;
#define ZE(function) function
#else
constexpr bool kLinked = false;
#define ZE(function) found.function
#endif

struct {
  decltype(::zeInit) *zeInit;
  decltype(::zeDriverGet) *zeDriverGet;
  decltype(::zeDriverGetApiVersion) *zeDriverGetApiVersion;
  decltype(::zeContextCreate) *zeContextCreate;
  decltype(::zeContextDestroy) *zeContextDestroy;
} found;

void *loader, *context, *opened[kLetters];
bool has_begun, is_finalised;
const char *quick_steps, *signal_steps;

struct Step {
  bool is(const char *word) const {
    const size_t length = strlen(word);
    return strncmp(text, word, length) == 0 && strchr(":{} ", text[length]);
  }
  const char *argument() const { return text + strcspn(text, ":") + 1; }
  int number() const { return static_cast<int>(strtol(argument(), nullptr, 10)); }
  char *body() const { return const_cast<char *>(text + strcspn(text, "{") + 1); }

  const char *text;
};

void play(const char *steps);
void handler(void *steps) { play(static_cast<const char *>(steps)); }

void *open_library(const char *name, int flags) {
  ++world.in_linker;
  void *handle = dlopen(name, flags);
  --world.in_linker;
  if (!handle) error(99, 0, "%s", dlerror());
  return handle;
}

void close_library(void *&handle) {
  void *taken = handle;
  if (!taken) return;
  handle = nullptr;
  ++world.in_linker, ++world.closing;
  dlclose(taken);
  --world.in_linker, --world.closing;
  // One that the exit has finalised already goes without a word.
  for (auto &player : world.players) {
    const auto page = reinterpret_cast<uintptr_t>(player) & ~uintptr_t{4095};
    if (unsigned char is_resident = 0; mincore(reinterpret_cast<void *>(page), 1, &is_resident) != 0) player = nullptr;
  }
  reserve_places();
}

template <class Function>
void look_up(Function *&function, const char *name) {
  function = reinterpret_cast<Function *>(dlsym(loader, name));
  for (int each = 0; each < world.place_count; ++each) {
    if (world.places[each].address == function) return;
  }
  remember_place(reinterpret_cast<void *>(function), 0);
}

void *get_driver() {
  uint32_t one = 1;
  void *driver = nullptr;
  return ZE(zeDriverGet)(&one, &driver) ? nullptr : driver;
}

void make_context() {
  const struct {
    int type;
    void *next;
    int flags;
  } description = {0xd, nullptr, 0};
  void *driver = get_driver(), *made = nullptr;
  if (driver && !ZE(zeContextCreate)(driver, &description, &made)) context = made;
}

bool is_asleep(long thread) {
  char text[256] = {};
  snprintf(text, sizeof text, "/proc/self/task/%ld/stat", thread);
  const int file = open(text, O_RDONLY);
  const bool asleep = read(file, text, sizeof text - 1) > 0 && strstr(text, ") S ");
  close(file);
  return asleep;
}

// Starts a thread, and returns once that sleeps in a call which takes for ever.
void get_stuck() {
  static std::atomic<long> thread_id;
  void *driver = get_driver();
  if (!driver) return;
  const auto call = [](void *handle) -> void * {
    uint32_t version = 0;
    thread_id = syscall(SYS_gettid);
    ZE(zeDriverGetApiVersion)(handle, &version);
    for (;;) pause();
  };
  pthread_t thread;
  thread_id = 0;
  pthread_create(&thread, nullptr, call, driver);
  ++world.lingering;
  while (!thread_id || !is_asleep(thread_id)) usleep(200);
}

void use_runtime(Step step) {
  if (step.is("init")) {
    if (!kLinked && !loader) {
      loader = open_library("libze_loader.so.1", RTLD_NOW);
      look_up(found.zeInit, "zeInit");
      look_up(found.zeDriverGet, "zeDriverGet");
      look_up(found.zeDriverGetApiVersion, "zeDriverGetApiVersion");
      look_up(found.zeContextCreate, "zeContextCreate");
      look_up(found.zeContextDestroy, "zeContextDestroy");
    }
    has_begun = true;
    ZE(zeInit)(0);
  }
  if (!has_begun) return;
  if (step.is("call")) get_driver();
  if (step.is("make") && !context) make_context();
  if (step.is("stick") && !world.in_linker) get_stuck();
  if (step.is("release") && !kLinked) has_begun = false;
  if (step.is("release") || step.is("drop")) close_library(loader);
  if (void *handle = context; handle && (step.is("destroy") || (step.is("defer") && kLinked))) {
    context = nullptr;
    if (step.is("destroy")) ZE(zeContextDestroy)(handle);
    // NOLINTNEXTLINE(bugprone-casting-through-void): as a handler's tail call, it leaves no frame of this module
    const auto destroy = reinterpret_cast<void (*)(void *)>(reinterpret_cast<void *>(ZE(zeContextDestroy)));
    if (step.is("defer")) abi::__cxa_atexit(destroy, handle, &__dso_handle);
  }
}

bool is_on_stack(char module) { return memchr(world.chain, module, world.depth); }

void use_modules(Step step) {
  if (!step.is("open") && !step.is("global") && !step.is("close") && !step.is("in")) return;
  const char module = *step.argument();
  void *&handle = opened[module - 'a'];
  char name[32];
  snprintf(name, sizeof name, "libmodule_%c.so", module);
  // c links a, and d links b.
  const bool is_needed = is_on_stack(module) || (module >= 'c' && is_on_stack(static_cast<char>(module - 2)));
  if (step.is("in")) {
    if (world.players[module - 'a'] && world.depth < 16) world.players[module - 'a'](step.body());
  } else if (step.is("close")) {
    if (!is_needed) close_library(handle);
  } else if (!handle && !world.closing && !is_needed) {
    handle = open_library(name, step.is("open") ? RTLD_NOW : RTLD_LAZY | RTLD_GLOBAL);
  }
}

void register_handler(Step step) {
  if (step.is("atexit")) abi::__cxa_atexit(handler, step.body(), &__dso_handle);
  // One that is registered as its module is unloaded would run in unmapped code, which glibc does not prevent.
  if (step.is("local") && !world.closing) __cxa_thread_atexit_impl(handler, step.body(), &__dso_handle);
  if (step.is("on_exit")) {
    void (*const function)(int, void *) = [](int, void *steps) { handler(steps); };
    remember_place(reinterpret_cast<void *>(function), NAME);
    on_exit(function, step.body());
  }
  if (step.is("at_quick_exit") && !quick_steps) {
    quick_steps = step.body();
    at_quick_exit([] { play(quick_steps); });
  }
}

void begin_exit(int status) {
  char event[16];
  snprintf(event, sizeof event, "asks:%d", status);
  world.exiting = true;
  note(event, 0);
  world.base = world.depth;
}

void start_process(Step step) {
  fflush(stdout);
  const pid_t child = fork();
  if (!child && step.is("spawn")) {
    char offset[16];
    snprintf(offset, sizeof offset, "%td", step.body() - world.script);
    execl("/proc/self/exe", "host", world.script, offset, nullptr);
    _exit(99);
  }
  if (!child) {
    ++world.generation;
    world.lingering = 0;
    play(step.body());
    begin_exit(0);
    exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  char event[32];
  snprintf(event, sizeof event, "child:%d", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
  note(event, 0);
}

void branch(Step step) {
  if (world.in_linker) return;
  pthread_t thread;
  if (step.is("thread") && !world.is_last_thread) {
    const auto body = [](void *steps) -> void * { return handler(steps), nullptr; };
    pthread_create(&thread, nullptr, body, step.body());
    ++world.lingering;
    pthread_join(thread, nullptr);
    --world.lingering;
  }
  if (step.is("idle")) {
    // NOLINTNEXTLINE(bugprone-casting-through-void): it runs no code that could be unloaded
    pthread_create(&thread, nullptr, reinterpret_cast<void *(*)(void *)>(reinterpret_cast<void *>(pause)), nullptr);
    ++world.lingering;
  }
  if (step.is("signal")) {
    const struct sigaction action = {{[](int) { play(signal_steps); }}, {}, SA_NODEFER, nullptr};
    signal_steps = step.body();
    sigaction(SIGUSR1, &action, nullptr);
    raise(SIGUSR1);
  }
  if ((step.is("fork") || step.is("spawn")) && !world.generation && !world.exiting) start_process(step);
}

void leave(Step step) {
  if (world.closing || world.exiting) return;
  if (step.is("exit")) begin_exit(step.number()), exit(step.number());
  if (step.is("error")) begin_exit(step.number()), error(step.number(), 0, "giving up");
  if (step.is("quick_exit")) begin_exit(step.number()), quick_exit(step.number());
  if (step.is("_exit")) begin_exit(step.number()), _exit(step.number());
  // The last thread's end is an exit.
  if (step.is("pthread_exit") && world.depth == 1 && world.in_main && !world.lingering && !world.in_linker) {
    world.is_last_thread = true;
    begin_exit(0), pthread_exit(nullptr);
  }
}

int overflow(int depth) {  // NOLINT(misc-no-recursion)
  volatile char frame[4096] = {};
  return depth < 0 ? 0 : overflow(depth + 1) + frame[depth % 4096];
}

void fail(Step step) {
  const bool crashes = step.is("segv") || (step.is("need") && is_finalised);
  if (crashes || step.is("abort") || step.is("overflow") || step.is("throw")) note("!crash", 0);
  if (crashes) *static_cast<volatile int *>(nullptr) = 0;  // NOLINT(clang-analyzer-core.NullDereference)
  if (step.is("abort")) abort();
  if (step.is("overflow")) overflow(0);
#ifdef THROWS
  if (step.is("throw")) []() noexcept { []() { throw 1; }(); }();  // NOLINT(bugprone-exception-escape)
  try {
    if (step.is("catch")) throw 1;
  } catch (int) {
    note("caught", 0);
  }
#else
  if (step.is("throw")) abort();
#endif
  if (step.is("hang") && world.exiting) {
    note("!hang", 0);
    if (world.is_witness) raise(SIGKILL);
    for (;;) pause();
  }
}

void play(const char *steps) {
  world.chain[world.depth++] = NAME;
  for (Step step = {steps}; *step.text && *step.text != '}'; step.text = after_step(step.text)) {
    char event[32];
    snprintf(event, sizeof event, "%.*s@%td", static_cast<int>(strcspn(step.text, "{} ")), step.text,
             step.text - world.script);
    note(event, 0);
    if (step.is("print")) puts(event);
    for (auto kind : {use_runtime, use_modules, register_handler, branch, leave, fail}) kind(step);
  }
  --world.depth;
}

void play_section(const char *when) {
  char name[16];
  snprintf(name, sizeof name, "%s:%c", when, NAME);
  note(name, NAME);
  play(section(name));
}

__attribute__((constructor)) void constructor() {
  world.players[NAME - 'a'] = play;
  play_section("constructor");
}

__attribute__((destructor)) void destructor() {
  play_section("destructor");
  is_finalised = true;
  if (world.closing) world.players[NAME - 'a'] = nullptr;
}

}  // namespace

#if NAME == 'h'
void play_in_host(const char *steps) { play(steps); }
#endif
