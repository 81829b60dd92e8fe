#include "mock/driver/call.hpp"

#include "ze/releases.hpp"

namespace l0guard::mock {
namespace {

Behaviour behaviours[kFunctionCount];

}  // namespace

Registration::Registration(std::initializer_list<Id> functions, Behaviour behaviour) {
  for (const Id function : functions) behaviours[function] = behaviour;
}

Behaviour behaviour_of(Id function) { return behaviours[function]; }

Type Call::type_of(l0guard_kind_t kind) { return kReleases[kind].type(); }

Result Call::give_handles(size_t index, const Vector<Object *> &objects) const {
  return give_list(index, objects.size(), sizeof(Word),
                   [&](uint32_t n, View item) { *as<Word>(item.address()) = objects[n]->handle; });
}

Result Call::give_bytes(size_t index, const void *bytes, size_t size) const {
  size_t &room = *as<size_t>((*this)[index]);
  void *buffer = room ? as<void>((*this)[index + 1]) : nullptr;
  if (!buffer || room > size) room = size;
  if (buffer && room) std::memcpy(buffer, bytes, room);
  return ZE_RESULT_SUCCESS;
}

Result Call::give_text(size_t index, const char *text) const {
  const size_t room = *as<size_t>((*this)[index]);
  char *buffer = as<char>((*this)[index + 1]);
  if (buffer && room) std::snprintf(buffer, room, "%s", text);
  return give(index, std::strlen(text) + 1);
}

}  // namespace l0guard::mock
