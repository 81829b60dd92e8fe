// What the parts of the mock driver ask of each other.
#pragma once

#include "mock/driver/call.hpp"
#include "mock/messages.hpp"

namespace l0guard::mock {

// driver.cpp

// The driver's one lock. A fork waits for it. A thread that has it may take it again, as from a signal handler
// that calls exit, and a thread that Windows has killed does not keep it.
void lock();
bool try_lock();
void unlock();

bool is_dead();

// Writes to the journal, and tells the observer or else stderr.
void publish(const Record &record);

// The variable as a number, or `otherwise` if it is not set. Any other value is reported on stderr.
uint32_t setting(const char *variable, uint32_t otherwise, uint32_t least, uint32_t most);

// releases.cpp

// Fills in the record of a function in the table of kinds, without carrying it out.
void describe_release(Call &call);
Result release(Call &call);

// properties.cpp

void describe_device(const Device &device, View properties);
void put_uuid(const Device &device, View uuid);

// devices.cpp

// Makes the driver object, and the devices that the environment asks for.
void make_devices();

// Every card, as Sysman sees them.
const Vector<Object *> &cards();

// Whether the program was given this device as a part of another.
bool is_sub_device(const Device &device);

// A device's parts of one type, such as its sensors, which are made when they are first asked for.
Vector<Object *> parts_of(Device &device, Type type, uint32_t count);

// tables.cpp

// The newest version of the API that both the loader and the mock have.
uint32_t api_version();
Word entry_of(Id function);

}  // namespace l0guard::mock
