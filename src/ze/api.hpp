// The table of Level Zero's functions as data. The test kit and the tools use it; libl0guard does not.
#pragma once

#include <type_traits>

#include "ze/functions.hpp"
#include "ze/view.hpp"

namespace l0guard::ze {

// clang-format off
#define L0GUARD_ZE_NAME_(name) #name,
#define L0GUARD_ZE_SAME_(name) name,
#define L0GUARD_ZE_ID_(prefix, stem, ...) k_##prefix##stem,

// The types of handle. Memory is known by its address.
namespace type {
enum Type : uint8_t { memory, L0GUARD_ZE_TYPES(L0GUARD_ZE_SAME_) };
}
using type::Type;
inline constexpr const char *kTypeNames[] = {"memory", L0GUARD_ZE_TYPES(L0GUARD_ZE_NAME_)};

enum class Table : uint8_t { L0GUARD_ZE_TABLES(L0GUARD_ZE_SAME_) };
inline constexpr const char *kTableNames[] = {L0GUARD_ZE_TABLES(L0GUARD_ZE_NAME_)};

enum Id : uint16_t { L0GUARD_ZE_FUNCTIONS(L0GUARD_ZE_ID_) kFunctionCount };
// clang-format on

struct Argument {
  enum Role : uint8_t {
    kValue,
    kReal,
    kStruct,
    kPointer,
    kHandle,
    kHandles,     // as many as the argument `count` says
    kHandleOut,   // the function writes one
    kHandlesOut,  // as many as the argument `count` points to
  };

  // Where it has a pNext.
  enum Chain : uint8_t { kNoChain, kInStruct, kInItems, kItself };

  Role role;
  uint8_t size;
  bool required;  // it may not be null
  Type type;
  uint8_t count;
  Chain chain = kNoChain;
};

constexpr size_t kMaxArguments = 12;

struct Function {
  const char *name;
  uint8_t count;
  Table table;
  uint8_t index;
  uint8_t since;
  int16_t callback;
  Argument arguments[kMaxArguments];
};

// The words in which functions.hpp describes arguments.
namespace roles {
using namespace type;
constexpr Argument u8 = {Argument::kValue, 1, false, {}, 0};
constexpr Argument u32 = {Argument::kValue, 4, false, {}, 0};
constexpr Argument word = {Argument::kValue, 8, false, {}, 0};
constexpr Argument real = {Argument::kReal, 8, false, {}, 0};
constexpr Argument pointer = {Argument::kPointer, 8, true, {}, 0};
constexpr Argument chained = {Argument::kPointer, 8, true, {}, 0, Argument::kInStruct};
constexpr Argument maybe_chained = {Argument::kValue, 8, false, {}, 0, Argument::kInStruct};
constexpr Argument chained_items = {Argument::kValue, 8, false, {}, 0, Argument::kInItems};
constexpr Argument chain = {Argument::kValue, 8, false, {}, 0, Argument::kItself};
constexpr Argument bytes(uint8_t size) { return {Argument::kStruct, size, false, {}, 0}; }
constexpr Argument in(Type of) { return {Argument::kHandle, 8, true, of, 0}; }
constexpr Argument maybe(Type of) { return {Argument::kHandle, 8, false, of, 0}; }
constexpr Argument each(Type of, uint8_t count) { return {Argument::kHandles, 8, false, of, count}; }
constexpr Argument out(Type of) { return {Argument::kHandleOut, 8, true, of, 0}; }
constexpr Argument maybe_out(Type of) { return {Argument::kHandleOut, 8, false, of, 0}; }
constexpr Argument outs(Type of, uint8_t count) { return {Argument::kHandlesOut, 8, false, of, count}; }

// clang-format off
#define L0GUARD_ZE_LIST_(...) {__VA_ARGS__}
#define L0GUARD_ZE_ROW_(prefix, stem, count, table, index, since, callback, arguments) \
  {#prefix #stem, count, Table::table, index, since, callback, L0GUARD_ZE_LIST_ arguments},
inline constexpr Function kFunctions[] = {L0GUARD_ZE_FUNCTIONS(L0GUARD_ZE_ROW_)};
// clang-format on
}  // namespace roles
using roles::kFunctions;

constexpr uint32_t version(uint32_t minor) { return 0x10000 + minor; }

constexpr uint32_t newest_version() {
  uint8_t newest = 0;
  for (const Function &function : kFunctions) newest = function.since > newest ? function.since : newest;
  return version(newest);
}
constexpr uint32_t kNewestVersion = newest_version();

// kFunctionCount if there is no such function.
inline Id id_of(const char *name) {
  uint16_t id = 0;
  while (id < kFunctionCount && std::strcmp(kFunctions[id].name, name) != 0) ++id;
  return static_cast<Id>(id);
}

inline bool is_init(Id id) { return id == k_zeInit || id == k_zeInitDrivers || id == k_zesInit; }

// What a function that was not carried out returns. A few return a handle or a number, and not a result.
inline Word refusal(Id id, Result result) {
  if (id == k_zerTranslateDeviceHandleToIdentifier) return UINT32_MAX;
  const bool returns_handle =
      id == k_zeDriverGetDefaultContext || id == k_zerGetDefaultContext || id == k_zerTranslateIdentifierToDeviceHandle;
  return returns_handle ? 0 : result;
}

// One call's arguments, as a pointer to each. That is also how a tracer's callbacks get them.
struct Arguments {
  const Function &function() const { return kFunctions[id]; }

  // Any argument but a struct or a double.
  Word operator[](size_t index) const {
    Word value = 0;
    std::memcpy(&value, pointers[index], function().arguments[index].size);
    return value;
  }

  // Calls `visit(handle, argument)` for each handle that the function is given, until one returns false.
  template <class Visit>
  bool for_each_handle(Visit visit) const {
    for (size_t i = 0; i < function().count; ++i) {
      const Argument &argument = function().arguments[i];
      if (argument.role == Argument::kHandle && (argument.required || (*this)[i])) {
        if (!visit((*this)[i], argument)) return false;
      } else if (argument.role == Argument::kHandles) {
        const Word *handles = as<Word>((*this)[i]);
        for (Word n = 0; n < (*this)[argument.count]; ++n) {
          if (!visit(handles ? handles[n] : 0, argument)) return false;
        }
      }
    }
    return true;
  }

  Id id;
  void **pointers;
};

// A C type that is passed as this argument is.
template <Argument::Role kRole, size_t kSize>
using Passed = std::conditional_t<
    kRole == Argument::kStruct, Bytes<kSize>,
    std::conditional_t<kRole == Argument::kReal, double,
                       std::conditional_t<kSize == 1, uint8_t, std::conditional_t<kSize == 4, uint32_t, Word>>>>;
template <Id kId, size_t kIndex>
using Parameter = Passed<kFunctions[kId].arguments[kIndex].role, kFunctions[kId].arguments[kIndex].size>;

}  // namespace l0guard::ze

// L0GUARD_ZE_EACH(3, F, x) is F(x, 0), F(x, 1), F(x, 2): the lists from which a function is defined.
// clang-format off
#define L0GUARD_ZE_EACH(count, F, x) L0GUARD_ZE_EACH_##count(F, x)
#define L0GUARD_ZE_EACH_0(F, x)
#define L0GUARD_ZE_EACH_1(F, x) F(x, 0)
#define L0GUARD_ZE_EACH_2(F, x) L0GUARD_ZE_EACH_1(F, x), F(x, 1)
#define L0GUARD_ZE_EACH_3(F, x) L0GUARD_ZE_EACH_2(F, x), F(x, 2)
#define L0GUARD_ZE_EACH_4(F, x) L0GUARD_ZE_EACH_3(F, x), F(x, 3)
#define L0GUARD_ZE_EACH_5(F, x) L0GUARD_ZE_EACH_4(F, x), F(x, 4)
#define L0GUARD_ZE_EACH_6(F, x) L0GUARD_ZE_EACH_5(F, x), F(x, 5)
#define L0GUARD_ZE_EACH_7(F, x) L0GUARD_ZE_EACH_6(F, x), F(x, 6)
#define L0GUARD_ZE_EACH_8(F, x) L0GUARD_ZE_EACH_7(F, x), F(x, 7)
#define L0GUARD_ZE_EACH_9(F, x) L0GUARD_ZE_EACH_8(F, x), F(x, 8)
#define L0GUARD_ZE_EACH_10(F, x) L0GUARD_ZE_EACH_9(F, x), F(x, 9)
#define L0GUARD_ZE_EACH_11(F, x) L0GUARD_ZE_EACH_10(F, x), F(x, 10)
#define L0GUARD_ZE_EACH_12(F, x) L0GUARD_ZE_EACH_11(F, x), F(x, 11)
#define L0GUARD_ZE_PARAMETER(id, n) l0guard::ze::Parameter<l0guard::ze::id, n> a##n
#define L0GUARD_ZE_ADDRESS(id, n) &a##n
#define L0GUARD_ZE_VALUE(id, n) a##n
// clang-format on
