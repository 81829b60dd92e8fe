#include "inject/linux/preload/loads.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iterator>

#include "inject/linux/hooks.hpp"
#include "inject/linux/preload/link_maps.hpp"
#include "inject/process.hpp"

namespace l0guard::inject {
namespace {

constexpr size_t kMaxRequests = 4096;
constexpr int kPatienceMs = 200, kMaxDepth = 8;

// The calls from one place for one library. Those of `dlclose` have no place, and count down.
struct Request {
  const void *caller;
  uint32_t stem;
  int count;
};

Request requests[kMaxRequests];
std::atomic<size_t> request_count;
std::atomic<uint32_t> version;

// Of all threads, and of this one.
std::atomic<int> holds, unloads;
L0GUARD_PER_THREAD int own_holds, own_unloads;

// A hash of the file's name up to ".so", which a library's links share.
uint32_t stem_of(const char *path) {
  uint32_t hash = 0;
  for (const char *at = file_name(path); *at && std::strncmp(at, ".so", 3) != 0; ++at)
    hash = hash * 33 + static_cast<unsigned char>(*at);
  return hash;
}

void note(const void *caller, const char *path, int change) {
  const uint32_t stem = stem_of(path);
  const Lock lock;
  Request *const end = requests + request_count.load();
  Request *found =
      std::find_if(requests, end, [&](const Request &each) { return each.caller == caller && each.stem == stem; });
  if (found == std::end(requests)) return;
  *found = {caller, stem, found->count + change};
  if (found == end) request_count.fetch_add(1);
}

template <class Visit>
void each_request_for(const link_map *library, Visit visit) {
  const uint32_t file = stem_of(library->l_name), soname = stem_of(soname_of(ElfModule::of(library)));
  for (const Request &each : Range<Request>{requests, request_count.load()}) {
    if (each.stem == file || each.stem == soname) visit(each);
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
bool is_wanted(const link_map *library, int depth) {
  if (depth > kMaxDepth || came_with_program(library)) return true;
  int references = 0;
  // NOLINTNEXTLINE(misc-no-recursion)
  each_request_for(library, [&](const Request &each) {
    // A library that is unloaded closes what it has opened.
    const link_map *opener = module_at(each.caller);
    if (!opener || opener == library || is_wanted(opener, depth + 1)) references += each.count;
  });
  bool wanted = references > 0;
  // NOLINTNEXTLINE(misc-no-recursion)
  each_module([&](const link_map *each) {
    wanted = wanted || (links(ElfModule::of(each), ElfModule::of(library)) && is_wanted(each, depth + 1));
  });
  return wanted;
}

bool is_held_by_another() { return holds.load() > own_holds; }

// A library that is opened with RTLD_DEEPBIND finds libc's functions before ours, so from then on libc's symbols lead
// here too. Not those that another library stands in for, which might look libc's up later, and so call us back.
void hook_glibc() {
  each_module([](const link_map *map) {
    const ElfModule module = ElfModule::of(map);
    if (!module.is_of_glibc()) return;
    const auto symbols = module.symbols();
    const Writable writable(module, symbols.first, symbols.size * sizeof(Elf64_Sym));
    for (const Hook<> &hook : hooks()) {
      // A watcher's stand-in is in no module of ours.
      const link_map *next = module_at(reinterpret_cast<void *>(hook.real->find()));
      if (writable && (!next || next == map)) write_hook(module, hook);
    }
  });
}

Real<void *(const char *, int)> real_open("dlopen");

}  // namespace

extern "C" {

// Returns the real function.
[[gnu::used]] uintptr_t l0guard_before_open(const char *path, int flags, const void *caller) {
  static std::atomic<bool> is_glibc_hooked;
  const int saved = errno;
  if (!own_unloads) wait_while(kPatienceMs, is_held_by_another);
  if (path) note(caller, path, 1), on_opening(path);
  version.fetch_add(1);
  if (flags & RTLD_DEEPBIND && !is_glibc_hooked.load()) {
    with_linker_lock([] { is_glibc_hooked.exchange(true) ? void() : hook_glibc(); });
  }
  errno = saved;
  return real_open.find();
}

// `dlopen` searches by its caller's RUNPATH, so the stand-in must end in a jump, however this file is compiled.
[[gnu::visibility("hidden")]] void l0guard_open();
asm(R"(
  .pushsection .text
  .globl dlopen, l0guard_open
  .hidden l0guard_open
  .type dlopen, %function
  .balign 16
dlopen:
l0guard_open:
  .cfi_startproc
)"
#if defined(__x86_64__)
    R"(
  endbr64
  subq $24, %rsp
  .cfi_adjust_cfa_offset 24
  movq %rdi, (%rsp)
  movq %rsi, 8(%rsp)
  movq 24(%rsp), %rdx
  call l0guard_before_open
  movq (%rsp), %rdi
  movq 8(%rsp), %rsi
  addq $24, %rsp
  .cfi_adjust_cfa_offset -24
  jmp *%rax
)"
#elif defined(__aarch64__)
    R"(
  hint 34
  stp x0, x1, [sp, -32]!
  .cfi_adjust_cfa_offset 32
  str x30, [sp, 16]
  .cfi_rel_offset x30, 16
  mov x2, x30
  bl l0guard_before_open
  mov x16, x0
  ldr x30, [sp, 16]
  .cfi_restore x30
  ldp x0, x1, [sp], 32
  .cfi_adjust_cfa_offset -32
  br x16
)"
#else
#error "protect supports x86-64 and aarch64"
#endif
    R"(
  .cfi_endproc
  .size dlopen, . - dlopen
  .popsection
)");
}
[[gnu::used, gnu::section("l0guard_hooks"), gnu::aligned(8)]] static Hook<> open_hook = {"dlopen", l0guard_open,
                                                                                         &real_open};

// A module's handle is its link map.
L0GUARD_HOOK("dlclose", int, close, (link_map * handle)) {
  ++own_unloads, ++unloads;
  for (int waited = 0; own_unloads == 1 && waited < kPatienceMs && is_held_by_another(); ++waited) {
    --unloads;
    sleep_a_millisecond();
    ++unloads;
  }
  with_linker_lock(
      [=] { each_module([=](const link_map *map) { map == handle ? note(nullptr, map->l_name, -1) : void(); }); });
  const bool closes = on_closing(handle);
  const int failed = closes ? real_close(handle) : 0;
  version.fetch_add(closes);
  --own_unloads, --unloads;
  return failed;
}

// An unload holds the lock of libc's exit handlers while it waits for that of its fork handlers. So a fork tends to
// catch it with the first lock held, and then the child can never exit.
L0GUARD_HOOK("fork", int, fork, ()) {
  const UnloadsHeld held;
  return real_fork();
}

// The parent ends inside it, unheard.
L0GUARD_HOOK("daemon", int, daemon, (int keeps_folder, int keeps_streams)) {
  const uint32_t parent = this_process();
  const int failed = real_daemon(keeps_folder, keeps_streams);
  if (parent != this_process()) on_succeeding(parent);
  return failed;
}

void forget_other_loads() { holds.store(own_holds), unloads.store(own_unloads); }

UnloadsHeld::UnloadsHeld() {
  ++own_holds, ++holds;
  wait_while(kPatienceMs, [] { return unloads.load() > own_unloads; });
}

UnloadsHeld::~UnloadsHeld() { --own_holds, --holds; }

uint32_t loads_version() { return version.load(); }

bool may_name(const char *path, const link_map *library) { return stem_of(path) == stem_of(library->l_name); }

bool has_opened(const link_map *module, const link_map *library) {
  bool found = false;
  each_request_for(library, [&](const Request &each) { found = found || module_at(each.caller) == module; });
  return found;
}

bool is_released(const link_map *library) { return request_count.load() < kMaxRequests && !is_wanted(library, 0); }
bool pin(const link_map *library) { return real_open(library->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE); }

}  // namespace l0guard::inject
