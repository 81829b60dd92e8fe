// The hooks by which a tool hears of exit handlers, of detaches and of the exit itself.
#pragma once

#include "inject/stack.hpp"
#include "inject/windows/images.hpp"

namespace l0guard::inject {

void hook_exit();
void hook_c_runtime(const Image &runtime);
// False if it cannot be done.
bool hook_detach(Image &image);
bool is_hooked(const LoaderEntry &entry);

// Whether this thread is in an exit or in an unload, whichever began last.
Landmark current_ending();
// Whose detach this thread is in. It may be null.
const Image *detaching_image();
// Whether the frame of this thread's that lies between those addresses is of Handler::call.
bool has_handler_call(uintptr_t low, uintptr_t high);
// Whether the function begins at this address.
bool is_abort(uintptr_t function);

// For whoever may jump out of a handler: its end forgets the calls that have begun since it was made.
class Resumption {
 public:
  Resumption();
  Resumption(const Resumption &) = delete;
  Resumption &operator=(const Resumption &) = delete;
  ~Resumption();

 private:
  const void *call_, *detach_;
  Landmark ending_;
};

// Detaches it now, as FreeLibrary would, and not again.
void detach_now(Image &image);
// Calls `exit` of the C runtime whose exit is under way, or else of the newest.
[[noreturn]] void exit_again(int status);
// No tool hears of it.
[[noreturn]] void end_at_once(int status);
// Of every C runtime.
void flush_c_streams();

}  // namespace l0guard::inject
