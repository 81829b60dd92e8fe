#include "mock/driver/work.hpp"

#include <algorithm>

#include "mock/driver/guard_pages.hpp"
#include "mock/driver/instance.hpp"
#include "mock/driver/memory.hpp"

namespace l0guard::mock {
namespace {

using Action = Command::Action;

constexpr uint64_t kCommandTime = 1000;
constexpr uint64_t kLaunchTime = 20000;  // of a kernel that does not run
constexpr uint64_t kPollTime = 100000;
constexpr uint32_t kBackgroundPeriodUs = 500;

uint64_t work_time;
bool held;
uint64_t released_at;
Queue *busy;  // the queues that have commands. Each command keeps its queue alive
uint32_t busy_process;

os::Thread background;
std::atomic<uint32_t> background_process;  // a fork does not copy the thread

// Keeps the device at work between calls, until the driver dies. Only another process or a long kernel can change
// anything with no call of this process, so it starts with the first of those.
void work_in_background() {
  if (background_process.load() == os::process_id()) return;
  background = os::start_thread([] {
    while (!dead.load()) {
      os::sleep_us(kBackgroundPeriodUs);
      if (!try_lock()) continue;  // whoever has it may be waiting for this thread to end
      if (!dead.load()) advance_work();
      close_memory();
      unlock();
    }
  });
  background_process.store(os::process_id());
}

uint64_t duration(const Command &command) {
  if (command.action == Action::kLaunch) return std::max(work_time, command.launches.size() ? 1 : kLaunchTime);
  if (command.action != Action::kCopy && command.action != Action::kFill) return kCommandTime;
  return std::max(work_time, kCommandTime + command.bytes() / kBytesPerNanosecond);
}

bool start(Queue &queue, Command &command) {
  uint64_t time = std::max(command.submitted_at, queue.progress->free_at);
  for (const Wait &wait : command.waits) {
    if (wait.event->counter_flags ? !wait.point.is_reached() : !wait.event->is_signalled()) return false;
    time = std::max(time, wait.event->state().ended);
  }
  note_start(queue, command);
  command.began = time;
  command.ends = time + duration(command);
  return true;
}

void copy(const Command &command) {
  for (Word slice = 0; slice < command.extent[2]; ++slice) {
    for (Word row = 0; row < command.extent[1] && command.extent[0]; ++row) {
      const auto at = [&](const Region &region) {
        return as<char>(region.start + slice * region.slice_pitch + row * region.pitch);
      };
      std::memmove(at(command.to), at(command.from), command.extent[0]);
    }
  }
}

void fill(const Command &command) {
  char *bytes = as<char>(command.to.start);
  const Word size = command.extent[0];
  Word done = std::min(size, Word{command.pattern.size()});
  std::memcpy(bytes, command.pattern.begin(), done);
  for (; done < size; done *= 2) std::memcpy(bytes + done, bytes, std::min(done, size - done));
}

void act(Queue &queue, const Command &command) {
  switch (command.action) {
    case Action::kNothing:
    case Action::kLaunch:
      break;
    case Action::kCopy:
      copy(command);
      break;
    case Action::kFill:
      fill(command);
      break;
    case Action::kReset:
      command.subject->reset();
      break;
    case Action::kWriteTime:
      *as<uint64_t>(command.to.start) = ticks_at(command.began);
      break;
    case Action::kWriteEventTimes:
      put_times(*command.subject, command.to.start);
      break;
    case Action::kMark:
      command.streamer->markers.add({command.began, command.marker});
      break;
    case Action::kCallHost:
      mark_waited(Point{queue.progress, queue.progress->finished + 1});
      queue.attended = true;
      close_memory();
      unlock();
      reinterpret_cast<void (*)(Word)>(command.to.start)(command.from.start);
      lock();
      queue.attended = false;
  }
}

// Kernels take the time that they really take. False if one is still running.
bool launch(Queue &queue, Command &command) {
  if (!work_time && !command.job) command.began = os::now();
  queue.attended = true;
  const bool done = run_launches(command);
  queue.attended = false;
  command.ends = os::now() + (done ? 0 : kPollTime);
  if (!done && !dead.load()) work_in_background();
  return done;
}

void finish(Queue &queue) {
  Command *command = queue.oldest;
  if (command->launches.size() && !launch(queue, *command)) return;
  for (const Region &region : {command->to, command->from}) open_memory(region.start, command->span(region));
  act(queue, *command);
  const uint64_t ended = std::max(command->ends, released_at);
  queue.device->busy[queue.ordinal] += ended - command->began;
  queue.device->copied += command->bytes();
  queue.progress->free_at = ended;
  ++queue.progress->finished;
  note_finish(queue, *command);
  // A counter-based event may have been given to a newer command since.
  Event *event = command->signal;
  if (event && (!event->counter_flags || (event->state().point.progress == queue.progress &&
                                          event->state().point.number == queue.progress->finished))) {
    event->signal(command->began, ended);
  }
  for (const Ref<Object> &object : command->uses) {
    --object->in_flight;
    drop_freed_bytes(*object);
  }
  queue.oldest = command->next;
  if (!queue.oldest) {
    Queue **link = &busy;
    while (*link != &queue) link = &(*link)->next_busy;
    *link = queue.next_busy;
  }
  delete command;
}

// The queue whose command ends first, of those that have begun.
Queue *next_to_finish() {
  Queue *first = nullptr;
  for (Queue *queue = held ? nullptr : busy; queue; queue = queue->next_busy) {
    Command &command = *queue->oldest;
    if (queue->attended || (!command.ends && !start(*queue, command))) continue;
    if (command.job && command.ends > os::now()) continue;
    if (!first || command.ends < first->oldest->ends) first = queue;
  }
  return first;
}

}  // namespace

void set_work_time(uint64_t nanoseconds) { work_time = nanoseconds; }

void hold_work(bool hold) {
  if (held && !hold) released_at = os::now();
  held = hold;
  settle_work();
}

bool is_work_held() { return held; }

void submit(Queue &queue, Queue &list, const Command &recorded) {
  auto *command = new Command(recorded);
  command->submitted_at = os::now();
  command->uses.add(&queue);
  command->uses.add(&list);
  // A counter-based event may be destroyed or used again at once: the command needs only its point.
  for (Wait &wait : command->waits) {
    wait.point = wait.event->state().point;
    if (wait.event->is_shared) work_in_background();
    if (!wait.event->counter_flags) command->uses.add(static_cast<Event *>(wait.event));
  }
  ++queue.progress->submitted;
  if (Event *event = command->signal; event && event->counter_flags) {
    event->state().point = {queue.progress, queue.progress->submitted};
  } else if (event) {
    if (event->is_shared && work_time) work_in_background();
    command->uses.add(event);
  }
  for (const Ref<Object> &object : command->uses) ++object->in_flight;

  if (!queue.oldest) queue.next_busy = std::exchange(busy, &queue);
  (queue.oldest ? queue.newest->next : queue.oldest) = command;
  queue.newest = command;
  busy_process = os::process_id();
}

void keep_for_kernels(Object &memory) {
  for (const Queue *queue = busy; queue; queue = queue->next_busy) {
    Command *last = nullptr;
    for (Command *command = queue->oldest; command; command = command->next) {
      if (command->launches.size()) last = command;
    }
    if (!last) continue;
    ++memory.in_flight;
    last->uses.add(&memory);
  }
}

void advance_work() {
  for (Queue *queue = next_to_finish(); queue && queue->oldest->ends <= os::now(); queue = next_to_finish()) {
    finish(*queue);
  }
}

void settle_work() {
  do {
    advance_work();
  } while (!work_time && next_to_finish());
  close_memory();
}

void forget_work_in_child() {
  if (busy_process != os::process_id()) busy = nullptr;
}

bool is_idle(const Device &device) {
  const Queue *queue = busy;
  while (queue && queue->device != &device) queue = queue->next_busy;
  return !queue;
}

bool is_running_kernel() {
  const Queue *queue = busy;
  while (queue && !queue->oldest->job) queue = queue->next_busy;
  return queue != nullptr;
}

void end_background_work() {
  if (background_process.exchange(0) == os::process_id()) os::join(background);
}

bool pause(Call &call, uint64_t waited) {
  unlock();
  if (waited < 100000) {
    os::yield();
  } else {
    os::sleep_us(100);
  }
  lock();
  advance_work();
  const bool has_died = dead.load();
  if (has_died) call.record.verdict = "died-during";
  return !has_died;
}

Result await_queue(Call &call, uint64_t timeout, const Queue &queue) {
  const Point end = {queue.progress, queue.progress->submitted};
  const Result result = await(call, timeout, [&] { return end.is_reached(); });
  if (result == ZE_RESULT_SUCCESS) mark_waited(end);
  return result;
}

bool is_seen_signalled(const Event &event) {
  if (!event.is_signalled()) return event.was_seen;
  mark_waited(event);
  event.was_seen = !event.is_shared && !event.counter_flags;
  return true;
}

bool is_seen_unused(const Object &object) {
  if (!object.in_flight) mark_uses_waited(object);
  return !object.in_flight;
}

void put_times(const Event &event, Word address) {
  event.is_signalled();
  const auto ticks = [&](uint64_t time) { return event.is_timed ? ticks_at(time, kKernelClockBits) : 0; };
  const uint64_t times[] = {ticks(event.state().began), ticks(event.state().ended)};
  std::memcpy(as<char>(address), times, sizeof times);                 // on the global clock
  std::memcpy(as<char>(address + sizeof times), times, sizeof times);  // and on the context's
}

}  // namespace l0guard::mock
