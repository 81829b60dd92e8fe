// Finding the drivers and layers among the loaded modules, with no lock.
//
// dl_iterate_phdr would take a lock that fork does not reset, and that its other callers hold while they run code of
// their own. Without it a module may be unloaded during the walk, so every read goes through the kernel, which
// reports a fault instead of raising it.
#include <sys/uio.h>

#include <string_view>

#include "internal.hpp"

namespace l0guard::platform {
namespace {

template <class T>
bool peek(const T *from, T &to) {
  const iovec here = {&to, sizeof to};
  const iovec there = {const_cast<T *>(from), sizeof to};
  return process_vm_readv(static_cast<pid_t>(thread_id()), &here, 1, &there, 1, 0) == static_cast<ssize_t>(sizeof to);
}

constexpr uint32_t gnu_hash(std::string_view name) {
  uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<uint32_t>(letter);
  return hash;
}

// A loader asks this of every driver and layer.
constexpr uint32_t kWanted = gnu_hash("zeGetGlobalProcAddrTable");

// It compares only the hash, and counts a module with no GNU hash table too. A wrong yes costs an earlier drain.
bool is_driver(const link_map &module) {
  ElfW(Dyn) entry = {};
  for (const ElfW(Dyn) *next = module.l_ld; entry.d_tag != DT_GNU_HASH; ++next) {
    if (!peek(next, entry)) return false;
    if (entry.d_tag == DT_NULL) return true;
  }
  // glibc relocates the entry only where it is writable.
  const uintptr_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < module.l_addr ? module.l_addr : 0);
  struct Header {
    uint32_t buckets, first_symbol, filter_words, filter_shift;
  } header = {};
  if (!peek(reinterpret_cast<const Header *>(address), header) || header.buckets == 0) return false;
  const auto *buckets = reinterpret_cast<const uint32_t *>(address + sizeof header + 8 * size_t{header.filter_words});
  uint32_t symbol = 0;
  if (!peek(buckets + kWanted % header.buckets, symbol) || symbol == 0) return false;
  // The low bit of a hash marks the end of its chain.
  uint32_t hash = 0;
  for (const uint32_t *next = buckets + header.buckets + (symbol - header.first_symbol); !(hash & 1); ++next) {
    if (!peek(next, hash)) return false;
    if ((hash | 1) == (kWanted | 1)) return true;
  }
  return false;
}

// Oldest first. Returns the last module, or null if the list could not be read. A module's handle is its link_map.
template <class Visit>
link_map *for_each_driver(Visit visit) {
  link_map copy = {};
  if (!peek(program_module, copy)) return nullptr;
  link_map *last = program_module;
  while (link_map *module = copy.l_next) {
    if (!peek(module, copy) || copy.l_prev != last) return nullptr;
    if (is_driver(copy)) visit(module);
    last = module;
  }
  return last;
}

// Changes with that module, and is 0 unless it is still the last.
uintptr_t fingerprint_of(const link_map *last, Module driver) {
  link_map copy = {};
  link_map before = {};
  if (!last || !peek(last, copy) || copy.l_next || !peek(copy.l_prev, before) || before.l_next != last) return 0;
  return (reinterpret_cast<uintptr_t>(copy.l_ld) * 31 + reinterpret_cast<uintptr_t>(copy.l_name)) * 31 +
         reinterpret_cast<uintptr_t>(driver);
}

// What the last walk found. Walks may overlap, so these agree only if the fingerprint says so.
std::atomic<link_map *> known_last{nullptr};
std::atomic<Module> known_driver{nullptr};
std::atomic<uintptr_t> known_fingerprint{0};

}  // namespace

Module newest_driver() {
  const Module known = known_driver.load();
  const uintptr_t fingerprint = fingerprint_of(known_last.load(), known);
  if (fingerprint && fingerprint == known_fingerprint.load()) return known;

  Module driver = nullptr;
  link_map *last = for_each_driver([&](link_map *module) { driver = module; });
  if (!last) return known;
  known_last.store(last);
  known_driver.store(driver);
  known_fingerprint.store(fingerprint_of(last, driver));
  return driver;
}

bool watch_drivers(Callback unloading) {
  // By now glibc has taken a reference to every module.
  bool watched = true;
  return for_each_driver([&](link_map *module) { watched &= watch_module(module, unloading) != Watch::kRefused; }) &&
         watched;
}

}  // namespace l0guard::platform
