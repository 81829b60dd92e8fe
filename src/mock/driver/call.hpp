// A call as a behaviour sees it. By then the driver is alive, its lock is held, each handle among the arguments is
// good, and no pointer that must be there is null.
#pragma once

#include <initializer_list>

#include "mock/driver/objects.hpp"

namespace l0guard::mock {

struct Call : Arguments {
  // The object of a handle, or null for an optional one that was left out.
  template <class T = Object>
  T *object(size_t index) const {
    return static_cast<T *>(find((*this)[index]));
  }
  Device &device(size_t index = 0) const { return *object(index)->device; }
  View view(size_t index) const { return View((*this)[index]); }

  // Writes through a pointer, unless it is null.
  template <class T>
  Result give(size_t index, T value) const {
    if ((*this)[index]) std::memcpy(as<void>((*this)[index]), static_cast<const void *>(&value), sizeof value);
    return ZE_RESULT_SUCCESS;
  }
  Result give_handle(size_t index, const Object *object) const { return give(index, object ? object->handle : 0); }

  // For a count at `index` and an array after it: calls `fill(n, address)` for as many items as there is room for.
  template <class Fill>
  Result give_list(size_t index, size_t total, size_t item_size, Fill fill) const {
    uint32_t &count = *as<uint32_t>((*this)[index]);
    const Word items = count ? (*this)[index + 1] : 0;
    if (count == 0 || count > total) count = static_cast<uint32_t>(total);
    for (uint32_t n = 0; items && n < count; ++n) fill(n, View(items + n * item_size));
    return ZE_RESULT_SUCCESS;
  }
  Result give_handles(size_t index, const Vector<Object *> &objects) const;

  // The same for a size_t at `index` and bytes after it.
  Result give_bytes(size_t index, const void *bytes, size_t size) const;
  Result give_text(size_t index, const char *text) const;

  // Enrols the object, writes its handle to the argument `index`, and records that this call made it.
  template <class T>
  T &create(T &object, l0guard_kind_t kind, Object *parent, size_t index) {
    enrol(object, kind, parent);
    give_handle(index, &object);
    record.effect = "create";
    record.kind = kind_name(object);
    record.handle = object.handle;
    return object;
  }
  template <class T = Object>
  T &create(l0guard_kind_t kind, Object *parent, size_t index) {
    return create(*static_cast<T *>(make_object(type_of(kind))), kind, parent, index);
  }

  Result refuse(const char *verdict) {
    record.verdict = verdict;
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  }
  // A gap in the mock: the whole function, or the feature that `detail` names in one word that outlives the call.
  Result unsupported(const char *detail = nullptr) {
    record.detail = detail;
    record.verdict = "unsupported";
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  }
  // For the few functions that return something other than a result.
  Result answer(Word value) {
    returned = value;
    return ZE_RESULT_SUCCESS;
  }

  static Type type_of(l0guard_kind_t kind);

  Record record = {};
  Word returned = 0;
};

template <size_t kSize>
void put_text(char (&field)[kSize], const char *text) {
  std::snprintf(field, kSize, "%s", text);
}

using Behaviour = Result (*)(Call &call);

struct Registration {
  Registration(std::initializer_list<Id> functions, Behaviour behaviour);
};

// Null if the function has none.
Behaviour behaviour_of(Id function);

}  // namespace l0guard::mock

// BEHAVIOUR(k_zeOne, k_zeOther) { ... }  defines what those functions do with `call`.
#define BEHAVIOUR(...) BEHAVIOUR_AT(__LINE__, __VA_ARGS__)
#define BEHAVIOUR_AT(line, ...) BEHAVIOUR_NAMED(line, __VA_ARGS__)
#define BEHAVIOUR_NAMED(line, ...)                                                \
  static Result behaviour_##line(Call &);                                         \
  static const Registration registration_##line({__VA_ARGS__}, behaviour_##line); \
  static Result behaviour_##line([[maybe_unused]] Call &call)
