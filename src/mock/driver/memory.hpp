// What the files about memory ask of each other.
#pragma once

#include "mock/driver/call.hpp"
#include "mock/driver/freed_memory.hpp"

namespace l0guard::mock {

// storage.cpp

// Gives it `size` zeroed bytes. What may be shared later has pages to itself. False if the host has no room.
bool store(Allocation &memory, Word size, Word alignment, bool shareable);

void advise_on_pages(const Allocation &memory);

// Counts it against the memory of the device, if there is one. False if that has no room.
bool charge(Allocation &memory, Object *device);
// At its free, since a list that names it may keep its bytes for long after.
void uncharge(Allocation &memory);
// If it is freed memory with guard pages that no command is using, nothing can touch it from now on.
void drop_freed_bytes(Object &object);

// memory.cpp

// A module's variable is memory of the device's too.
void note_variable(Word address, Word size);

// Whether the device can reach this address only by a copy, since the driver has never given it out.
bool is_hosts_own(Word address);

// Enrols it under the call's first argument, and writes its handle to the last.
Result hand_out(Call &call, Allocation &memory, l0guard_kind_t kind, uint32_t memory_type);

// imported_memory.cpp

bool is_imported(Word address);

// The function of that name, or 0.
Word import_function(const char *name);

// virtual_memory.cpp

// The mapping that has this address, or null.
const Mapping *find_mapping(Word address);

// Keeps the mappings of a range of reserved addresses in use. False if a part of it has none.
bool use_mappings(Command &command, Word start, Word size);

// After its bytes have moved into a file.
void map_again(const Allocation &physical);
void unmap_all(const Allocation &reservation);

// ipc.cpp

// Gives it the bytes of the file that is chained to the description. SUCCESS, with no bytes, if none is.
Result import_bytes(Call &call, View description, Allocation &memory, Word size);

// Fills in the file that is chained to the properties, if one is.
Result export_bytes(Call &call, View properties, Allocation &memory);

// Gives a pool the states of its events in memory that other processes can open. False if the host has no room.
bool make_shareable(EventPool &pool, uint32_t count);

}  // namespace l0guard::mock
