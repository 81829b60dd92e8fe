// scaling WORK TIMES LOADER PLUGIN: does one sort of work so many times, and exits. run.py takes its CPU time.
// Built with PLUGIN defined, this is the plug-in.
#include <dlfcn.h>
#include <l0guard/l0guard.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>
#include <string>

#include "timing.hpp"

namespace {

void nothing(void *) {}
void *numbered(long number) { return reinterpret_cast<void *>(number); }

l0guard_t *add(l0guard_t *guard, long number) {
  require(l0guard_on_drain(guard, nothing, numbered(number)) == L0GUARD_OK, "added");
  return guard;
}

void cancel(l0guard_t *guard, long number) {
  require(l0guard_cancel_finaliser(guard, nothing, numbered(number)) == L0GUARD_OK, "cancelled");
}

}  // namespace

#ifdef PLUGIN

extern "C" void visit(l0guard_t *guard) { cancel(add(guard, 0), 0); }

#else

namespace {

void *load(const char *path) {
  void *loader = dlopen(path, RTLD_NOW);
  require(loader && reinterpret_cast<int (*)(int)>(dlsym(loader, "zeInit"))(0) == 0, "initialised");
  return loader;
}

l0guard_t *attach() {
  l0guard_t *guard = nullptr;
  require(l0guard_attach(nullptr, &guard) == L0GUARD_OK, "attached");
  return guard;
}

// A guard's whole life, with some of everything in it.
void live(long number) {
  l0guard_t *guard = add(attach(), number);
  const l0guard_own_options_t options = {sizeof options, {}, {}, [](void *, void *) { return 0U; }, nullptr};
  require(l0guard_own_with(guard, L0GUARD_KIND_CUSTOM, guard, &options, nullptr) == L0GUARD_OK, "owned");
  require(l0guard_detach(guard) == L0GUARD_OK, "detached");
}

}  // namespace

int main(int count, char **words) {
  require(count == 5, "given WORK TIMES LOADER PLUGIN");
  const long times = std::stol(words[2]);
  void *loader = load(words[3]);
  l0guard_t *guard = attach();
  const std::map<std::string, std::function<void(long)> > sorts = {
      {"rounds", live},
      {"attaches", [](long i) { cancel(add(attach(), i), i); }},
      {"finalisers", [&](long i) { add(guard, i); }},
      {"cancels",
       [&](long i) {
         for (long each = 0; i == 0 && each < times; ++each) add(guard, each);
         cancel(guard, i);
       }},
      {"rearms", [&](long) { l0guard_rearm(guard); }},
      {"loads",
       [&](long) {
         dlclose(loader);
         loader = load(words[3]);
         attach();
       }},
      {"plug-ins", [&](long) {
         void *plugin = dlopen(words[4], RTLD_NOW);
         require(plugin, "loaded");
         reinterpret_cast<void (*)(l0guard_t *)>(dlsym(plugin, "visit"))(guard);
         dlclose(plugin);
       }}};
  const size_t before = mallinfo2().uordblks;
  const auto &work = sorts.at(words[1]);
  for (long i = 0; i < times; ++i) work(i);
  report("bytes", 0, static_cast<double>(mallinfo2().uordblks - before));
  std::fflush(stdout);
  if (const pid_t child = fork()) waitpid(child, nullptr, 0);
}

#endif
