#include <atomic>

#include "mock/compute/os.hpp"
#include "mock/compute/runtime.hpp"
#include "mock/driver/containers.hpp"
#include "mock/os/os.hpp"

namespace l0guard::compute {

// Each has queues of its own, since one kernel may be waiting for another. They are used again, and never freed.
struct Job : mock::Allocated {
  cl::Handle queues[2] = {};  // for the runtime's threads, and for the caller's
  cl::Handle event = nullptr;
  mock::Vector<cl::Handle> images;
  bool has_helper = false;
  Semaphore *started = make_semaphore();
  Semaphore *ended = make_semaphore();
  // The kernel, and the helper, which must be out of the runtime before the program may go on to its exit.
  std::atomic<int> unfinished{0};
  cl::Status status = 0;  // written before `ended` is posted
  Job *next_idle = nullptr;
};

namespace {

// Only one thread at a time takes from it, so it needs no lock, which a thread that exit has killed might hold.
std::atomic<Job *> idle;

Job *take_job() {
  Job *job = idle.load();
  while (job && !idle.compare_exchange_weak(job, job->next_idle)) {
  }
  if (job) return job;
  job = new Job;
  const uint64_t here[] = {cl::kQueueProperties, cl::kOnCallingThread, 0};
  job->queues[0] = cl::CreateCommandQueueWithProperties(cl::context, cl::device, nullptr, nullptr);
  job->queues[1] = cl::CreateCommandQueueWithProperties(cl::context, cl::device, here, nullptr);
  return job;
}

void put_back(Job *job) {
  if (job->event) cl::ReleaseEvent(std::exchange(job->event, nullptr));
  for (cl::Handle image : job->images) cl::ReleaseMemObject(image);
  job->images = {};
  job->next_idle = idle.load();
  while (!idle.compare_exchange_weak(job->next_idle, job)) {
  }
}

cl::Status pass(Kernel *kernel, uint32_t index, const Argument &argument, Job &job) {
  cl::Status status = 0;
  cl::Handle object = nullptr;
  switch (argument.passing) {
    case Passing::kValue:
      return cl::SetKernelArg(kernel, index, argument.size, argument.value);
    case Passing::kPointer:
      return cl::SetKernelArgMemPointerINTEL(kernel, index, *static_cast<void *const *>(argument.value));
    case Passing::kLocal:
      return cl::SetKernelArg(kernel, index, argument.size ? argument.size : 1, nullptr);
    case Passing::kImage:
      object = make_image(*static_cast<const Image *>(argument.value), status);
      if (object) job.images.add(object);
      break;
    case Passing::kSampler:
      object = sampler_for(*static_cast<const Sampler *>(argument.value), status);
  }
  return status ? status : cl::SetKernelArg(kernel, index, sizeof object, static_cast<const void *>(&object));
}

void finish_part(Job &job) {
  if (job.unfinished.fetch_sub(1) == 1) post(job.ended);
}

// The runtime has a thread for each core but one, and counts on whoever waits for a queue to do its share.
void *help(void *argument) {
  constexpr uint64_t kHour = uint64_t{3600} * 1000000000;
  for (Job &job = *static_cast<Job *>(argument);;) {
    if (!wait_for(job.started, kHour)) continue;
    cl::Finish(job.queues[0]);
    finish_part(job);
  }
}

cl::Status enqueue(Kernel *kernel, const Grid &grid, cl::Handle queue, Job &job) {
  size_t offset[3];
  size_t global[3];
  size_t local[3];
  uint32_t dimensions = 1;
  for (uint32_t n = 0; n < 3; ++n) {
    offset[n] = grid.offset[n];
    local[n] = grid.group_size[n];
    global[n] = local[n] * grid.groups[n];
    if (global[n] > 1 || offset[n]) dimensions = n + 1;
  }
  return cl::EnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, 0, nullptr, &job.event);
}

void on_end(cl::Handle, cl::Status status, void *job) {
  static_cast<Job *>(job)->status = status;
  finish_part(*static_cast<Job *>(job));
}

struct Submission {
  Kernel *kernel;
  const Grid &grid;
  cl::Handle queue;
  Job &job;
  cl::Status status;
};

void submit(void *argument) {
  auto &[kernel, grid, queue, job, status] = *static_cast<Submission *>(argument);
  status = enqueue(kernel, grid, queue, job);
  // A runtime that the program loaded by itself is torn down at exit, and then answers success and does nothing.
  if (!status && job.event) status = cl::SetEventCallback(job.event, cl::kComplete, on_end, &job);
  if (!status && job.event) cl::Flush(queue);
}

}  // namespace

Job *start(Kernel *kernel, const Argument *arguments, size_t count, const Grid &grid, bool is_brief, Error &error) {
  const FaultsAllowed faults;
  Job *job = take_job();
  for (uint32_t index = 0; index < count; ++index) {
    const cl::Status status = pass(kernel, index, arguments[index], *job);
    if (!status) continue;
    put_back(job);
    char what[64];
    std::snprintf(what, sizeof what, "the CPU runtime refuses its argument %u", index);
    return fail(error, what, status);
  }
  bool is_helped = !(is_brief && has_stack_for_a_kernel()) && !os::others_are_killed();
  if (is_helped && !job->has_helper) is_helped = job->has_helper = start_helper(help, job);
  job->unfinished.store(1 + is_helped);
  Submission submission = {kernel, grid, job->queues[!is_helped], *job, 0};
  is_helped ? submit(&submission) : with_stack_for_a_kernel(submit, &submission);
  const cl::Status status = submission.status;
  if (!status && job->event) {
    if (is_helped) post(job->started);
    return job;
  }
  put_back(job);
  return fail(error, status ? "the CPU runtime cannot start it" : "the CPU runtime has shut down", status);
}

Outcome await(Job *job, uint64_t timeout, Error &error) {
  const bool is_alone = os::others_are_killed();
  if (!wait_for(job->ended, is_alone ? 0 : timeout)) {
    if (is_alone) error = {"the process began to exit, and Windows killed the threads that were running it"};
    return is_alone ? Outcome::kFailed : Outcome::kRunning;
  }
  const cl::Status status = job->status;
  put_back(job);
  if (status) fail(error, "it failed as it ran", status);
  return status ? Outcome::kFailed : Outcome::kDone;
}

}  // namespace l0guard::compute
