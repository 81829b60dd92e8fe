// What the mock reads of SPIR-V: its kernels and their parameters, its symbols, and its specialisation constants.
#pragma once

#include "mock/compute/compute.hpp"
#include "mock/driver/containers.hpp"
#include "mock/driver/followed_pointers.hpp"

namespace l0guard::mock {

// With its null.
Vector<char> text_of(const char *bytes, size_t most = SIZE_MAX);

// Whether it is what a GPU's compiler makes: an ELF file, or an archive of them.
bool is_native_binary(const void *bytes, size_t size);

// With wider subgroups, the CPU runtime gives half of the items a wrong value from a broadcast to their group.
constexpr uint32_t kWidestBroadcast = 16;

struct EntryPoint {
  struct Parameter {
    compute::Passing passing;
    uint32_t size;  // 0 if it is not known
    bool is_number = false;
  };

  bool leaves_size_open() const { return sees_subgroups && !required_subgroup_size; }

  Vector<char> name;
  Vector<Parameter> parameters;
  uint32_t required_group_size[3] = {};
  uint32_t hinted_group_size[3] = {};
  uint32_t required_subgroup_size = 0;
  bool is_described = false;  // if not, its module is not SPIR-V, and only its name is known
  bool is_empty = true;       // it only returns
  // These three take in all that it calls in its own module. `linked` adds what it calls in others.
  bool sees_subgroups = false;  // what it computes may depend on their size or their shape
  bool broadcasts = false;      // to a whole group
  bool uses_variables = false;  // of the module, which may be written
  uint32_t id = 0;
  bool calls_imports = false;
  Vector<FollowedPointer> followed = {};
};

struct Symbol {
  enum Sort : uint8_t { kImport, kVariable, kFunction };

  Vector<char> name;
  Sort sort;
  uint32_t id;
  uint32_t traits = 0;  // of a function: what its callers inherit
};

class Spirv : public Allocated {
 public:
  // Each module that the bytes have, end to end. For a GPU's binary, those that it was compiled from, if it
  // carries them. None otherwise.
  static Vector<Ref<Spirv>> read(const void *bytes, size_t size);

  // Null if there is none.
  const EntryPoint *find_entry_point(const char *name) const;

  // Makes `value` the constant's default, if it has one with this id.
  void specialise(uint32_t id, const void *value);
  // Lets the addresses of the functions that it exports be taken. Nothing can be specialised afterwards.
  void expose_functions();

  uint32_t references = 0;
  Vector<uint32_t> words;
  Vector<EntryPoint> entry_points;
  Vector<Symbol> symbols;  // without the imports that a compiler provides
  bool has_variables = false;
  bool is_cut_short = false;
  // It fixes the size of its subgroups and uses local memory, yet has no barrier. Code for GPUs gets away with that.
  bool needs_lockstep = false;
  bool may_wait = false;  // for the host or another kernel: it has an atomic, a volatile load or an indirect call

 private:
  friend class SpirvReader;

  struct Constant {
    uint32_t id;
    size_t at;  // its instruction, in `words`
    uint32_t size;
  };

  Vector<Constant> constants_;
};

// Those of all the functions that one of these inputs takes from another.
uint32_t imported_traits(const Vector<Ref<Spirv>> &inputs);
// The kernel as it is in a program whose imports have these traits.
EntryPoint linked(EntryPoint kernel, uint32_t imported);

}  // namespace l0guard::mock
