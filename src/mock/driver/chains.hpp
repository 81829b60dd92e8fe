// The extension structs that are chained to a call's arguments through pNext.
//
// A chain is the caller's, and is often left uninitialised. So it is followed once, with care, before the behaviour
// runs, and the behaviour asks for the structs that it knows. One that it never asks for is a gap.
#pragma once

#include "mock/driver/containers.hpp"
#include "ze/api.hpp"
#include "ze/record.hpp"

namespace l0guard::mock {

class Chains {
 public:
  // Follows the chain of each argument that has one, other than the items of a list.
  void follow(const ze::Arguments &arguments);
  void follow(ze::View owner) {
    if (owner.next()) follow(owner, owner.next());
  }

  // The struct of this type in the owner's chain, if there is one. An argument that is itself a pNext has no owner.
  ze::View take(ze::View owner, uint32_t stype);

  // Publishes a record for a wild chain, or else for each struct that the call should have taken and did not.
  void report(const ze::Record &call) const {
    if (wild_ || links_.size()) report_faults(call);
  }

 private:
  struct Link {
    ze::Word owner;
    ze::Word address;
    uint32_t stype;
    bool taken;
  };

  void follow(ze::View owner, ze::View first);
  void report_faults(const ze::Record &call) const;

  Vector<Link> links_;
  bool asked_ = false;
  ze::Word wild_ = 0;  // the address at which a chain went wrong
};

}  // namespace l0guard::mock
