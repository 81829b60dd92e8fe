// Client gates, sections of gates and guards, and native entry points that ask a gate first.
#include <utility>

#include "python/bindings.hpp"
#include "python/gil.hpp"

namespace l0guard::python {
namespace {

struct Gate {
  Gate() { check(l0guard_gate_create(&gate), "Gate"); }
  l0guard_gate_t *gate = nullptr;
};

// Native, so that no KeyboardInterrupt can come between entering and the `with` block.
struct Section {
  bool enter() {
    const l0guard_status_t status = gate ? l0guard_gate_try_enter(gate) : l0guard_try_enter(guard);
    if (status != L0GUARD_CLOSED) check(status, "enter");
    return status == L0GUARD_OK;
  }
  void leave() { check(gate ? l0guard_gate_leave(gate) : l0guard_leave(guard), "leave"); }

  l0guard_t *guard;
  l0guard_gate_t *gate;
  bool in_use = false;
  bool inside = false;
};

// A ctypes callback takes the GIL before any Python code runs, which is fatal after finalisation. An
// entry point stands in front of one. It passes on eight words whatever the prototype: a caller with
// fewer leaves junk in the rest, which the callback never reads.
using Word = uintptr_t;
using Callback = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word);

constexpr size_t kMaxEntryPoints = 1024;

// Written under the GIL, before its address is given out. Never reused: a provider may call at any time.
struct EntryPoint {
  l0guard_gate_t *gate;
  Callback callback;
  Word refused;
};

EntryPoint entry_points[kMaxEntryPoints];
size_t entry_point_count;

L0GUARD_NOINLINE Word pass(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, size_t index) {
  const EntryPoint &entry = entry_points[index];
  if (!may_take_gil() || !l0guard_gate_enter(entry.gate)) return entry.refused;
  Word result = 0;
  or_park([&] { result = entry.callback(a, b, c, d, e, f, g, h); });
  l0guard_gate_leave(entry.gate);
  return result;
}

template <size_t kIndex>
Word entry_point(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) {
  return pass(a, b, c, d, e, f, g, h, kIndex);
}

template <size_t... kIndex>
Callback entry_point_at(size_t index, std::index_sequence<kIndex...>) {
  static constexpr Callback kAll[] = {entry_point<kIndex>...};
  return kAll[index];
}

Word add_entry_point(const Gate &self, Word callback, Word refused) {
  if (entry_point_count == kMaxEntryPoints) {
    throw std::overflow_error("a process can wrap 1024 functions for native callers; reuse a wrapped one");
  }
  entry_points[entry_point_count] = {self.gate, reinterpret_cast<Callback>(callback), refused};
  return reinterpret_cast<Word>(entry_point_at(entry_point_count++, std::make_index_sequence<kMaxEntryPoints>()));
}

}  // namespace

void bind_gate(nb::module_ &module) {
  nb::class_<Gate>(module, "Gate")
      .def(nb::init<>())
      .def_prop_ro("address", [](const Gate &self) { return reinterpret_cast<Word>(self.gate); })
      .def_prop_ro("alive", [](const Gate &self) { return l0guard_gate_alive(self.gate) != 0; })
      .def("add_entry_point", add_entry_point)
      .def("close", [](const Gate &self, uint32_t timeout_ms) {
        check(without_gil([&] { return l0guard_gate_close(self.gate, timeout_ms); }), "close");
      });
  nb::class_<Section>(module, "Section",
                      "Gives True in a `with` statement if the block is inside. Stays on its thread.")
      .def("__init__", [](Section *self, const Guard &guard) { new (self) Section{guard.guard, nullptr}; })
      .def("__init__", [](Section *self, const Gate &gate) { new (self) Section{nullptr, gate.gate}; })
      .def("enter", &Section::enter)
      .def("leave", &Section::leave)
      .def("__enter__",
           [](Section &self) {
             if (self.in_use) throw std::runtime_error("this section is in use; call section() for another");
             self.inside = self.enter();
             self.in_use = true;
             return self.inside;
           })
      .def("__exit__", [](Section &self, const nb::args &) {
        self.in_use = false;
        if (std::exchange(self.inside, false)) self.leave();
      });
}

}  // namespace l0guard::python
