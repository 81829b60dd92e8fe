// Giving handles to a guard.
#include "guard/destroy.hpp"
#include "guard/drain.hpp"
#include "guard/finalisers.hpp"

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

// Memory may have been owned before its context was.
void gather_strays(Table &table, uint32_t context) {
  uint32_t top = context;
  while (table[top].parent != Table::kRoot) top = table[top].parent;
  for (uint32_t index = table[Table::kRoot].child; index != Table::kRoot;) {
    const uint32_t older = table[index].older;
    if (index != top && table[index].context == table[context].handle) table.move(index, context);
    index = older;
  }
}

// The handle lives on, so a drain that is under way must not destroy its parent.
l0guard_status_t skip_late(Guard &guard, Node late, const l0guard_owned_t &parent) {
  if (const Lock lock(guard); lock && find_parent(guard, parent, late) == L0GUARD_OK && late.parent != Table::kRoot) {
    if (!guard.table[late.parent].skip) guard.table[late.parent].skip = L0GUARD_REASON_KEPT;
  }
  return skip(guard, late.kind, guard.reason.load()).status;
}

// OK, CLOSED, or what is wrong.
l0guard_status_t insert(Guard &guard, Node wanted, const l0guard_owned_t &parent, l0guard_owned_t *ticket) {
  const Visit visit(guard);
  if (!visit) return visit.status();
  const Lock lock(guard);
  if (!lock) return L0GUARD_CLOSED;
  if (const l0guard_status_t status = find_parent(guard, parent, wanted)) return status;
  const bool calls_loader = !wanted.borrowed && !wanted.release;
  if (calls_loader && !guard.loader.functions[wanted.kind]) return L0GUARD_UNSUPPORTED;
  if (calls_loader && kKinds[wanted.kind].needs_context() && !wanted.context) return L0GUARD_NO_CONTEXT;
  if (guard.table.find(wanted.handle) != Table::kRoot) return L0GUARD_ALREADY_OWNED;
  const uint32_t index = guard.table.add(wanted);
  if (index == Table::kRoot) return L0GUARD_NO_MEMORY;
  if (!wanted.borrowed) add_alone(guard.counts.owned[wanted.kind], 1);
  if (wanted.context && wanted.parent == Table::kRoot) guard.has_strays = true;
  if (wanted.kind == L0GUARD_KIND_CONTEXT && guard.has_strays) gather_strays(guard.table, index);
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
  if (const l0guard_status_t problem = describe(guard, kind, handle, node)) return problem;
  if (const l0guard_status_t problem = apply(options, node)) return problem;
  if (options.parent.guard && options.parent.guard != guard) return L0GUARD_FOREIGN_PARENT;

  // A release function, or a tracer's callbacks, must not outlive the module that they are in.
  l0guard_status_t status = L0GUARD_OK;
  if (module && (node.release || kKinds[kind].role == Role::kTRACER)) {
    status = anchor(*guard, *module);
    node.module = module->handler;
  }
  if (status == L0GUARD_OK) status = insert(*guard, node, options.parent, owned);
  if (status == L0GUARD_CLOSED) {
    if (owned) *owned = {};
    return skip_late(*guard, node, options.parent);
  }
  if (status != L0GUARD_OK) return status;
  // Creating the first of a kind may have built static objects in the driver. On Windows those outlive
  // every exit handler, and registering one during exit would block this thread, perhaps in a section.
  if constexpr (platform::kLibrariesShareExitList) {
    if (!guard->armed_for[kind].load(kRelaxed)) guard->armed_for[kind].store(arm_exit(*guard), kRelaxed);
  }
  return L0GUARD_OK;
}

l0guard_status_t l0guard_borrow(l0guard_t *guard, l0guard_kind_t kind, const void *handle, l0guard_owned_t *borrowed) {
  if (!borrowed) return L0GUARD_INVALID_ARGUMENT;
  Node node = {};
  node.borrowed = true;
  if (const l0guard_status_t problem = describe(guard, kind, handle, node)) return problem;
  const l0guard_status_t status = insert(*guard, node, {}, borrowed);
  if (status == L0GUARD_CLOSED) *borrowed = {};
  return status;
}
