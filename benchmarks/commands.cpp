// A real create and destroy on Intel's driver, under `l0guard check` or `l0guard protect`. The arguments are where the
// two functions lie in the loader's file, which is a way to them that no tool can have changed.
#include <dlfcn.h>
#include <level_zero/ze_api.h>

#include "pool.hpp"
#include "timing.hpp"

int main(int count, char **words) {
  require(!zeInit(0), "initialised");
  ze_event_pool_handle_t pool = make_pool();
  if (count < 3) return 0;

  Dl_info loader = {};
  require(dladdr(dlsym(RTLD_DEFAULT, "zeInit"), &loader) != 0, "the loader is found");
  const auto in_file = [&](int index) -> void * {
    return static_cast<char *>(loader.dli_fbase) + std::strtoul(words[index], nullptr, 16);
  };
  const auto pair = [pool](void *create, void *destroy) {
    return [=] {
      const ze_event_desc_t description = {ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 0, 0, 0};
      ze_event_handle_t event = nullptr;
      reinterpret_cast<decltype(&zeEventCreate)>(create)(pool, &description, &event);
      require(!reinterpret_cast<decltype(&zeEventDestroy)>(destroy)(event), "destroyed");
    };
  };
  compare({entrant("direct", pair(in_file(1), in_file(2))),
           entrant("bound", pair(dlsym(RTLD_DEFAULT, "zeEventCreate"), dlsym(RTLD_DEFAULT, "zeEventDestroy")))},
          1, 2000, 1001);
}
