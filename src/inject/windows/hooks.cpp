#include "inject/windows/hooks.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "inject/process.hpp"

namespace l0guard::inject {
namespace {

constexpr uintptr_t kBlock = 1 << 16;  // Windows allocates no less

// An export is an offset of 32 bits, so it leads to a jump that lies a little above its module.
struct Jump {
  uint8_t code[8];
  uintptr_t to;
};
constexpr Jump kJump = {{0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc}, 0};  // jmp [to]

// A block of them. It outlives the module, as the program's pointers may.
struct Jumps {
  uintptr_t owner;
  Jumps *older;
  size_t count;
  Jump all[kBlock / sizeof(Jump) - 2];
};
std::atomic<Jumps *> newest;

struct Change {
  const char *name;
  DWORD *offset;
  uintptr_t from, to;
};
Change changes[4096];

void *allocate_code(uintptr_t address) {
  return VirtualAlloc(reinterpret_cast<void *>(address), kBlock, MEM_COMMIT | MEM_RESERVE, PAGE_EXECUTE_READWRITE);
}

// Null if there is no room that an offset can reach.
void *allocate_above(const Image &image) {
  const auto is_in_reach = [&](uintptr_t at) { return at > image.base && at + kBlock - image.base <= UINT32_MAX; };
  // A module whose usual place is taken may get the highest that is free. So that is reserved at the first hook.
  static Range<char> spare;
  if (constexpr size_t kSize = 64 * kBlock; !spare.first)
    spare = {static_cast<char *>(VirtualAlloc(nullptr, kSize, MEM_RESERVE | MEM_TOP_DOWN, PAGE_NOACCESS)), kSize};
  MEMORY_BASIC_INFORMATION info = {};
  for (uintptr_t at = image.base + image.size.load();; at = word(info.BaseAddress) + info.RegionSize) {
    at = (at + kBlock - 1) & ~(kBlock - 1);
    if (!is_in_reach(at) || !VirtualQuery(reinterpret_cast<void *>(at), &info, sizeof info)) break;
    if (void *made = info.State == MEM_FREE ? allocate_code(at) : nullptr) return made;
  }
  if (!spare.first || !spare.size || !is_in_reach(word(spare.end()) - kBlock)) return nullptr;
  spare.size -= kBlock;
  return VirtualAlloc(spare.end(), kBlock, MEM_COMMIT, PAGE_EXECUTE_READWRITE);
}

Jumps *jumps_above(const Image &image) {
  for (Jumps *each = newest.load(); each; each = each->older) {
    if (each->owner == image.base && each->count < std::size(each->all)) return each;
  }
  auto *made = static_cast<Jumps *>(allocate_above(image));
  if (!made) return nullptr;
  made->owner = image.base;
  made->older = newest.load();
  newest.store(made);
  return made;
}

// The linker gives functions that have the same code one address, so the name decides where it can. It cannot always,
// since an import may have been forwarded under another name.
void rebind(const Image &importer, Range<Change> sorted) {
  importer.pe().each_import([&](const char *name, uintptr_t &slot) {
    const Change *first =
        std::partition_point(sorted.begin(), sorted.end(), [&](const Change &each) { return each.from < slot; });
    const Change *found = nullptr;
    for (const Change *each = first; each != sorted.end() && each->from == slot; ++each) {
      if (!found || std::strcmp(each->name, name) == 0) found = each;
    }
    if (found) overwrite(slot, found->to);
  });
}

bool apply(const Image &exporter, Range<Change> wanted) {
  if (!wanted.size) return true;
  const auto by_place = [](const Change &one, const Change &other) { return one.offset < other.offset; };
  const auto [lowest, highest] = std::minmax_element(wanted.begin(), wanted.end(), by_place);
  bool is_whole = true;
  {
    const Writable writable(lowest->offset, word(highest->offset + 1) - word(lowest->offset));
    for (Change &change : wanted) {
      Jumps *jumps = writable ? jumps_above(exporter) : nullptr;
      is_whole &= jumps != nullptr;
      if (!jumps) continue;
      Jump &jump = jumps->all[jumps->count++] = kJump;
      jump.to = change.to;
      change.to = word(&jump);
      *change.offset = static_cast<DWORD>(change.to - exporter.base);
    }
  }
  std::sort(wanted.begin(), wanted.end(), [](const Change &one, const Change &other) { return one.from < other.from; });
  for (const Image &image : images()) {
    if (image.is_loaded.load() && &image != &own_image()) rebind(image, wanted);
  }
  return is_whole;
}

// GetModuleHandleEx asks this, for a program that wants to know which DLL a function is in.
void *(*real_module_of)(void *, void **);
void *module_of(void *address, void **base) {
  for (const Jumps *each = newest.load(); each; each = each->older) {
    if (word(address) - word(each) < kBlock) address = reinterpret_cast<void *>(each->owner);
  }
  return real_module_of(address, base);
}

// lea r9, [the thunk]; jmp [function]; and three bytes by which the other tool knows it.
constexpr uint8_t kThunkCode[] = {0x4c, 0x8d, 0x0d, 0xf9, 0xff, 0xff, 0xff, 0xff, 0x25, 3, 0, 0, 0, 'l', '0', 'g'};
static_assert(offsetof(Thunk, function) == sizeof kThunkCode);

}  // namespace

void hook(const Image *exporter, std::initializer_list<Hook> hooks) {
  if (!exporter) return;
  const Pe pe = exporter->pe();
  size_t count = 0;
  pe.each_export([&](const char *name, DWORD &offset) {
    for (const Hook &each : hooks) {
      if (*name != *each.name || std::strcmp(name, each.name) != 0) continue;
      *each.real = pe.base + offset;
      changes[count++] = {name, &offset, pe.base + offset, each.instead};
    }
  });
  apply(*exporter, {changes, count});
}

bool Module::hook_exports(uintptr_t (*instead)(const char *, uintptr_t)) const {
  if (!real_module_of) hook(image_named(L"ntdll.dll"), {{"RtlPcToFileHeader", module_of, real_module_of}});
  const Pe pe = {base};
  size_t count = 0;
  bool has_room = true;
  pe.each_export([&](const char *function, DWORD &offset) {
    const uintptr_t from = base + offset;
    // Beyond the module it is the other tool's jump.
    const bool is_function = pe.is_code(from) || offset >= pe.headers().OptionalHeader.SizeOfImage;
    const uintptr_t to = is_function ? instead(function, from) : from;
    has_room &= count < std::size(changes);
    if (to != from && has_room) changes[count++] = {function, &offset, from, to};
  });
  return apply(*static_cast<const Image *>(this), {changes, count}) && has_room;
}

uintptr_t exporter_of(uintptr_t address) {
  MEMORY_BASIC_INFORMATION info = {};
  const auto *jump = reinterpret_cast<const Jump *>(address);
  const bool is_jump = !image_at(address) && VirtualQuery(jump, &info, sizeof info) &&
                       info.Protect == PAGE_EXECUTE_READWRITE && address % alignof(Jump) == 0 &&
                       std::memcmp(jump->code, kJump.code, sizeof kJump.code) == 0;
  return is_jump ? reinterpret_cast<const Jumps *>(address & ~(kBlock - 1))->owner : address;
}

Thunk *Thunk::make(Function *function, uintptr_t target, void *data) {
  static Thunk *fresh;
  static size_t left;
  const Lock lock;
  if (!left) {
    fresh = static_cast<Thunk *>(allocate_code(0));
    left = fresh ? kBlock / sizeof(Thunk) : 0;
  }
  if (!left) return nullptr;
  Thunk &made = fresh[--left] = {{}, function, target, data};
  std::memcpy(made.code, kThunkCode, sizeof kThunkCode);
  return &made;
}

Thunk *Thunk::at(uintptr_t address) {
  MEMORY_BASIC_INFORMATION info = {};
  auto *thunk = reinterpret_cast<Thunk *>(address);
  if (image_at(address) || !VirtualQuery(thunk, &info, sizeof info) || info.Protect != PAGE_EXECUTE_READWRITE ||
      address + sizeof(Thunk) > word(info.BaseAddress) + info.RegionSize)
    return nullptr;
  return std::memcmp(thunk->code, kThunkCode, sizeof kThunkCode) == 0 ? thunk : nullptr;
}

uintptr_t Thunk::behind(uintptr_t address) {
  while (const Thunk *thunk = at(address)) address = thunk->target;
  return address;
}

}  // namespace l0guard::inject
