// What the trace and the log need from an OS. Errors are errno values.
#pragma once

#include <cstddef>
#include <cstdint>

namespace l0guard::platform {

using File = intptr_t;
constexpr File kNoFile = -1;

// Creates or empties it. EBUSY if another run has it.
int create_file(const char *path, File &file);
int write_file(File file, const char *bytes, size_t size);
int close_file(File file);
// Closes a forked child's copy.
void disown_file(File file);
void write_stderr(const char *bytes, size_t size);

}  // namespace l0guard::platform
