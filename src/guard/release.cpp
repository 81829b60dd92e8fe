#include "guard/release.hpp"

#include "guard/destroy.hpp"
#include "guard/drain.hpp"

using namespace l0guard;
using namespace l0guard::core;

namespace {

constexpr l0guard_outcome_t kDone = {L0GUARD_OK, kZeSuccess};
constexpr l0guard_outcome_t kNothingToDo = {L0GUARD_NOTHING_TO_DO, kZeSuccess};
constexpr l0guard_outcome_t kDeferred = {L0GUARD_DEFERRED, kZeSuccess};

void disable(Guard &guard, l0guard_kind_t tracer, const void *handle) {
  // The result does not matter: a tracer that is already off may refuse, and the destroy is what counts.
  if (const platform::Function function = guard.loader.functions[switch_of(tracer)]) {
    invoke(function, Shape::kSWITCH, handle, {});
  }
}

uint32_t call_release(Guard &guard, const Node &node) {
  if (kKinds[node.kind].role == Role::kTRACER) disable(guard, node.kind, node.handle);
  if (node.release) return node.release(node.handle, node.user);
  const FreeDescriptor descriptor = {FreeDescriptor::kType, nullptr, static_cast<uint32_t>(node.value)};
  return invoke(guard.loader.functions[node.kind], kKinds[node.kind].shape, node.handle,
                {node.context, &descriptor, node.value});
}

// Destroys a copy of a busy node, and counts it. The lock is not held.
l0guard_outcome_t destroy(Guard &guard, const Node &node) {
  const Visit visit(guard);
  if (!visit)
    return skip(guard, node.kind, visit.status() == L0GUARD_CLOSED ? guard.leftover_reason() : visit.refusal());
  const uint32_t result = call_release(guard, node);
  if (node.release && result == L0GUARD_RELEASE_DECLINED) return skip(guard, node.kind, L0GUARD_REASON_DECLINED);
  return count_result(guard, visit.slot(), node.kind, result);
}

// A child that still exists keeps its parent.
void keep(Table &table, uint32_t parent, l0guard_reason_t child_reason) {
  if (parent == Table::kRoot || table[parent].skip) return;
  const bool at_exit = child_reason == L0GUARD_REASON_LEFT_TO_OS;
  table[parent].skip = at_exit ? L0GUARD_REASON_LEFT_TO_OS : L0GUARD_REASON_KEPT;
}

// Ends a node without children, and sets `index` to its parent. Drops the lock for a destroy; if it cannot be
// had again, the table is left as it is.
l0guard_outcome_t end_leaf(Guard &guard, Lock &lock, uint32_t &index) {
  Table &table = guard.table;
  const uint32_t leaf = index;
  const Node node = table[leaf];
  table.make_busy(leaf);
  l0guard_outcome_t outcome = kDone;
  if (!node.borrowed && node.skip) {
    outcome = skip(guard, node.kind, node.skip);
  } else if (!node.borrowed) {
    lock.release();
    outcome = destroy(guard, node);
    if (!lock.acquire()) return outcome;
  }
  // Only now, so that a handle whose call never returns is still counted.
  if (!node.borrowed) add_alone(guard.counts.owned[node.kind], -1);
  index = table[leaf].parent;
  if (outcome.status != L0GUARD_OK || node.skip) keep(table, index, node.skip);
  table.remove(leaf);
  return outcome;
}

// Ends a released node if it has no children, and then each ancestor that was waiting only for it.
l0guard_outcome_t end_upwards(Guard &guard, Lock &lock, uint32_t index) {
  l0guard_outcome_t outcome = kDeferred;
  while (lock && index != Table::kRoot && guard.table[index].state == Node::State::kReleased &&
         guard.table[index].child == Table::kRoot) {
    const l0guard_outcome_t next = end_leaf(guard, lock, index);
    if (outcome.status == L0GUARD_DEFERRED || (outcome.status == L0GUARD_OK && next.status == L0GUARD_FAILED)) {
      outcome = next;
    }
  }
  return outcome;
}

Node *held_node(const Lock &lock, l0guard_owned_t owned) {
  Node *node = lock ? owned.guard->table.at(owned.index, owned.generation) : nullptr;
  return node && node->state == Node::State::kHeld ? node : nullptr;
}

l0guard_reason_t reason_to_skip(const Node &node, const Sweep &how) {
  if (how.skip) return how.skip;
  if (node.skip) return node.skip;
  // Late destructors may still read memory, and destroying a tracer waits for every traced call.
  const Role role = kKinds[node.kind].role;
  const bool left = (role == Role::kMEMORY && how.leave_memory) || (role == Role::kTRACER && how.leave_tracers);
  return left && !node.borrowed ? L0GUARD_REASON_LEFT_TO_OS : L0GUARD_REASON_NONE;
}

// Marks a borrowed node as released, so that it gets no more children.
l0guard_status_t end_borrow(l0guard_owned_t borrowed) {
  if (!borrowed.guard) return L0GUARD_NOTHING_TO_DO;
  const Lock lock(*borrowed.guard);
  Node *node = lock ? borrowed.guard->table.at(borrowed.index, borrowed.generation) : nullptr;
  if (!node) return L0GUARD_NOTHING_TO_DO;
  if (!node->borrowed) return L0GUARD_NOT_BORROWED;
  node->state = Node::State::kReleased;
  return L0GUARD_OK;
}

}  // namespace

namespace l0guard::core {

l0guard_outcome_t sweep(Guard &guard, uint32_t top, uint32_t generation, const Sweep &how) {
  Table &table = guard.table;
  l0guard_outcome_t outcome = kDone;
  Deadline deadline(how.wait_ms);
  Lock lock(guard);
  // The cursor goes down to a leaf and one step back up, so the walk is linear and needs no stack.
  uint32_t cursor = top;
  while (lock && !guard.gate.is_sealed() && (top == Table::kRoot ? table.size() > 0 : !!table.at(top, generation))) {
    while (table[cursor].child != Table::kRoot) cursor = table[cursor].child;
    Node &node = table[cursor];
    if (cursor == top) {
      if (top != Table::kRoot) end_leaf(guard, lock, cursor);
      break;
    }
    if (node.state != Node::State::kBusy) {
      node.skip = static_cast<uint8_t>(reason_to_skip(node, how));
      const l0guard_outcome_t next = end_leaf(guard, lock, cursor);
      if (next.status == L0GUARD_FAILED && outcome.status != L0GUARD_FAILED) outcome = next;
      // Another sweep took the leaf from its parent meanwhile.
      if (cursor == Table::kRoot) cursor = top;
      continue;
    }
    if (deadline.has_passed()) {
      // Its call has not returned, and may be further up this very stack. Go on without it.
      keep(table, node.parent, L0GUARD_REASON_NONE);
      table.orphan(cursor);
      if (how.wait_ms && outcome.status == L0GUARD_OK) outcome.status = L0GUARD_TIMEOUT;
    } else {
      lock.release();
      deadline.pause();
      lock.acquire();
    }
    cursor = top;
  }
  return outcome;
}

void disable_tracers(Guard &guard) {
  if (!guard.counts.owned[L0GUARD_KIND_TRACER].load() && !guard.counts.owned[L0GUARD_KIND_TRACER_EXP].load()) return;
  Lock lock(guard);
  for (uint32_t index = 1; lock && index < guard.table.size(); ++index) {
    const Node &found = guard.table[index];
    const bool exists = found.state == Node::State::kHeld || found.state == Node::State::kReleased;
    if (!exists || found.borrowed || kKinds[found.kind].role != Role::kTRACER) continue;
    const Node tracer = found;
    lock.release();
    if (const Visit visit(guard); visit) disable(guard, tracer.kind, tracer.handle);
    lock.acquire();
  }
}

bool owns_code_of(Guard &guard, l0guard_exit_handler_t module) {
  const Lock lock(guard);
  for (uint32_t index = 1; lock && index < guard.table.size(); ++index) {
    if (guard.table[index].state != Node::State::kFree && guard.table[index].module == module) return true;
  }
  return false;
}

}  // namespace l0guard::core

void *l0guard_get(l0guard_owned_t owned) {
  if (!owned.guard) return nullptr;
  const Lock lock(*owned.guard);
  const Node *node = held_node(lock, owned);
  return node && !owned.guard->gate.is_sealed() ? node->handle : nullptr;
}

l0guard_outcome_t l0guard_release(l0guard_owned_t owned) {
  if (!owned.guard) return kNothingToDo;
  Guard &guard = *owned.guard;
  const Visit visit(guard);
  Lock lock(guard);
  if (!lock) return {L0GUARD_SKIPPED, kZeSuccess};
  Node *node = held_node(lock, owned);
  if (!node) return kNothingToDo;
  node->state = Node::State::kReleased;
  if (visit) return end_upwards(guard, lock, owned.index);
  // The drain will come to it, unless the gate is sealed: then it is counted already.
  return guard.gate.is_sealed() ? skip_outcome(node->kind) : kDeferred;
}

l0guard_status_t l0guard_abandon(l0guard_owned_t owned) {
  if (!owned.guard) return L0GUARD_NOTHING_TO_DO;
  // No driver call follows, so this needs no entry, and works while another thread's drain waits.
  Lock lock(*owned.guard);
  Node *node = held_node(lock, owned);
  if (!node) return L0GUARD_NOTHING_TO_DO;
  node->state = Node::State::kReleased;
  node->skip = L0GUARD_REASON_ABANDONED;
  if (!owned.guard->gate.is_sealed()) end_upwards(*owned.guard, lock, owned.index);
  return L0GUARD_OK;
}

l0guard_outcome_t l0guard_destroy_under(l0guard_owned_t borrowed) {
  if (const l0guard_status_t status = end_borrow(borrowed)) {
    return status == L0GUARD_NOTHING_TO_DO ? kNothingToDo : refusal_outcome(status);
  }
  Guard &guard = *borrowed.guard;
  if (const Visit visit(guard); visit) {
    return sweep(guard, borrowed.index, borrowed.generation, {L0GUARD_REASON_NONE, false, false, guard.timeout_ms});
  }
  // The parent goes when this returns, so let a drain on another thread finish with its children first.
  await_drain(guard);
  l0guard_skip_under(borrowed);
  return {L0GUARD_SKIPPED, kZeSuccess};
}

l0guard_status_t l0guard_skip_under(l0guard_owned_t borrowed) {
  const l0guard_status_t status = end_borrow(borrowed);
  if (status == L0GUARD_OK) {
    sweep(*borrowed.guard, borrowed.index, borrowed.generation, {L0GUARD_REASON_PARENT_GONE, false, false, 0});
  }
  return status;
}
