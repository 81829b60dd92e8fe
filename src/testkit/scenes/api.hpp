// As much of Level Zero as it takes to make events, without its headers and without linking the loader.
#pragma once

#include <cstdint>

#include "testkit/os/os.hpp"

namespace l0guard::scenes {

class Api {
 public:
  explicit Api(void *loader) : loader_(loader) {}

  template <class... Arguments>
  uint32_t call(const char *function, Arguments... arguments) const {
    return os::find<uint32_t(Arguments...)>(loader_, function)(arguments...);
  }

  // Each returns null on a failure.
  void *context() const {
    void *driver = nullptr;
    uint32_t count = 1;
    call("zeDriverGet", &count, &driver);
    return driver ? create("zeContextCreate", driver, Descriptor{0xd, nullptr, {}}) : nullptr;
  }

  void *event_pool(void *context, uint32_t events) const {
    const Descriptor descriptor = {0x10, nullptr, {1, events}};  // visible to the host
    void *pool = nullptr;
    if (context) call("zeEventPoolCreate", context, &descriptor, uint32_t{0}, static_cast<void *>(nullptr), &pool);
    return pool;
  }

  void *event(void *pool, uint32_t index) const {
    return pool ? create("zeEventCreate", pool, Descriptor{0x11, nullptr, {index}}) : nullptr;
  }

 private:
  // The descriptors of contexts, pools and events all begin like this.
  struct Descriptor {
    uint32_t type;
    const void *next;
    uint32_t fields[4];
  };

  void *create(const char *function, void *parent, const Descriptor &descriptor) const {
    void *handle = nullptr;
    call(function, parent, &descriptor, &handle);
    return handle;
  }

  void *loader_;
};

}  // namespace l0guard::scenes
