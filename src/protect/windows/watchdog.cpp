// The net's clock: l0guard_watchdog PROCESS MILLISECONDS COMPUTING. A process starts it as its net begins, and it ends
// with that process. A handler that computes has COMPUTING times as long as one that stands still. If that is above 1,
// the limit is not the user's, and does not apply to a wait for another process.
#include <cstdio>
#include <cstdlib>

#include "inject/windows/questions.hpp"

namespace {

using namespace l0guard::inject;

constexpr DWORD kLookMs = 25;
constexpr double kWholeExit = 200;  // times as long as one handler

double cpu_ms(HANDLE process) {
  FILETIME created, ended, kernel = {}, user = {};
  GetProcessTimes(process, &created, &ended, &kernel, &user);
  const auto milliseconds = [](const FILETIME &time) {
    return (time.dwHighDateTime * 0x1p32 + time.dwLowDateTime) / 1e4;
  };
  return milliseconds(kernel) + milliseconds(user);
}

void end(HANDLE process, const Line &line) {
  char text[200];
  const int size = std::snprintf(text, sizeof text,
                                 "l0guard protect: process %u cannot finish its exit; its remaining exit handlers did "
                                 "not run, and it ends with the status it asked for, %d\r\n",
                                 static_cast<unsigned>(GetProcessId(process)), line.status.load());
  HANDLE errors = nullptr;
  DWORD written = 0;
  if (DuplicateHandle(process, line.errors, GetCurrentProcess(), &errors, 0, FALSE, DUPLICATE_SAME_ACCESS))
    WriteFile(errors, text, static_cast<DWORD>(size), &written, nullptr);
  TerminateProcess(process, static_cast<UINT>(line.status.load()));
}

}  // namespace

int main(int count, char **words) {
  if (count != 4) return std::fputs("this program is run by `l0guard protect`\n", stderr), 2;
  const auto id = static_cast<uint32_t>(std::strtoul(words[1], nullptr, 10));
  const double limit = std::strtod(words[2], nullptr), computing = std::strtod(words[3], nullptr);
  // In this order: if the line is still there, the id was not yet another process's.
  const HANDLE process = OpenProcess(PROCESS_ALL_ACCESS, FALSE, id);
  Line *line = process ? map_line("protect", id, false) : nullptr;
  if (!line) return 0;
  uint32_t seen = 0;
  double waited = 0, whole = 0, cpu_before = 0;
  // A look counts as its planned length, so a machine that is busy or asleep uses up no time.
  while (WaitForSingleObject(process, kLookMs) == WAIT_TIMEOUT) {
    const uint32_t progress = line->steps.load() + line->written.load();
    const bool counts = line->thread.load() && !line->waits_outside.load();
    whole += counts ? kLookMs : 0;
    if (!counts || progress != seen || (computing > 1 && line->waits_for_process.load())) {
      seen = progress, waited = 0, cpu_before = cpu_ms(process);
    } else {
      waited += kLookMs;
    }
    const bool computes = waited > limit && cpu_ms(process) - cpu_before > waited / 10;
    if (whole <= kWholeExit * limit && waited <= limit * (computes ? computing : 1)) continue;
    if (whole > kWholeExit * limit || !ask(process, *line)) return end(process, *line), 0;
    waited = 0;
  }
  return 0;
}
