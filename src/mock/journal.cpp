#include "mock/journal.hpp"

#include <cstdio>

#include "mock/os/os.hpp"

namespace l0guard::mock {
namespace {

os::Text path;

}  // namespace

void open_journal() {
  path = os::environment("L0GUARD_MOCK_JOURNAL");
  os::prepare_to_append(path.bytes);
}

void journal(const Record &record) {
  if (!path.bytes[0]) return;
  char line[320];
  const int size =
      std::snprintf(line, sizeof line, "%u %s %s %s %s 0x%llx 0x%llx 0x%x\n", os::process_id(), record.function,
                    record.effect, record.kind, record.verdict, static_cast<unsigned long long>(record.handle),
                    static_cast<unsigned long long>(record.value), record.result);
  os::append(path.bytes, line, static_cast<size_t>(size));
}

void note(const char *what) { journal({what, "note"}); }

}  // namespace l0guard::mock
