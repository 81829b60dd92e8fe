// The mock driver's objects by handle, and its verdicts on handles. The caller has the driver's lock.
#pragma once

#include "mock/driver/model.hpp"
#include "mock/journal.hpp"

namespace l0guard::mock {

// Makes this instance's handles differ from those of any instance before it.
void begin_instance();

// A lenient driver carries out the bad calls that Intel's does. They keep their verdicts.
void set_lenient(bool wanted);
bool is_lenient();

// Null unless it is alive.
Object *find(Word handle);

// The live memory that has this address, or null.
Allocation *find_memory(Word address);

// The object, if the handle may be used as one of this type. Otherwise the record has the verdict, and it is null
// unless the driver is lenient about that.
Object *judge(Word handle, Type type, Record &record);

// A new object of the class that its type has. It gets a handle from `enrol`.
Object *make_object(Type type);

// Gives it a handle, unless it has its address for one, and a parent, whose device it shares if it has none.
void enrol(Object &object, l0guard_kind_t kind, Object *parent);

// Ends its handle. It is freed when nothing refers to it.
void retire(Object &object);

// One of its live children, or null. It searches all objects, so it is for reporting a fault.
const Object *child_of(const Object &parent);

// The word for it in the journal.
const char *kind_name(const Object &object);

}  // namespace l0guard::mock
