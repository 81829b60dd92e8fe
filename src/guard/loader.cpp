#include "guard/loader.hpp"

namespace l0guard::core {

using platform::find_function;

l0guard_status_t Loader::bind(platform::Module opened) {
  if (!find_function(opened, "zeInit") || !find_function(opened, "zeDriverGet")) return L0GUARD_NOT_A_LOADER;
  module = opened;
  for (l0guard_kind_t kind = L0GUARD_KIND_CUSTOM + 1; kind < L0GUARD_KIND_COUNT; ++kind) {
    functions[kind] = find_function(opened, kKinds[kind].function);
  }
  check_teardown = reinterpret_cast<bool (*)()>(find_function(opened, "zelCheckIsLoaderInTearDown"));
  return L0GUARD_OK;
}

bool Loader::is_initialised() const {
  // The loader lists its components once any of its three init functions has run, and asking changes
  // nothing. zeDriverGet is only for loaders too old for that: it fixes the dispatch tables of newer
  // ones, and in 1.8 it crashes after a failed zeInit.
  if (const auto list = find_function(module, "zelLoaderGetVersions")) {
    size_t components = 0;
    return reinterpret_cast<uint32_t (*)(size_t *, void *)>(list)(&components, nullptr) == kZeSuccess && components > 0;
  }
  uint32_t drivers = 0;
  const auto get = reinterpret_cast<uint32_t (*)(uint32_t *, void *)>(find_function(module, "zeDriverGet"));
  return get(&drivers, nullptr) == kZeSuccess && drivers > 0;
}

}  // namespace l0guard::core
