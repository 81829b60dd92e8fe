// Appending a command to the list that is a call's first argument.
#pragma once

#include "mock/driver/call.hpp"

namespace l0guard::mock {

Command command_to(Command::Action action);

// With the call's own events: those of its last three arguments, if they are a signal and a list to wait for.
Result append(Call &call, Command command);

// The same for a copy or a fill, whose memory it checks and keeps in use.
Result append_transfer(Call &call, Command command);

}  // namespace l0guard::mock
