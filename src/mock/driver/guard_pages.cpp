#include "mock/driver/guard_pages.hpp"

#include <algorithm>

#include "mock/driver/addresses.hpp"
#include "mock/driver/instance.hpp"
#include "mock/os/os.hpp"

namespace l0guard::mock {
namespace {

// Each takes two of the 65,530 mappings that Linux allows a process.
constexpr uint32_t kMostGuarded = 16384;
constexpr Word kLargestKept = 64 << 20;
// Memory opens in parts of this size. A larger allocation is likely a pool, of which a command uses little.
constexpr Word kPart = 64 << 20;

enum class State : uint8_t { kUnused, kFreed, kForBoth, kForDevice };

// A fixed table, which a signal handler can read while another thread changes it.
struct Guarded {
  Word reserved, reserved_size;   // 0 for a mapping
  std::atomic<Word> bytes, size;  // in whole pages
  std::atomic<State> state;
  std::atomic<bool> is_open;  // some part of it
  Guarded *next_open;
} table[kMostGuarded];

Tree<Guarded> living;  // by address
uint32_t living_count;
uint32_t next_place;
std::atomic<Guarded *> first_open;
std::atomic<uint32_t> running_kernels;
std::atomic<bool> stays_open;
char kernel_name[160];

// The one that has been free for longest, or null.
Guarded *take_place() {
  if (living_count == kMostGuarded) return nullptr;
  while (table[next_place].state > State::kFreed) next_place = (next_place + 1) % kMostGuarded;
  Guarded &guarded = table[std::exchange(next_place, (next_place + 1) % kMostGuarded)];
  if (guarded.state.exchange(State::kUnused) == State::kFreed)
    return_addresses(guarded.reserved, guarded.reserved_size);
  return &guarded;
}

// Whatever was opened is on the list afterwards, even if `close_memory` runs meanwhile.
void note_open(Guarded &guarded) {
  if (guarded.is_open.exchange(true)) return;
  guarded.next_open = first_open.load();
  while (!first_open.compare_exchange_weak(guarded.next_open, &guarded)) {
  }
}

void begin_life(Guarded &guarded, State state) {
  guarded.state = state;
  living.insert(guarded.bytes, &guarded);
  ++living_count;
  if (state != State::kForDevice) return;
  os::on_access_fault(mend_fault);
  note_open(guarded);
}

void end_life(Guarded &guarded, State state) {
  guarded.state = state;
  living.erase(guarded.bytes);
  --living_count;
}

// The parts that have these offsets.
bool open_parts(Guarded &guarded, Word first, Word last) {
  const Word begin = first / kPart * kPart;
  const Word end = std::min(guarded.size.load(), (last / kPart + 1) * kPart);
  const bool has_opened = os::set_accessible(guarded.bytes + begin, end - begin, true);
  note_open(guarded);
  return has_opened;
}

// snprintf is not for a signal handler.
const char *joined(std::initializer_list<const char *> parts) {
  static char sentence[sizeof kernel_name + 100];
  size_t length = 0;
  for (const char *part : parts) {
    while (*part && length < sizeof sentence - 1) sentence[length++] = *part++;
  }
  sentence[length] = '\0';
  return sentence;
}

}  // namespace

bool store_guarded(Allocation &memory, Word alignment, bool is_on_device) {
  Guarded *guarded = take_place();
  if (!guarded) return false;
  alignment = std::max(alignment, kPageSize);
  guarded->size = in_whole_pages(memory.size);
  guarded->reserved_size =
      alignment + guarded->size;  // a reservation is aligned to kPageSize, so that much is left over
  guarded->reserved = take_addresses(guarded->reserved_size);
  if (!guarded->reserved) return false;
  guarded->bytes = (guarded->reserved + alignment - 1) & ~(alignment - 1);
  if (!os::commit(guarded->bytes, guarded->size)) {
    return_addresses(guarded->reserved, guarded->reserved_size);
    return false;
  }
  begin_life(*guarded, is_on_device ? State::kForDevice : State::kForBoth);
  memory.bytes = guarded->bytes;
  memory.storage = Allocation::Storage::kGuarded;
  return true;
}

void free_guarded(Allocation &memory) {
  if (memory.storage != Allocation::Storage::kGuarded) return;
  memory.storage = Allocation::Storage::kNone;
  Guarded &guarded = *living.find(memory.bytes);
  end_life(guarded, guarded.size <= kLargestKept ? State::kFreed : State::kUnused);
  if (guarded.state == State::kFreed) return os::decommit(guarded.bytes, guarded.size);
  return_addresses(guarded.reserved, guarded.reserved_size);
}

void guard_mapping(Word start, Word size) {
  Guarded *guarded = observer.load() ? take_place() : nullptr;
  if (!guarded) return;
  guarded->reserved = guarded->reserved_size = 0;
  guarded->bytes = start;
  guarded->size = in_whole_pages(size);
  begin_life(*guarded, State::kForDevice);
}

void stop_guarding_mapping(Word start) {
  Guarded *guarded = living.find(start);
  if (!guarded) return;
  os::set_accessible(start, guarded->size, true);
  end_life(*guarded, State::kUnused);
}

void open_memory(Word start, Word size) {
  // A range may go on through several mappings.
  for (Word end = start + size; end > start;) {
    Guarded *guarded = living.at_or_below(end - 1);
    if (!guarded || guarded->bytes + guarded->size <= start) return;
    const Word bytes = guarded->bytes;
    if (guarded->state == State::kForDevice) open_parts(*guarded, std::max(start, bytes) - bytes, end - 1 - bytes);
    end = bytes;
  }
}

void close_memory() {
  if (!first_open.load() || running_kernels.load() || stays_open.load()) return;
  for (Guarded *next = first_open.exchange(nullptr); next;) {
    Guarded &guarded = *std::exchange(next, next->next_open);
    guarded.is_open = false;
    if (guarded.state == State::kForDevice) os::set_accessible(guarded.bytes, guarded.size, false);
  }
}

void note_kernel_start(const char *name) {
  std::snprintf(kernel_name, sizeof kernel_name, "%s", name);
  running_kernels.fetch_add(1);
}

void note_kernel_end() { running_kernels.fetch_sub(1); }

bool mend_fault(Word address) {
  if (!running_kernels.load()) return false;
  for (Guarded &guarded : table) {
    if (guarded.state != State::kForDevice) continue;
    if (const Word offset = address - guarded.bytes; offset < guarded.size) return open_parts(guarded, offset, offset);
  }
  return false;
}

void forestall_faults() {
  if (!running_kernels.load() || stays_open.exchange(true)) return;
  for (Guarded &guarded : table) {
    if (guarded.state == State::kForDevice) open_parts(guarded, 0, guarded.size);
  }
}

const char *explain_fault(Word address) {
  const bool in_kernel = running_kernels.load() != 0;
  const char *deed = nullptr;
  for (const Guarded &guarded : table) {
    const State state = guarded.state.load();
    const Word offset = address - guarded.bytes;
    if (state == State::kUnused || offset >= guarded.size + (guarded.reserved ? kPageSize : 0)) continue;
    if (state == State::kForDevice) deed = " touched device memory, which only a copy or a kernel can reach";
    if (offset >= guarded.size) deed = " ran off the end of an allocation";
    if (state == State::kFreed) deed = " touched an allocation that had been freed";
  }
  if (in_kernel) return joined({"the kernel ", kernel_name, deed ? deed : " was running"});
  return deed ? joined({"host code", deed}) : nullptr;
}

}  // namespace l0guard::mock
