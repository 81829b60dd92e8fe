#include "inject/windows/images.hpp"

#include <algorithm>
#include <cwchar>
#include <iterator>

#include "inject/windows/events.hpp"
#include "inject/windows/exit.hpp"
#include "inject/windows/faults.hpp"
#include "inject/windows/gpu_stack.hpp"
#include "inject/windows/python.hpp"
#include "inject/windows/unwind.hpp"

namespace l0guard::inject {
namespace {

Image all[kMaxModules];
std::atomic<size_t> count;
std::atomic<uint32_t> version;
Image *own;

bool begins_with(Range<const wchar_t> text, const wchar_t *start) {
  const int length = lstrlenW(start);
  return text.size >= static_cast<size_t>(length) &&
         CompareStringOrdinal(text.first, length, start, length, TRUE) == CSTR_EQUAL;
}

// Drivers are installed below that folder too.
bool is_in_windows(Range<const wchar_t> path) {
  wchar_t folder[MAX_PATH] = {};
  const size_t length = GetSystemWindowsDirectoryW(folder, MAX_PATH);
  if (!begins_with(path, folder)) return false;
  const Range<const wchar_t> rest = {path.first + length, path.size - length};
  return (begins_with(rest, L"\\System32\\") && !begins_with(rest, L"\\System32\\DriverStore\\")) ||
         begins_with(rest, L"\\WinSxS\\");
}

Image *free_place(uintptr_t begin, uintptr_t end) {
  Image *place = nullptr, *unloaded = nullptr;
  for (Image &old : images()) {
    if (old.begin < end && begin < old.begin + old.size.load()) old.size.store(0), old.is_loaded.store(false);
    if (!old.size.load()) place = &old;
    if (!old.is_loaded.load()) unloaded = &old;
  }
  return place ? place : count.load() < kMaxModules ? &all[count.fetch_add(1)] : unloaded;
}

// Null if it is known already, or there is no room.
Image *add(LoaderEntry &entry) {
  const Image *known = image_at(entry.base);
  Image *image = known && known->is_loaded.load() ? nullptr : free_place(entry.base, entry.base + entry.size);
  if (!image) return nullptr;
  version.fetch_add(1);
  const Pe pe = {entry.base};
  image->size.store(0);
  image->base = image->begin = entry.base;
  image->entry = &entry;
  image->is_program = entry.base == thread_block().process->program;
  image->part = image->is_program ? Part::kNone : part_of(pe);
  image->runtime = image->is_program ? nullptr : looks_like(pe);
  image->is_gpu_stack = image->serves_gpu_stack = image->runtime;
  image->is_tools = pe.exported("l0guard_inject");
  image->is_system = !image->runtime && !image->is_program && is_in_windows(entry.path.letters());
  image->is_c_runtime = pe.exported("_initterm") && pe.exported("_cexit");
  image->is_leaving = image->is_detached = image->has_traps = image->ends_as_unloaded = false;
  image->name = 0;
  image->state.store(0);
  image->ended_at.store(0);
  image->is_loaded.store(true);
  image->size.store(entry.size);
  if (word(all) - entry.base < entry.size) own = image;
  return image;
}

void announce(Image &image) {
  static char path[4096];
  narrow(image.entry->path.letters(), {path, std::size(path)});
  find_python(image);
  if (image.is_c_runtime) hook_c_runtime(image);
  trap_new_fast_fails(image);
  const bool is_watched = on_module_loaded(image, path);
  if (!hook_detach(image) || !is_watched) on_module_unwatched(path, image.part);
}

void mark_servant(Image &image) {  // NOLINT(misc-no-recursion)
  image.serves_gpu_stack = true;
  // NOLINTNEXTLINE(misc-no-recursion)
  image.pe().each_import([](const char *, uintptr_t address) {
    Image *used = image_at(address);
    if (used && used->is_loaded.load() && !used->serves_gpu_stack && !used->is_system && !used->is_program)
      mark_servant(*used);
  });
}

// Modules that are loaded together are bound to each other before any is attached. So all are taken in at the first
// notice, and a hook reaches each of them.
void add_new() {
  static Image *added[kMaxModules];
  size_t size = 0;
  LIST_ENTRY *const head = &thread_block().process->lists->by_load;
  for (LIST_ENTRY *link = head->Flink; link != head && size < kMaxModules; link = link->Flink) {
    auto &entry = *reinterpret_cast<LoaderEntry *>(link);
    // One that is on its way out stays in the list for a while.
    const Image *known = image_at(entry.base);
    if (known && known->entry == &entry && known->is_leaving && is_hooked(entry)) continue;
    if (Image *image = add(entry)) added[size++] = image;
  }
  const Image *opener = calling_image();
  for (Image *image : Range<Image *>{added, size}) {
    if (image->runtime || (opener && opener->serves_gpu_stack)) mark_servant(*image);
    announce(*image);
  }
}

void forget(Image &image) {
  image.is_leaving = true;
  on_module_closed(image);
  image.is_loaded.store(false);
  on_module_unloaded(image);
}

// One whose imports could not all be found is unmapped with no notice.
void forget_vanished() {
  static bool is_listed[kMaxModules];
  std::fill_n(is_listed, count.load(), false);
  const LIST_ENTRY *const head = &thread_block().process->lists->by_load;
  for (const LIST_ENTRY *link = head->Flink; link != head; link = link->Flink) {
    const auto *entry = reinterpret_cast<const LoaderEntry *>(link);
    if (const Image *image = image_at(entry->base); image && image->entry == entry) is_listed[image->index()] = true;
  }
  for (Image &image : images()) {
    if (image.is_loaded.load() && !is_listed[image.index()]) forget(image);
  }
}

struct Notice {
  ULONG flags;
  const CountedText *path, *name;
  uintptr_t base;
};

void CALLBACK hear(ULONG reason, const Notice *notice, void *) {
  constexpr ULONG kLoaded = 1;
  const LastErrorKept kept;
  Image *image = image_at(notice->base);
  const bool is_known = image && image->is_loaded.load() && image->base == notice->base;
  if (reason == kLoaded && !is_known) forget_vanished(), add_new();
  // At exit Wine gives notices too, but unmaps nothing.
  if (reason != kLoaded && is_known && !is_detaching()) forget(*image);
}

}  // namespace

size_t Image::index() const { return static_cast<size_t>(this - all); }

bool Image::is_mapped() const {
  MEMORY_BASIC_INFORMATION info = {};
  return is_loaded.load() || (VirtualQuery(pe().at<void>(0), &info, sizeof info) && info.Type == MEM_IMAGE &&
                              word(info.AllocationBase) == base);
}

uintptr_t Module::symbol(const char *symbol_name) const {
  return static_cast<const Image *>(this)->is_loaded.load() ? Pe{base}.exported(symbol_name) : 0;
}

// A DLL's exit handlers run in its detach, of which the tool hears anyway.
void Module::add_exit_handler(void (*)(void *), void *) const {}

Range<Image> images() { return {all, count.load()}; }
Image &own_image() { return *own; }

Image *image_at(uintptr_t address) {
  for (Image &image : images()) {
    const uintptr_t size = image.size.load();
    if (address - image.begin < size) return &image;
  }
  return nullptr;
}

Image *image_named(const wchar_t *name) { return image_at(word(GetModuleHandleW(name))); }

void follow_images() {
  add_new();
  void *cookie = nullptr;
  nt("LdrRegisterDllNotification", ULONG{0}, hear, nullptr, &cookie);
}

size_t module_count() { return count.load(); }
Module &module_with_index(size_t index) { return all[index]; }
Module *module_at(uintptr_t address) { return image_at(address); }
uint32_t modules_version() { return version.load(std::memory_order_relaxed); }
// A module is heard of only when it has been bound.
void wait_for_loads() {}
bool is_own(uintptr_t address) { return address - own->base < own->size.load(); }

}  // namespace l0guard::inject
