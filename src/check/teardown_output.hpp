// The other modules through which each library's teardown has written something. A cure that puts that teardown off
// must not put it after theirs.
#pragma once

#include "check/report.hpp"

namespace l0guard::check {

// As a part of the record of a death.
void record_teardown_output(Reference death);

}  // namespace l0guard::check
