// Giving handles to a guard.
#include "core/destroy.hpp"
#include "core/drain.hpp"
#include "core/finalisers.hpp"

using namespace l0guard;
using namespace l0guard::core;

namespace {

// Fills in what was left out: the context from a parent that is one, or the parent from the context.
l0guard_status_t find_parent(Guard &guard, const l0guard_owned_t &ticket, Node &node) {
  Table &table = guard.table;
  if (!ticket.guard) {
    node.parent = node.context ? table.find(node.context) : Table::kRoot;
    return L0GUARD_OK;
  }
  const Node *parent = table.at(ticket.index, ticket.generation);
  if (!parent || parent->state != Node::State::kHeld) return L0GUARD_PARENT_CLOSED;
  node.parent = ticket.index;
  if (!node.context && parent->kind == L0GUARD_KIND_CONTEXT) node.context = parent->handle;
  return L0GUARD_OK;
}

// This thread is inside the guard.
l0guard_status_t insert(Guard &guard, Node wanted, const l0guard_owned_t &parent, l0guard_owned_t *ticket) {
  const Lock lock(guard);
  if (!lock) return L0GUARD_CLOSED;
  if (const l0guard_status_t status = find_parent(guard, parent, wanted)) return status;
  const bool calls_loader = !wanted.borrowed && !wanted.release;
  if (calls_loader && kKinds[wanted.kind].needs_context() && !wanted.context) return L0GUARD_NO_CONTEXT;
  if (guard.table.find(wanted.handle) != Table::kRoot) return L0GUARD_ALREADY_OWNED;
  const uint32_t index = guard.table.add(wanted);
  if (index == Table::kRoot) return L0GUARD_NO_MEMORY;
  if (!wanted.borrowed) add_alone(guard.counts.owned[wanted.kind], 1);
  if (ticket) *ticket = {&guard, index, guard.table[index].generation};
  return L0GUARD_OK;
}

l0guard_status_t describe(const Guard *guard, l0guard_kind_t kind, const void *handle, Node &node) {
  if (!guard) return L0GUARD_INVALID_ARGUMENT;
  if (!is_kind(kind)) return L0GUARD_UNKNOWN_KIND;
  if (kKinds[kind].role == Role::kACTION) return L0GUARD_NOT_OWNABLE;
  if (!handle) return L0GUARD_NULL_HANDLE;
  node.kind = static_cast<uint8_t>(kind);
  node.handle = const_cast<void *>(handle);
  return L0GUARD_OK;
}

l0guard_status_t apply(const l0guard_own_options_t &options, Node &node) {
  node.context = options.arguments.context;
  node.value = options.arguments.value;
  node.release = options.release;
  node.user = options.user;
  if (node.release) return L0GUARD_OK;
  if (node.kind == L0GUARD_KIND_CUSTOM) return L0GUARD_INVALID_ARGUMENT;
  if (kKinds[node.kind].shape == Shape::kDESCRIPTOR) {
    // It is used long after this call, so it is copied; a chain of unknown structs cannot be.
    const auto *descriptor = static_cast<const FreeDescriptor *>(options.arguments.descriptor);
    if (!descriptor || descriptor->next) return L0GUARD_INVALID_ARGUMENT;
    node.value = descriptor->policy;
  }
  return L0GUARD_OK;
}

}  // namespace

l0guard_status_t l0guard_add_owned(l0guard_t *guard, l0guard_kind_t kind, const void *handle,
                                   const l0guard_own_options_t *given, const l0guard_module_t *module,
                                   l0guard_owned_t *owned) {
  if (given && !is_whole(given)) return L0GUARD_INVALID_ARGUMENT;
  const l0guard_own_options_t options = given ? *given : l0guard_own_options_t{};
  Node node = {};
  if (const l0guard_status_t status = describe(guard, kind, handle, node)) return status;
  if (const l0guard_status_t status = apply(options, node)) return status;
  if (options.parent.guard && options.parent.guard != guard) return L0GUARD_FOREIGN_PARENT;

  const Visit visit(*guard);
  if (visit.status() == L0GUARD_CLOSED) {
    if (owned) *owned = {};
    return skip(*guard, kind, visit.refusal()).status;
  }
  if (!visit) return visit.status();
  if (!node.release && !guard->loader.functions[kind]) return L0GUARD_UNSUPPORTED;

  // A release function, or a tracer's callbacks, must not outlive the module that they are in.
  if (module && (node.release || kKinds[kind].role == Role::kTRACER)) {
    if (const l0guard_status_t status = anchor(*guard, *module)) return status;
    node.module = module->handler;
  }
  if (const l0guard_status_t status = insert(*guard, node, options.parent, owned)) return status;
  // Creating the first of a kind may have built static objects in the driver.
  if (!guard->armed_for[kind].load(kRelaxed)) guard->armed_for[kind].store(arm_exit(*guard), kRelaxed);
  return L0GUARD_OK;
}

l0guard_status_t l0guard_borrow(l0guard_t *guard, l0guard_kind_t kind, const void *handle, l0guard_owned_t *borrowed) {
  if (!borrowed) return L0GUARD_INVALID_ARGUMENT;
  Node node = {};
  node.borrowed = true;
  if (const l0guard_status_t status = describe(guard, kind, handle, node)) return status;
  const Visit visit(*guard);
  if (visit.status() == L0GUARD_CLOSED) *borrowed = {};
  return visit ? insert(*guard, node, {}, borrowed) : visit.status();
}
