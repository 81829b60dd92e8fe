// Memory and event pools that processes share, through IPC handles and file descriptors.
//
// An allocation is ordinary memory until it is first exported. Then its pages move into a file, where they stay.
#include "mock/driver/guard_pages.hpp"
#include "mock/driver/memory.hpp"
#include "mock/driver/work.hpp"

namespace l0guard::mock {
namespace {

using Storage = Allocation::Storage;

constexpr uint32_t kFileTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD | ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
constexpr uint32_t kMark = 0x6730304c;
constexpr uint32_t kEventPool = UINT32_MAX;

// It begins as Intel's does, since MPI and its like rely on that: they map the descriptor, or pass it to another
// process and put the number that it has there in its place, or in a handle that has nothing else.
struct Handle {
  int32_t descriptor;
  uint32_t unused;
  uint64_t offset;
  uint32_t process;
  int32_t own_descriptor;  // in that process, for a handle that is passed on as it is
  uint64_t identity;       // of the file
  uint64_t size;
  uint32_t contents;      // a type of memory, or kEventPool
  uint32_t mark = kMark;  // without it, only the descriptor counts
  uint32_t rest[4] = {};
};
static_assert(sizeof(Handle) == 64);

Handle handle_at(const Call &call, size_t index) {
  Handle handle = {};
  std::memcpy(&handle, call.pointers[index], sizeof handle);
  return handle.mark == kMark ? handle : Handle{handle.descriptor, 0, 0, 0, 0, 0, 0, 0};
}

// Sees to it that the memory is in a file, of which the program has a descriptor. It may wait, so the caller holds a
// reference.
Result open_to_others(Call &call, Allocation &memory) {
  if (!os::kCanShare) return call.unsupported();
  if (memory.memory_type == ZE_MEMORY_TYPE_SHARED) return call.reject("shared memory cannot be exported");
  if (memory.storage == Storage::kNone || memory.storage == Storage::kReserved ||
      memory.kind == L0GUARD_KIND_IPC_MEMORY) {
    return call.reject("the memory is not this driver's to export");
  }
  if (!memory.files) {
    // What a kernel wrote during the move would be lost.
    if (const Result result = await(call, UINT64_MAX, [] { return !is_running_kernel(); })) return result;
  }
  if (!memory.files) {
    // Whoever imports it may round its size up to the device's pages.
    const Word file_size = (memory.size + kPageSize - 1) / kPageSize * kPageSize;
    open_memory(memory.bytes, memory.size);
    const os::File file = os::share(memory.bytes, in_whole_pages(memory.size), file_size);
    if (!file.identity) return call.reject("no file could be made for it", ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
    memory.files = new Allocation::Files{{}, file, {}};
    if (memory.type == type::physical_mem) map_again(memory);
  }
  Allocation::Files &files = *memory.files;
  if (os::describe_file(files.given.descriptor).identity != files.own.identity) {
    files.given = os::duplicate(files.own.descriptor);
  }
  if (files.given.identity == files.own.identity) return ZE_RESULT_SUCCESS;
  return call.reject("there is no descriptor left for it", ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
}

Result give_handle(Call &call, const Ref<Allocation> &memory, Word offset, Word size, uint32_t contents) {
  if (const Result result = open_to_others(call, *memory)) return result;
  const Allocation::Files &files = *memory->files;
  return call.give(call.function().count - 1U, Handle{files.given.descriptor, 0, offset, os::process_id(),
                                                      files.own.descriptor, files.own.identity, size, contents});
}

Result map_bytes(Call &call, const os::File &file, Word offset, Word size, Allocation &memory) {
  if (offset > file.size || size > file.size - offset) return call.reject("the file is smaller than the memory");
  memory.bytes = os::map_file(file.descriptor, offset, in_whole_pages(size));
  if (!memory.bytes) return call.reject("the file cannot be mapped");
  memory.size = size;
  memory.storage = Storage::kMapped;
  return ZE_RESULT_SUCCESS;
}

Result open_handle(Call &call, const Handle &handle, Allocation &memory) {
  if (!os::kCanShare) return call.unsupported();
  const os::File here = os::describe_file(handle.descriptor);
  if (here.identity && (handle.identity ? here.identity == handle.identity : os::is_shared_memory(here.descriptor))) {
    return map_bytes(call, here, handle.offset, handle.identity ? handle.size : here.size - handle.offset, memory);
  }
  const os::File there = handle.identity ? os::open_in_process(handle.process, handle.own_descriptor) : os::File{};
  const Result result =
      there.identity && there.identity == handle.identity
          ? map_bytes(call, there, handle.offset, handle.size, memory)
          : call.reject(
                "it is no IPC handle, or its object was destroyed, or its process has ended or is out of reach");
  os::close_file(there);
  return result;
}

}  // namespace

Result import_bytes(Call &call, View description, Allocation &memory, Word size) {
  if (!os::kCanShare) return ZE_RESULT_SUCCESS;
  call.extension(description, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC);  // it can be exported, asked or not
  const View wanted = call.extension(description, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
  if (!wanted) return ZE_RESULT_SUCCESS;
  if (!(wanted[ze_external_memory_import_fd_t::flags] & kFileTypes)) return ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  const os::File file = os::duplicate(wanted[ze_external_memory_import_fd_t::fd]);
  if (!file.identity) return call.reject("the descriptor is not open");
  memory.files = new Allocation::Files{{}, file, {}};
  return map_bytes(call, file, 0, size, memory);
}

Result export_bytes(Call &call, View properties, Allocation &memory) {
  const View wanted = call.extension(properties, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
  if (!wanted) return ZE_RESULT_SUCCESS;
  if (!(wanted[ze_external_memory_export_fd_t::flags] & kFileTypes)) return ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  const Ref<Allocation> kept = &memory;
  if (const Result result = open_to_others(call, memory)) return result;
  wanted[ze_external_memory_export_fd_t::fd] = memory.files->given.descriptor;
  return ZE_RESULT_SUCCESS;
}

BEHAVIOUR(k_zeMemGetIpcHandle, k_zeMemGetIpcHandleWithProperties) {
  if (const View type = call.extension(ZE_STRUCTURE_TYPE_IPC_MEM_HANDLE_TYPE_EXT_DESC)) {
    if (type[ze_ipc_mem_handle_type_ext_desc_t::typeFlags] & ZE_IPC_MEM_HANDLE_TYPE_FLAG_FABRIC_ACCESSIBLE) {
      return call.unsupported("handles-for-a-fabric");
    }
  }
  if (const Mapping *mapping = find_mapping(call[1])) {
    if (mapping->copied) return call.unsupported();
    return give_handle(call, Ref<Allocation>(mapping->physical), mapping->offset, mapping->size,
                       mapping->physical->memory_type);
  }
  // In place of an address it takes physical memory too.
  const Object *found = find_memory(call[1]) ? find_memory(call[1]) : find(call[1]);
  const Type wanted = found && found->type == type::physical_mem ? type::physical_mem : type::memory;
  auto *memory = static_cast<Allocation *>(judge(found ? found->handle : call[1], wanted, call.record));
  return memory ? give_handle(call, memory, 0, memory->size, memory->memory_type) : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

BEHAVIOUR(k_zeMemOpenIpcHandle) {
  const Handle handle = handle_at(call, 2);
  if (handle.contents == kEventPool) return call.reject("the handle is an event pool's");
  const Ref<Allocation> memory = static_cast<Allocation *>(make_object(type::memory));
  if (const Result result = open_handle(call, handle, *memory)) return result;
  const bool on_host = handle.contents == ZE_MEMORY_TYPE_HOST;
  if (!on_host) memory->device = &call.device(1);
  if (handle.contents == ZE_MEMORY_TYPE_DEVICE) guard_mapping(memory->bytes, memory->size);
  return hand_out(call, *memory, L0GUARD_KIND_IPC_MEMORY, on_host ? ZE_MEMORY_TYPE_HOST : ZE_MEMORY_TYPE_DEVICE);
}

BEHAVIOUR(k_zeMemGetFileDescriptorFromIpcHandleExp) {
  if (!os::kCanShare) return call.unsupported();
  const Handle handle = handle_at(call, 1);
  if (!os::is_shared_memory(handle.descriptor)) return call.reject("it is no IPC handle of this process");
  return call.give(2, static_cast<uint64_t>(handle.descriptor));
}

BEHAVIOUR(k_zeMemGetIpcHandleFromFileDescriptorExp) {
  if (!os::kCanShare) return call.unsupported();
  const os::File file = os::describe_file(static_cast<int>(call[1]));
  if (!os::is_shared_memory(file.descriptor)) return call.reject("the descriptor is not of exported memory");
  return call.give(2, Handle{file.descriptor, 0, 0, os::process_id(), file.descriptor, file.identity, file.size, 0});
}

// A handle is good for as long as its object lives, so there is nothing to give back.
BEHAVIOUR(k_zeMemPutIpcHandle, k_zeEventPoolPutIpcHandle) { return ZE_RESULT_SUCCESS; }

// The memory of a pool has its flags, in place of a state, and then the state of each event.
bool make_shareable(EventPool &pool, uint32_t count) {
  pool.states = new Allocation;
  if (!store(*pool.states, (Word{count} + 1) * sizeof(SharedState), 0, true)) return false;
  *as<uint32_t>(pool.states->bytes) = pool.flags;
  return true;
}

BEHAVIOUR(k_zeEventPoolGetIpcHandle) {
  const Ref<Allocation> states = call.object<EventPool>(0)->states;
  if (!os::kCanShare) return call.unsupported();
  if (!states) return call.reject("the pool lacks ZE_EVENT_POOL_FLAG_IPC", ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  return give_handle(call, states, 0, states->size, kEventPool);
}

BEHAVIOUR(k_zeEventPoolOpenIpcHandle) {
  const Handle handle = handle_at(call, 1);
  if (handle.identity && handle.contents != kEventPool) return call.reject("the handle is not an event pool's");
  const Ref<Allocation> states = new Allocation;
  if (const Result result = open_handle(call, handle, *states)) return result;
  auto &pool = call.create<EventPool>(L0GUARD_KIND_IPC_EVENT_POOL, call.object(0), 2);
  pool.states = states;
  pool.count = static_cast<uint32_t>(states->size / sizeof(SharedState) - 1);
  pool.flags = *as<uint32_t>(states->bytes);
  return ZE_RESULT_SUCCESS;
}

}  // namespace l0guard::mock
