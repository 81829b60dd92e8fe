// The mock driver's dispatch tables, through which a real loader reaches it.
#include <algorithm>
#include <atomic>

#include "mock/driver/driver.hpp"
#include "mock/exports.hpp"
#include "mock/os/os.hpp"

namespace l0guard::mock {
static Word dispatch(Arguments arguments) { return l0guard_mock_call(arguments, arguments.function().name); }
static Result fill_table(Table table, uint32_t asked, Word *entries);
}  // namespace l0guard::mock

#define L0GUARD_MOCK_ENTRY static
#include "mock/entries.hpp"

namespace l0guard::mock {
namespace {

std::atomic<uint32_t> loaders_version{kNewestVersion};

// For benchmarks, which must time the way to the driver and not the mock.
Result do_nothing(Word) { return ZE_RESULT_SUCCESS; }

}  // namespace

static Result fill_table(Table table, uint32_t asked, Word *entries) {
  if (!entries) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  fill_entries(table, asked, entries);
  const Function &destroy = kFunctions[k_zeEventDestroy];
  if (table == destroy.table) {
    loaders_version.store(std::min(asked, kNewestVersion));
    if (os::environment("L0GUARD_MOCK_EMPTY").bytes[0]) entries[destroy.index] = reinterpret_cast<Word>(do_nothing);
  }
  return ZE_RESULT_SUCCESS;
}

uint32_t api_version() { return loaders_version.load(); }
Word entry_of(Id function) { return kEntries[function]; }

}  // namespace l0guard::mock
