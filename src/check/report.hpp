// The record file, which all the command's processes map and add to. So it survives any ending, and needs no
// descriptor. L0GUARD_REPORT names it, and l0guard/check/records.py reads it, and says what the records mean.
#pragma once

#include <atomic>
#include <cstdint>

#include "check/record_layout.hpp"
#include "inject/process.hpp"

namespace l0guard::check {

using namespace inject;
using Frames = Range<const Frame>;

struct Event {
  const char *what;  // a verdict, or another word that records.py knows
  const char *name = "";
  uintptr_t number = 0;  // mostly a handle
  Reference cause = 0;   // what made a call wrong, or the record that this one adds to
  Reference origin = 0;  // the call that made the handle
  Reference other = 0;   // the call that made another object that is concerned
  uint32_t flags = 0;
  const char *label = "";  // keeps it apart from the same finding in another test
};

// False if there is none to be had. If so, nothing else here may be called.
bool open_report();
// Empty if the process was not started by `check`.
const char *report_path();
Header &header();
// What the pytest plugin calls the running test, or "". A test may clear its environment, and this outlasts that.
const char *current_label();

// These two take no lock, so a signal handler and the child of a vfork may use them.
// What is not needed may not take the last of the room.
Reference append(const Event &event, Frames frames = {}, bool is_needed = true);
// The record of a file's name, which processes share. It is made absolute, unless it is a word to search for.
Reference name_of_file(const char *name, uint32_t sort);

// Adds a record, or counts one more in the one that has the same words, label and frames.
Reference report(const Event &event, Frames frames = {});
// The same for what is no finding. It may not take the last of the room.
Reference remember(const Event &event, Frames frames);

// Returns the new count. The judge passes over a record whose count is 0.
int64_t add_to_count(Reference record, int64_t change);

}  // namespace l0guard::check
