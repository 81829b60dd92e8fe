#include "check/library_hooks.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

#include "check/exit_progress.hpp"
#include "check/provoke_python.hpp"

namespace l0guard::check {
namespace {

using Word = uintptr_t;

// Each takes one argument or none. With the last, a thread gives the GIL up.
constexpr const char *kOfPython[] = {"PyGILState_Ensure", "PyEval_AcquireThread", "PyEval_SaveThread"};
// The beginnings of the names of those that wait for other ranks. Their arguments are all integers or pointers.
constexpr const char *kOfMpi[] = {"Finalize", "Barrier",   "Bcast",     "Gather",     "Scatter",    "Allgather",
                                  "Alltoall", "Reduce",    "Allreduce", "Scan",       "Exscan",     "Send",
                                  "Ssend",    "Recv",      "Mrecv",     "Probe",      "Mprobe",     "Wait",
                                  "Win_free", "Win_fence", "File_open", "File_close", "File_write", "Comm_disconnect"};

// A profiler defines MPI's functions again, and a process may have two interpreters.
constexpr size_t kForPython = 12, kCount = 512;

struct Hooked {
  const char *name;
  std::atomic<Word> target;
} hooked[kCount];

// clang-format off
#define PARAMETERS Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, Word m
#define VALUES a, b, c, d, e, f, g, h, i, j, k, l, m
// clang-format on

// The index comes as a double, so that a stand-in need not move the other arguments.
[[gnu::noinline]] Word call_mpi(PARAMETERS, double index) {
  const bool counts = has_exit_begun();
  if (counts) show_wait_for_ranks(1);
  const Word result = reinterpret_cast<Word (*)(PARAMETERS)>(hooked[static_cast<size_t>(index)].target.load())(VALUES);
  if (counts) show_wait_for_ranks(-1);
  return result;
}

template <size_t kIndex>
Word for_mpi(PARAMETERS) {
  return call_mpi(VALUES, kIndex);
}

template <size_t kIndex>
Word for_python(Word argument) {
  const Word target = hooked[kIndex].target.load();
  if constexpr (kIndex % std::size(kOfPython) == std::size(kOfPython) - 1) {
    const Word state = reinterpret_cast<Word (*)()>(target)();
    after_giving_gil_up(reinterpret_cast<Word>(__builtin_return_address(0)), target);
    return state;
  } else {
    before_asking_for_gil();
    return reinterpret_cast<Word (*)(Word)>(target)(argument);
  }
}

template <size_t... kPython, size_t... kMpi>
Word stand_in_at(size_t index, std::index_sequence<kPython...>, std::index_sequence<kMpi...>) {
  static constexpr Word (*kOfInterpreter[])(Word) = {for_python<kPython>...};
  static constexpr Word (*kOfRanks[])(PARAMETERS) = {for_mpi<kForPython + kMpi>...};
  return index < kForPython ? reinterpret_cast<Word>(kOfInterpreter[index])
                            : reinterpret_cast<Word>(kOfRanks[index - kForPython]);
}

Word stand_in_at(size_t index) {
  return stand_in_at(index, std::make_index_sequence<kForPython>(), std::make_index_sequence<kCount - kForPython>());
}

// `address` itself if no stand-in is left.
Word take_stand_in(size_t first, size_t end, size_t stride, const char *name, Word address) {
  for (size_t index = first; index < end; index += stride) {
    if (hooked[index].target.load() && hooked[index].target.load() != address) continue;
    hooked[index].name = name;
    hooked[index].target.store(address);
    return stand_in_at(index);
  }
  return address;
}

bool waits_for_ranks(const char *name) {
  name += *name == 'P';
  const auto begins = [=](const char *stem) { return std::strncmp(name + 4, stem, std::strlen(stem)) == 0; };
  return std::strncmp(name, "MPI_", 4) == 0 && std::any_of(std::begin(kOfMpi), std::end(kOfMpi), begins);
}

Word instead_of(const char *name, Word address) {
  for (size_t index = 0; index < std::size(kOfPython); ++index) {
    if (std::strcmp(name, kOfPython[index]) == 0)
      return take_stand_in(index, kForPython, std::size(kOfPython), name, address);
  }
  return waits_for_ranks(name) ? take_stand_in(kForPython, kCount, 1, name, address) : address;
}

}  // namespace

void hook_library(const Module &module) {
  if (module.symbol("MPI_Finalize") || (header().provoke_ms && module.symbol(kOfPython[0])))
    module.hook_exports(instead_of);
}

Original library_function_at(uintptr_t address) {
  for (size_t index = 0; index < kCount; ++index) {
    if (stand_in_at(index) == address) return {hooked[index].name, hooked[index].target.load()};
  }
  return {};
}

}  // namespace l0guard::check
