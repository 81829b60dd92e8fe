// The mock driver's dispatch tables, through which a real loader reaches it.
#include "testkit/mock/driver.hpp"
#include "testkit/mock/positions.hpp"
#include "testkit/os/os.hpp"

namespace l0guard::mock {
static Result dispatch(Id id, Word *arguments) { return l0guard_mock_call(id, arguments); }
}  // namespace l0guard::mock

#define L0GUARD_MOCK_ENTRY [[maybe_unused]] static
#include "testkit/mock/entries.hpp"

using namespace l0guard;
using namespace l0guard::mock;

namespace {

constexpr uint32_t kVersionWithInitDrivers = 0x1000a;

// For benchmarks, which must time the way to the driver and not the mock.
Result do_nothing(Word) { return kSuccess; }

Result fill(const char *getter, uint32_t version, os::Function *table) {
  const auto place = [&](const char *owner, int index, auto function) {
    if (std::strcmp(owner, getter) == 0) table[index] = reinterpret_cast<os::Function>(function);
  };
#define PLACE(function, owner, index, callback) place(#owner, index, function);
  L0GUARD_MOCK_POSITIONS(PLACE)
  if (version >= kVersionWithInitDrivers) {
    place("zeGetGlobalProcAddrTable", 1, zeInitDrivers);
    place("zesGetGlobalProcAddrTable", 0, zesInit);
    place("zesGetDriverProcAddrTable", 0, zesDriverGet);
  }
  if (os::environment("L0GUARD_MOCK_EMPTY").bytes[0]) place("zeGetEventProcAddrTable", 1, do_nothing);
  return kSuccess;
}

}  // namespace

#define GETTER(name) \
  extern "C" L0GUARD_EXPORT Result name(uint32_t version, os::Function *table) { return fill(#name, version, table); }
L0GUARD_MOCK_TABLES(GETTER)
