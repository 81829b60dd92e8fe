#include "protect/windows/kept.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "inject/process.hpp"
#include "inject/windows/exit.hpp"
#include "inject/windows/gpu_stack.hpp"
#include "inject/windows/hooks.hpp"
#include "inject/windows/threads.hpp"
#include "inject/windows/unwind.hpp"
#include "protect/windows/net.hpp"
#include "protect/windows/settings.hpp"

namespace l0guard::protect {
namespace {

using namespace inject;

// In the order in which they end, since each may call the later ones.
enum Tier : uint8_t { kNotKept, kNamed, kAboveDrivers, kDrivers };

struct Kept {
  const Image *user;  // the one for whose sake it is kept, or null
  Tier own_tier, tier;
  bool is_tracer, awaits_teardown;
  std::atomic<bool> is_held;    // by a reference of ours
  std::atomic<bool> was_freed;  // that has been the only one, even if the program has loaded it again since
  bool is_released;             // without us it would have been unloaded
};
Kept all[kMaxModules];

// A module has given LoadLibrary another.
struct Opening {
  const Image *opener, *opened;
};
Opening openings[4096];
size_t opening_count;  // it needs the Lock

Status (*real_load)(void *, void *, void *, uintptr_t *);
Status (*real_unload)(uintptr_t);

Kept &of(const Image &image) { return all[image.index()]; }

// `visit` may get one many times.
template <class Visit>
void each_used(const Image &user, Visit visit) {  // NOLINT(misc-no-recursion)
  Image *last = nullptr;
  // NOLINTNEXTLINE(misc-no-recursion)
  user.pe().each_import([&](const char *, uintptr_t address) {
    if (last && address - last->base < last->size.load()) return;
    last = image_at(exporter_of(address));
    if (last && last->is_loaded.load()) visit(*last);
  });
  for (size_t index = 0; index < opening_count; ++index) {
    const Opening opening = openings[index];
    if (opening.opener == &user && opening.opened->is_loaded.load()) visit(images().first[opening.opened->index()]);
  }
}

// It passes calls on to the library that it looks like. A driver's functions have the loader's names too.
bool is_tracer(const Image &image) {
  bool links_twin = false;
  each_used(image, [&](const Image &used) { links_twin |= &used != &image && used.runtime == image.runtime; });
  return links_twin && !(image.runtime->is_of_drivers && image.part == Part::kNone);
}

// What a module uses must last as long as it does.
void keep_what_is_used(const Image &user) {  // NOLINT(misc-no-recursion)
  // NOLINTNEXTLINE(misc-no-recursion)
  each_used(user, [&](const Image &used) {
    Kept &kept = of(used);
    if (kept.tier >= of(user).tier || used.is_program || used.is_tools) return;
    if (!kept.tier) kept.user = &user;
    kept.tier = of(user).tier;
    keep_what_is_used(used);
  });
}

// What only this module refers to would have gone with it.
void release(Image &image) {  // NOLINT(misc-no-recursion)
  image.ends_as_unloaded = of(image).is_released = true;
  // NOLINTNEXTLINE(misc-no-recursion)
  each_used(image, [](Image &used) {
    if (!of(used).is_released && !used.is_system && used.entry->references() == 1U + of(used).is_held.load())
      release(used);
  });
}

bool is_only_held(const Image &image) {
  return image.is_loaded.load() && of(image).is_held.load() && image.entry->references() == 1;
}

void decide() {
  for (const Image &image : images()) of(image).tier = image.is_loaded.load() ? of(image).own_tier : kNotKept;
  for (Image &image : images()) {
    if (of(image).tier) keep_what_is_used(image);
    if (of(image).own_tier && image.is_loaded.load() && of(image).was_freed.load()) release(image);
  }
}

Image *image_of(const LIST_ENTRY *link) {
  return image_at(reinterpret_cast<const LoaderEntry *>(word(link) - offsetof(LoaderEntry, by_attach))->base);
}

// The system goes through its list from the end. What comes before this tool is detached after it anyway.
void reorder() {
  LIST_ENTRY *const head = &thread_block().process->lists->by_attach, *behind = &own_image().entry->by_attach;
  for (const Tier tier : {kDrivers, kAboveDrivers, kNamed}) {
    for (LIST_ENTRY *link = behind->Flink, *next = nullptr; link != head; link = next) {
      next = link->Flink;
      const Image *image = image_of(link);
      if (!image || of(*image).tier != tier) continue;
      link->Blink->Flink = link->Flink, link->Flink->Blink = link->Blink;
      link->Flink = behind->Flink, link->Blink = behind;
      behind = behind->Flink = behind->Flink->Blink = link;
    }
  }
}

void list_kept(bool has_any) {
  for (const Image &image : images()) {
    if (!image.is_loaded.load()) continue;
    const Kept &kept = of(image);
    const Text path(image.entry->path);
    if (kept.own_tier) {
      say("kept %s alive (%s)", path.bytes,
          kept.awaits_teardown      ? "it awaits the loader's teardown"
          : kept.own_tier == kNamed ? "named by --keep"
                                    : image.runtime->what);
    } else if (kept.tier && !image.is_system) {
      say("kept %s alive (used by %s)", path.bytes, Text(kept.user->entry->name).bytes);
    } else if (kept.is_tracer) {
      say("left %s alone (a tracer, though it looks like %s)", path.bytes, image.runtime->what);
    }
  }
  if (!has_any) say("kept nothing alive in %s", Text(images().first->entry->path).bytes);
}

Status load(void *search_path, void *flags, void *name, uintptr_t *module) {
  const Status status = real_load(search_path, flags, name, module);
  const Opening opening = {status >= 0 ? calling_image() : nullptr, status >= 0 ? image_at(*module) : nullptr};
  if (!opening.opener || !opening.opened || opening.opener->is_program) return status;
  const Lock lock;
  const bool is_known = std::any_of(openings, openings + opening_count, [&](const Opening &each) {
    return each.opener == opening.opener && each.opened == opening.opened;
  });
  if (!is_known && opening_count < std::size(openings)) openings[opening_count++] = opening;
  return status;
}

// Not as a module is loaded, since one whose attach fails must go. False if there is none.
bool hold_kept() {
  bool holds_any = false;
  for (const Image &image : images()) {
    Kept &kept = of(image);
    if (!image.is_loaded.load() || !kept.own_tier) continue;
    if (!kept.is_held.exchange(true)) kept.is_held.store(nt("LdrAddRefDll", ULONG{0}, image.base) >= 0);
    holds_any = true;
  }
  return holds_any;
}

// Those that would be unloaded without us, if the program freed this one. It needs the loader lock.
Range<const Image *> going_with(const Image &freed) {
  static const Image *going[kMaxModules], *last_user[kMaxModules];
  static uint32_t lost[kMaxModules];
  std::fill_n(last_user, module_count(), nullptr);
  std::fill_n(lost, module_count(), 0);
  size_t count = 0;
  const auto lose_reference = [&](const Image &image) {
    if (!image.is_system && ++lost[image.index()] + of(image).is_held.load() == image.entry->references())
      going[count++] = &image;
  };
  lose_reference(freed);
  for (size_t index = 0; index < count; ++index) {
    each_used(*going[index], [&](const Image &used) {
      if (std::exchange(last_user[used.index()], going[index]) != going[index]) lose_reference(used);
    });
  }
  return {going, count};
}

// It has the function's name, whether it imports the function or looks it up.
bool may_await_teardown(const Image &image) { return image.pe().has_text("zelRegisterTeardownCallback"); }

// Without us the loader would call back while the modules that go with it are still mapped.
void keep_those_that_await(uintptr_t module) {
  const Image *freed = image_at(module);
  if (!freed || freed->is_system || freed->is_program || is_detaching()) return;
  const LastErrorKept kept;
  const LoaderLock lock;
  if (!lock || !freed->is_loaded.load()) return;
  const auto going = going_with(*freed);
  if (std::none_of(going.begin(), going.end(), [](const Image *each) { return each->part == Part::kLoader; })) return;
  for (const Image *image : going) {
    if (of(*image).own_tier || image->is_detached || !may_await_teardown(*image)) continue;
    of(*image).own_tier = kNamed, of(*image).awaits_teardown = true;
  }
  hold_kept();
}

Status unload(uintptr_t module) {
  const bool holds_any = hold_kept();
  if (holds_any) keep_those_that_await(module);
  const Status status = real_unload(module);
  for (const Image &image : images()) {
    if (!holds_any || !is_only_held(image) || of(image).was_freed.exchange(true)) continue;
    const LastErrorKept kept;
    expect_crashes();
  }
  return status;
}

// Whether another thread is in the code of a DLL that would have been unloaded.
bool has_released_thread() {
  bool found = false;
  const auto look = [](HANDLE thread, uint32_t, void *result) {
    const Suspended suspended(thread);
    if (!suspended) return true;
    const Viewpoint viewpoint(suspended.context, false);
    const auto is_elsewhere = [](const StackFrame &frame, void *is_there) {
      const Image *image = image_at(frame.address - 1);
      return !(*static_cast<bool *>(is_there) = image && image->is_loaded.load() && of(*image).is_released);
    };
    walk_stack(is_elsewhere, result);
    return !*static_cast<bool *>(result);
  };
  each_other_thread(look, &found);
  return found;
}

bool is_released_loader(const Image &image) {
  return image.is_loaded.load() && image.part == Part::kLoader && of(image).is_released && !image.is_detached;
}

// Whether a DLL that is not kept has opened such a one, and may await its callback.
bool is_released_loader_awaited() {
  return std::any_of(openings, openings + opening_count, [](const Opening &each) {
    return is_released_loader(*each.opened) && each.opener->is_loaded.load() && !of(*each.opener).tier &&
           may_await_teardown(*each.opener);
  });
}

// The kept ones that pass the test, in the order in which they end. It needs the loader lock.
Range<Image *> in_order(bool (*test)(const Image &)) {
  static Image *found[kMaxModules];
  size_t count = 0;
  const LIST_ENTRY *const last = &own_image().entry->by_attach;
  for (const LIST_ENTRY *link = thread_block().process->lists->by_attach.Blink; link != last; link = link->Blink) {
    if (Image *image = image_of(link); image && test(*image)) found[count++] = image;
  }
  return {found, count};
}

// Those that would have been unloaded by now, ready to be detached. None if the program has loaded one of them again.
Range<Image *> released_if(bool (*is_needed)()) {
  const auto was_freed = [](const Image &each) { return each.is_loaded.load() && of(each).was_freed.load(); };
  const auto is_back = [&](const Image &each) { return was_freed(each) && !is_only_held(each); };
  if (is_detaching() || std::none_of(images().begin(), images().end(), was_freed)) return {};
  const LastErrorKept kept;
  const LoaderLock lock;
  if (!lock || std::any_of(images().begin(), images().end(), is_back)) return {};
  decide();
  if (!is_needed()) return {};
  reorder();
  begin_last_stretch();
  return in_order([](const Image &each) { return of(each).is_released; });
}

}  // namespace

void consider(const Image &image) {
  Kept &kept = of(image);
  {
    const Lock lock;
    const auto is_old = [&](const Opening &each) { return each.opener == &image || each.opened == &image; };
    opening_count = static_cast<size_t>(std::remove_if(openings, openings + opening_count, is_old) - openings);
  }
  kept.tier = kNotKept, kept.user = nullptr, kept.is_released = kept.awaits_teardown = false;
  kept.is_held.store(false), kept.was_freed.store(false);
  kept.is_tracer = image.runtime && is_tracer(image);
  const bool is_named_here = !image.is_program && !image.is_tools && is_named(image);
  const Runtime *runtime = kept.is_tracer ? nullptr : image.runtime;
  kept.own_tier = !runtime ? is_named_here ? kNamed : kNotKept : runtime->is_of_drivers ? kDrivers : kAboveDrivers;
}

void follow_loads() {
  hook(image_named(L"ntdll.dll"), {{"LdrLoadDll", load, real_load}, {"LdrUnloadDll", unload, real_unload}});
}

bool put_kept_last() {
  decide();
  reorder();
  const bool has_any = std::any_of(images().begin(), images().end(), [](const Image &each) { return of(each).tier; });
  if (is_verbose()) list_kept(has_any);
  return has_any;
}

bool is_kept(const Module &module) { return of(static_cast<const Image &>(module)).tier; }

void detach_overdue() {
  static std::atomic<bool> has_begun;
  const auto is_overdue = [](const Image &each) {
    return !each.is_detached &&
           (is_detaching() ? of(each).own_tier != kNotKept : each.is_loaded.load() && of(each).was_freed.load());
  };
  if (std::none_of(images().begin(), images().end(), is_overdue) || has_begun.exchange(true)) return;
  const LoaderLock lock;
  if (!lock) return;
  if (!is_detaching()) decide(), reorder();
  begin_last_stretch();
  outlast_program();
  const auto is_due = [](const Image &each) {
    return of(each).is_released || (is_detaching() && of(each).tier && !each.is_system);
  };
  for (Image *image : in_order(is_due)) detach_now(*image);
}

void detach_before_exit_handlers() {
  const auto is_needed = [] {
    return std::any_of(images().begin(), images().end(), is_released_loader) && may_await_teardown(*images().first);
  };
  for (Image *image : released_if(is_needed)) detach_now(*image);
}

void detach_before_threads_end() {
  const auto released = released_if([] { return is_released_loader_awaited() || has_released_thread(); });
  if (released.size) outlast_program();
  // Without the loader lock, so that a thread which is joined can end.
  for (Image *image : released) detach_now(*image);
}

}  // namespace l0guard::protect
