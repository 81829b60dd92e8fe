// The modules of inject/modules.hpp, as Windows has them.
#pragma once

#include "inject/modules.hpp"
#include "inject/windows/pe.hpp"

namespace l0guard::inject {

struct Runtime;

struct Image : Module {
  Pe pe() const { return {base}; }
  size_t index() const;
  // A module that FreeLibrary has detached stays mapped while those that go with it are detached.
  bool is_mapped() const;

  std::atomic<uintptr_t> size;  // 0 while the place is being filled, or is free
  std::atomic<bool> is_loaded;
  LoaderEntry *entry;      // while it is loaded
  const Runtime *runtime;  // what it looks like, if that is a part of the GPU stack
  bool is_system;          // Windows' own
  bool is_c_runtime;
  bool serves_gpu_stack;  // it is a part of that, or a part has imported or loaded it
  bool is_detached;
  bool has_traps;         // in place of its fast fails
  bool ends_as_unloaded;  // the tool's to set: at exit, its DllMain is told that FreeLibrary is the reason
};

// Those that are loaded or were.
Range<Image> images();
Image *image_at(uintptr_t address);
Image &own_image();
// One that is loaded, by its file's name.
Image *image_named(const wchar_t *name);

// Takes in the modules that are there, and from now on each that comes. It needs the loader lock.
void follow_images();

}  // namespace l0guard::inject
