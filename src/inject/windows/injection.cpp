#include "inject/windows/injection.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "inject/process.hpp"
#include "inject/windows/pe.hpp"

namespace l0guard::inject {
namespace {

constexpr uint64_t kMagic = 0x216472617567306c;
constexpr uintptr_t kGranule = 1 << 16;
constexpr size_t kMaxImports = 3000;
constexpr size_t kChanged[] = {IMAGE_DIRECTORY_ENTRY_IMPORT, IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT,
                               IMAGE_DIRECTORY_ENTRY_IAT};

// What is written into the process, a little above its program.
struct Block {
  uint64_t magic;
  IMAGE_DATA_DIRECTORY originals[std::size(kChanged)];
  bool has_watcher;  // which is then the first import
  uint64_t names[2], slots[2];
  char path[MAX_PATH];
  IMAGE_IMPORT_DESCRIPTOR imports[kMaxImports];
};
constexpr size_t kHeadSize = offsetof(Block, imports);

#ifdef L0GUARD_WATCHER
constexpr bool kIsWatcher = true;
#else
constexpr bool kIsWatcher = false;
#endif

struct Remote {
  bool read(uintptr_t address, void *into, size_t size) const {
    return ReadProcessMemory(process, reinterpret_cast<void *>(address), into, size, nullptr);
  }
  template <class T>
  bool read(uintptr_t address, T &into) const {
    return read(address, &into, sizeof into);
  }
  bool write(uintptr_t address, const void *from, size_t size) const {
    auto *const place = reinterpret_cast<void *>(address);
    DWORD before = 0;
    if (!VirtualProtectEx(process, place, size, PAGE_READWRITE, &before)) return false;
    const bool is_written = WriteProcessMemory(process, place, from, size, nullptr);
    VirtualProtectEx(process, place, size, before, &before);
    return is_written;
  }

  // An import is an offset of 32 bits from the program. 0 if there is no room.
  uintptr_t allocate_above(uintptr_t base) const {
    MEMORY_BASIC_INFORMATION info = {};
    for (uintptr_t at = base;; at = word(info.BaseAddress) + info.RegionSize) {
      at = (at + kGranule - 1) & ~(kGranule - 1);
      auto *const place = reinterpret_cast<void *>(at);
      if (at + sizeof(Block) - base > INT32_MAX || !VirtualQueryEx(process, place, &info, sizeof info)) return 0;
      if (info.State == MEM_FREE &&
          VirtualAllocEx(process, place, sizeof(Block), MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE))
        return at;
    }
  }

  uintptr_t program() const {
    struct {
      void *status;
      uintptr_t block;
      void *rest[4];
    } basic = {};
    uintptr_t base = 0;
    if (nt("NtQueryInformationProcess", process, 0, &basic, ULONG{sizeof basic}, nullptr) >= 0)
      read(basic.block + offsetof(ProcessBlock, program), base);
    return base;
  }

  HANDLE process;
};

// The name of an import has no encoding that every process agrees on.
bool spell_in_ascii(Range<const wchar_t> path, char (&spelt)[MAX_PATH]) {
  if (!path.size || path.size >= MAX_PATH ||
      std::any_of(path.begin(), path.end(), [](wchar_t each) { return each > 127; }))
    return false;
  *std::transform(path.begin(), path.end(), spelt, [](wchar_t each) { return static_cast<char>(each); }) = '\0';
  return true;
}

bool find_path(char (&spelt)[MAX_PATH]) {
  if (spell_in_ascii(own_path(), spelt)) return true;
  // Only the folder is shortened, so that the module has its own name.
  wchar_t folder[1024] = {}, shorter[2 * MAX_PATH];
  const wchar_t *name = own_path().end();
  while (name != own_path().first && name[-1] != L'\\') --name;
  std::copy_n(own_path().first, std::min(static_cast<size_t>(name - own_path().first), std::size(folder) - 1), folder);
  const size_t size = GetShortPathNameW(folder, shorter, MAX_PATH);
  if (!size || size >= MAX_PATH) return false;
  return spell_in_ascii({shorter, static_cast<size_t>(std::copy(name, own_path().end(), shorter + size) - shorter)},
                        spelt);
}

// Such a process would refuse the DLL, or could not open it, and so would not start at all.
bool is_confined(HANDLE process) {
  constexpr int kMitigationPolicy = 52, kUser = 1, kRestrictedSids = 11, kIsAppContainer = 29;
  constexpr struct {
    DWORD policy, flags;
  } kRefusals[] = {{2, 0x1},     // no code may be made in memory
                   {7, 0x4},     // each DLL must be built for Control Flow Guard
                   {8, 0x3},     // each must be signed by Microsoft
                   {15, 0x30}};  // each must keep to the shadow stack
  for (const auto &refusal : kRefusals) {
    DWORD asked[] = {refusal.policy, 0};
    if (nt("NtQueryInformationProcess", process, kMitigationPolicy, &asked[0], ULONG{sizeof asked}, nullptr) >= 0 &&
        asked[1] & refusal.flags)
      return true;
  }
  struct Answer {
    Answer(HANDLE of, int question) {
      HANDLE token = nullptr;
      ULONG size = 0;
      if (nt("NtOpenProcessToken", of, DWORD{TOKEN_QUERY}, &token) < 0) return;
      nt("NtQueryInformationToken", token, question, &words[0],
         question == kIsAppContainer ? ULONG{4} : ULONG{sizeof words}, &size);
      CloseHandle(token);
    }
    uintptr_t words[128] = {};
  };
  const Answer own(GetCurrentProcess(), kUser), its(process, kUser);
  if (own.words[0] && its.words[0] && !nt<BOOLEAN>("RtlEqualSid", own.words[0], its.words[0])) return true;
  return static_cast<DWORD>(Answer(process, kIsAppContainer).words[0]) ||
         static_cast<DWORD>(Answer(process, kRestrictedSids).words[0]);
}

// Windows makes the slots writable by this directory. Without it, it goes by the section that has the list of imports.
void name_slots(const Remote &remote, uintptr_t headers_at, IMAGE_NT_HEADERS64 &headers) {
  IMAGE_DATA_DIRECTORY *const directories = headers.OptionalHeader.DataDirectory;
  const uintptr_t first =
      headers_at + offsetof(IMAGE_NT_HEADERS64, OptionalHeader) + headers.FileHeader.SizeOfOptionalHeader;
  IMAGE_SECTION_HEADER section = {};
  for (size_t index = 0;
       !directories[IMAGE_DIRECTORY_ENTRY_IAT].VirtualAddress && index < headers.FileHeader.NumberOfSections; ++index) {
    if (remote.read(first + index * sizeof section, section) &&
        directories[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress - section.VirtualAddress < section.Misc.VirtualSize)
      directories[IMAGE_DIRECTORY_ENTRY_IAT] = {section.VirtualAddress, section.Misc.VirtualSize};
  }
}

const char *inject_with(const Remote &remote, Block &block) {
  static constexpr char kRefused[] = "does not let its memory be changed";
  const uintptr_t base = remote.program();
  IMAGE_DOS_HEADER start = {};
  IMAGE_NT_HEADERS64 headers = {};
  if (!base || !remote.read(base, start)) return kRefused;
  const uintptr_t headers_at = base + static_cast<uintptr_t>(start.e_lfanew);
  if (!remote.read(headers_at, headers)) return kRefused;
  if (headers.FileHeader.Machine != IMAGE_FILE_MACHINE_AMD64) return "is not a program for x86-64";
  IMAGE_DATA_DIRECTORY *const directories = headers.OptionalHeader.DataDirectory;
  if (headers.OptionalHeader.NumberOfRvaAndSizes <= IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR) return "has unusual headers";
  // Windows reads no imports of such a one.
  if (IMAGE_COR20_HEADER managed = {};
      directories[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].VirtualAddress &&
      remote.read(base + directories[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].VirtualAddress, managed) &&
      managed.Flags & 1)
    return "is a program of the .NET Framework";
  if (is_confined(remote.process)) return "runs in a sandbox, or as another user";

  // The other tool may have been here.
  const DWORD old = directories[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  if (old < headers.OptionalHeader.SizeOfImage || !remote.read(base + old - kHeadSize, &block, kHeadSize) ||
      block.magic != kMagic) {
    std::memset(&block, 0, kHeadSize);
    block.magic = kMagic;
    for (size_t index = 0; index < std::size(kChanged); ++index) block.originals[index] = directories[kChanged[index]];
    name_slots(remote, headers_at, headers);
  }
  if (!find_path(block.path)) return "cannot load a DLL whose folder has no short name in ASCII, as l0guard's has not";
  const uintptr_t place = remote.allocate_above(base);
  if (!place) return kRefused;

  size_t count = 1;
  for (; old; ++count) {
    if (count + 1 == kMaxImports ||
        !remote.read(base + old + (count - 1) * sizeof *block.imports, block.imports[count]))
      return kRefused;
    if (!block.imports[count].Name || !block.imports[count].FirstThunk) break;
  }
  block.imports[count] = {};
  const auto offset_of = [&](const void *member) {
    return static_cast<DWORD>(place - base + word(member) - word(&block));
  };
  block.names[0] = block.slots[0] = IMAGE_ORDINAL_FLAG64 | 1;
  block.imports[0].OriginalFirstThunk = offset_of(block.names);
  block.imports[0].FirstThunk = offset_of(block.slots);
  block.imports[0].Name = offset_of(block.path);
  // The watcher must see all that `protect` does, and so comes first.
  if (block.has_watcher && !kIsWatcher) std::swap(block.imports[0], block.imports[1]);
  block.has_watcher |= kIsWatcher;

  const auto size = static_cast<DWORD>((count + 1) * sizeof *block.imports);
  directories[IMAGE_DIRECTORY_ENTRY_IMPORT] = {offset_of(block.imports), size};
  directories[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT] = {};
  return remote.write(place, &block, kHeadSize + size) && remote.write(headers_at, &headers, sizeof headers) ? nullptr
                                                                                                             : kRefused;
}

}  // namespace

const char *inject(HANDLE process) {
  auto *block = static_cast<Block *>(fresh_pages(sizeof(Block)));
  if (!block) return "cannot be prepared, since memory has run out";
  const char *problem = inject_with({process}, *block);
  free_pages(block, sizeof(Block));
  return problem;
}

void hide_injection() {
  const Pe program = {thread_block().process->program};
  IMAGE_OPTIONAL_HEADER64 &headers = program.headers().OptionalHeader;
  const DWORD imports = headers.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  if (imports < headers.SizeOfImage) return;
  const Block &block = *program.at<const Block>(imports - kHeadSize);
  for (size_t index = 0; block.magic == kMagic && index < std::size(kChanged); ++index)
    overwrite(headers.DataDirectory[kChanged[index]], block.originals[index]);
}

}  // namespace l0guard::inject
