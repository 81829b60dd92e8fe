#include "mock/driver/programs.hpp"

#include <algorithm>
#include <atomic>

#include "mock/driver/adaptation.hpp"
#include "mock/driver/barrier_checks.hpp"
#include "mock/driver/flat_groups.hpp"
#include "mock/driver/instance.hpp"
#include "mock/os/os.hpp"

namespace l0guard::mock {
namespace {

std::atomic<bool> skips;
const compute::Runtime *opened;

// Without the driver's lock, which a thread that has the dynamic linker's may be waiting for.
const compute::Runtime *open_runtime(Obstacle &obstacle) {
  static std::atomic<compute::Open *> open;
  if (!open.load()) {
    void *library = os::load(os::library_beside("l0guard_mock_compute").bytes);
    if (library) open.store(os::find<compute::Open>(library, compute::kOpenName));
  }
  obstacle = {"no-cpu-runtime", {"the mock's library l0guard_mock_compute does not load"}};
  if (!open.load()) return nullptr;
  bool found = false;
  const compute::Runtime *runtime = open.load()(found, obstacle.why);
  if (!found) obstacle.why = {"no CPU runtime was found; pip install \"l0guard[compute]\" brings one"};
  return runtime;
}

// A GPU's compiler gives a kernel the widest subgroups that it can. The CPU's would give it the host's width.
compute::Program *compile(const compute::Runtime &runtime, const Vector<Spirv *> &inputs, uint32_t imported,
                          const char *flags, uint32_t &subgroup_size, compute::Error &error) {
  for (subgroup_size = kSubgroupSizes[2];; subgroup_size /= 2) {
    Vector<Vector<uint32_t>> words;
    Vector<compute::Code> code;
    bool has_choice = false;
    for (const Spirv *input : inputs) {
      words.add(with_barrier_checks(adapted(*input, imported, subgroup_size)));
      const Vector<uint32_t> &added = words[code.size()];
      code.add({added.begin(), 4 * added.size(), input->needs_lockstep});
      for (const EntryPoint &kernel : input->entry_points)
        has_choice = has_choice || linked(kernel, imported).leaves_size_open();
    }
    compute::Program *built = runtime.build(code.begin(), code.size(), flags, error);
    if (built || !has_choice || subgroup_size == kSubgroupSizes[0]) return built;
  }
}

// Null if a part of it cannot be changed so.
Ref<Program> flat_copy_of(const Program &program) {
  const Ref<Program> copy = new Program;
  copy->flags = program.flags;
  const uint32_t imported = imported_traits(program.inputs);
  for (const Ref<Spirv> &input : program.inputs) {
    const Vector<uint32_t> words = with_flat_groups(adapted(*input, imported, program.subgroup_size));
    if (!words.size()) return nullptr;
    copy->inputs.add(Spirv::read(words.begin(), 4 * words.size())[0]);
    copy->inputs.end()[-1]->needs_lockstep = input->needs_lockstep;
  }
  return copy;
}

}  // namespace

Program::~Program() {
  if (built) opened->release_program(built);
}

Kernel::~Kernel() {
  if (built) opened->release_kernel(built);
  if (built_flat) opened->release_kernel(built_flat);
}

void read_kernel_setting() {
  const os::Text text = os::environment("L0GUARD_MOCK_KERNELS");
  skips.store(std::strcmp(text.bytes, "skip") == 0);
  if (text.bytes[0] && !skips.load() && std::strcmp(text.bytes, "run") != 0) {
    say_once("kernels", "L0GUARD_MOCK_KERNELS must be run or skip");
  }
}

bool skips_kernels() { return skips.load(); }

Obstacle build(Program &program) {
  if (skips.load()) return {"skipped-kernels", {"kernels are set to be skipped"}};
  if (program.built) return {};
  if (program.failure.size()) return {"failed-build", program.failure[0]};
  if (program.foreign.size())
    return {"native-code", {"its module is not SPIR-V, and the mock cannot run a GPU's own code"}};
  Vector<Spirv *> inputs;  // a Ref needs the lock
  for (const Ref<Spirv> &input : program.inputs) inputs.add(input);
  const uint32_t imported = imported_traits(program.inputs);

  Obstacle obstacle = {};
  compute::Program *built = nullptr;
  uint32_t subgroup_size = 0;
  unlock();
  const compute::Runtime *runtime = open_runtime(obstacle);
  if (runtime) built = compile(*runtime, inputs, imported, program.flags.begin(), subgroup_size, obstacle.why);
  lock();

  if (!runtime) return obstacle;
  opened = runtime;
  if (!built) {
    program.failure.add(obstacle.why);
    return {"failed-build", obstacle.why};
  }
  // Another thread may have been quicker.
  if (program.built) {
    runtime->release_program(built);
  } else {
    program.built = built;
    program.subgroup_size = subgroup_size;
  }
  return {};
}

Obstacle build(Kernel &kernel) {
  if (kernel.built) return {};
  const Ref<Program> program = static_cast<Module &>(*kernel.parent).program;
  Obstacle obstacle = build(*program);
  if (obstacle.word || kernel.built) return obstacle;
  for (const Ref<Spirv> &input : program->inputs) kernel.may_wait = kernel.may_wait || input->may_wait;
  kernel.entry_point = linked(kernel.entry_point, imported_traits(program->inputs));
  kernel.built = opened->make_kernel(program->built, kernel.entry_point.name.begin(), obstacle.why);
  if (kernel.built) kernel.needs = opened->needs_of(kernel.built);
  for (const Ref<Spirv> &input : program->inputs) {
    const EntryPoint *own = input->find_entry_point(kernel.entry_point.name.begin());
    if (own) kernel.needs.local_memory -= std::min(kernel.needs.local_memory, local_memory_of_checks(*input, *own));
  }
  return kernel.built ? obstacle : Obstacle{"failed-build", obstacle.why};
}

Obstacle build_flat(Kernel &kernel) {
  if (kernel.built_flat) return {};
  const Ref<Program> program = static_cast<Module &>(*kernel.parent).program;
  // The copy would have variables of its own.
  if (!program->flat && !kernel.entry_point.uses_variables) program->flat = flat_copy_of(*program);
  if (!program->flat || kernel.entry_point.uses_variables) {
    return {"subgroup-rows",
            {"its subgroups span rows of its group, or it broadcasts in subgroups of 32. The mock cannot do that for a "
             "kernel that uses a global variable or passes on the address of an id"}};
  }
  Obstacle obstacle = build(*program->flat);
  if (obstacle.word || kernel.built_flat) return obstacle;
  kernel.built_flat = opened->make_kernel(program->flat->built, kernel.entry_point.name.begin(), obstacle.why);
  return kernel.built_flat ? obstacle : Obstacle{"failed-build", obstacle.why};
}

Result judge_again(Call &call) {
  if (dead.load()) {
    call.record.verdict = "died-during";
    return ZE_RESULT_ERROR_UNINITIALIZED;
  }
  const bool good = call.for_each_handle(
      [&](Word handle, const Argument &argument) { return judge(handle, argument.type, call.record) != nullptr; });
  return good ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

Result skip_or_refuse(Call &call, const Kernel &kernel, const Obstacle &obstacle) {
  const char *name = kernel.entry_point.name.size() ? kernel.entry_point.name.begin() : "mock_kernel";
  if (!skips.load()) {
    say_once(obstacle.word, "the kernel %.200s cannot run: %s. If its results do not matter, use --kernels skip", name,
             obstacle.why.text);
    return call.unsupported(obstacle.word);
  }
  say_once(obstacle.word, "kernels are skipped, so their results are wrong. The first was %.200s: %s", name,
           obstacle.why.text);
  if (!call.record.is_ok()) publish(call.record);  // what a lenient mock let pass keeps its line
  call.record.verdict = "kernel-skipped";
  call.record.detail = obstacle.word;
  return ZE_RESULT_SUCCESS;
}

const compute::Runtime &runtime() { return *opened; }

}  // namespace l0guard::mock
