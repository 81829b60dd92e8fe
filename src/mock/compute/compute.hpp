// All that the mock driver asks of a CPU runtime: to build SPIR-V, to make kernels, and to run them. It is a library of
// its own, loaded for the first kernel that has to run and never unloaded. Any thread may call it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace l0guard::compute {

struct Program;
struct Kernel;
struct Job;

struct Error {
  char text[1024];
};

struct Code {
  const void *bytes;
  size_t size;
  bool needs_lockstep;  // the items of a subgroup must take each step together, as they do on a GPU
};

// Its sort, layout and number type are Level Zero's.
struct Image {
  void *pixels;
  uint32_t sort;
  uint32_t layout;
  uint32_t number_type;
  bool swizzled;  // the runtime cannot do that
  size_t extent[3];
};

// As in a ze_sampler_desc_t.
struct Sampler {
  uint32_t address_mode;
  uint32_t filter_mode;
  bool normalised;
};

enum class Passing : uint8_t { kValue, kPointer, kLocal, kImage, kSampler };

// `value` points to the bytes, the pointer, the Image or the Sampler. Local memory has only a size.
struct Argument {
  Passing passing;
  const void *value;
  size_t size;
};

struct Grid {
  uint32_t groups[3];
  uint32_t group_size[3];
  uint64_t offset[3];
};

struct Needs {
  uint32_t subgroup_size;
  uint32_t local_memory;
  uint32_t private_memory;
};

enum class Outcome : uint8_t { kRunning, kDone, kFailed };

// What gives null has written the error.
struct Runtime {
  // Links the inputs. The flags are Level Zero's.
  Program *(*build)(const Code *inputs, size_t count, const char *flags, Error &error);
  void (*release_program)(Program *program);
  // Null if there is none of that name.
  void *(*find_variable)(Program *program, const char *name, size_t &size);
  void *(*find_function)(Program *program, const char *name);

  Kernel *(*make_kernel)(Program *program, const char *name, Error &error);
  void (*release_kernel)(Kernel *kernel);
  Needs (*needs_of)(Kernel *kernel);

  // Only one thread at a time may start a kernel. Memory is the host's, at the addresses given. One that `is_brief` may
  // run to its end on the calling thread, which spares waking another and being woken.
  Job *(*start)(Kernel *kernel, const Argument *arguments, size_t count, const Grid &grid, bool is_brief, Error &error);
  // Waits for at most this many nanoseconds. Unless it is still running, the job is then gone.
  Outcome (*await)(Job *job, uint64_t timeout, Error &error);
  // Whether a signal handler would hear of a fault in a kernel that starts now.
  bool (*can_take_faults)();
};

// The library's one export. `found` says whether there is a runtime on this machine, even if it does not work.
using Open = const Runtime *(bool &found, Error &error);
constexpr const char *kOpenName = "l0guard_compute_open";

}  // namespace l0guard::compute
