// A real create and destroy on Intel's driver, under `l0guard check` or `l0guard protect`. The arguments are where the
// two functions lie in the loader's file, which is a way to them that no tool can have changed.
#include <dlfcn.h>
#include <level_zero/ze_api.h>

#include "timing.hpp"

int main(int count, char **words) {
  uint32_t one = 1;
  ze_driver_handle_t driver = nullptr;
  ze_context_handle_t context = nullptr;
  ze_event_pool_handle_t pool = nullptr;
  const ze_context_desc_t context_description = {ZE_STRUCTURE_TYPE_CONTEXT_DESC, nullptr, 0};
  const ze_event_pool_desc_t pool_description = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                                 ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
  require(!zeInit(0) && !zeDriverGet(&one, &driver) && !zeContextCreate(driver, &context_description, &context) &&
              !zeEventPoolCreate(context, &pool_description, 0, nullptr, &pool),
          "the driver works");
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
