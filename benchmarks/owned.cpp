// owned wide|deep COUNT: owns that many handles, releases them, owns them again and drains.
#include <l0guard/ze.h>
#include <malloc.h>

#include <l0guard/l0guard.hpp>
#include <string>

#include "timing.hpp"

namespace {

double allocated() {
  const struct mallinfo2 info = mallinfo2();
  return static_cast<double>(info.uordblks + info.hblkhd);
}

}  // namespace

int main(int count, char **arguments) {
  require(count == 3 && zeInit(0) == ZE_RESULT_SUCCESS, "started");
  const bool deep = std::string(arguments[1]) == "deep";
  const l0guard::Guard guard = l0guard::Guard::attach();
  std::vector<l0guard_owned_t> tickets(std::stoul(arguments[2]) + 1);
  // The handles are addresses from the heap, as a driver's are.
  std::vector<void *> handles(tickets.size());
  for (void *&handle : handles) handle = std::malloc(120);

  const auto own_all = [&] {
    for (size_t i = 1; i < tickets.size(); ++i) {
      l0guard_own(guard, L0GUARD_KIND_EVENT, handles[i], &tickets[deep || i == 1 ? i - 1 : 1], &tickets[i]);
    }
  };
  const double before = allocated();
  report("own", 0, nanoseconds(own_all));
  report("bytes", 0, allocated() - before);
  report("release", 0, nanoseconds([&] {
           for (const l0guard_owned_t &ticket : tickets) l0guard_release(ticket);
         }));
  own_all();
  report("drain", 0, nanoseconds([&] { guard.detach(); }));
  require(guard.counts().destroyed == 2 * (tickets.size() - 1), "every handle was destroyed");
}
