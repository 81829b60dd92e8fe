// The table of kinds, for the mock and the checker: which function ends which object.
#pragma once

#include <l0guard/l0guard.h>

#include "ze/api.hpp"

namespace l0guard::ze {

struct Release {
  const char *name;
  Id function;
  uint8_t subject;  // the argument that it acts on
  bool destroys;

  Type type() const { return function < kFunctionCount ? argument().type : type::memory; }
  const Argument &argument() const { return kFunctions[function].arguments[subject]; }
};

namespace release_rows {
enum : uint8_t { kHANDLE = 0, kSWITCH = 0, kFLAG = 0, kIPC = 0, kNONE = 0 };
enum : uint8_t { kCONTEXT = 1, kRANGE = 1, kMEMBER = 1, kLIST = 1, kDESCRIPTOR = 2 };
constexpr Id k_zelDisableTracingLayer = kFunctionCount;  // the loader's own, and in no table
enum : bool { kOBJECT = true, kMEMORY = true, kTRACER = true, kACTION = false };
#define L0GUARD_ZE_KIND_(constant, name, function, shape, role, type) {#name, k_##function, k##shape, k##role},
inline constexpr Release kReleases[] = {{"custom", kFunctionCount, 0, false}, L0GUARD_KINDS(L0GUARD_ZE_KIND_)};
}  // namespace release_rows
using release_rows::kReleases;

// L0GUARD_KIND_CUSTOM if the function is in no row.
constexpr l0guard_kind_t kind_of(Id function) {
  l0guard_kind_t kind = L0GUARD_KIND_COUNT - 1;
  while (kind > L0GUARD_KIND_CUSTOM && kReleases[kind].function != function) --kind;
  return kind;
}

}  // namespace l0guard::ze
