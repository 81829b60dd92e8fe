// The little of a C++ library that is not in libc++'s headers. Throwing and catching are vcruntime140.dll's.
#include <cstdlib>
#include <exception>
#include <new>
#include <typeinfo>

void *operator new(size_t size) { return std::malloc(size); }
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

// The description of each type that is thrown points to it, and nothing calls through it.
extern const void *const kTypeInfoTable __asm__("??_7type_info@@6B@");
const void *const kTypeInfoTable = nullptr;

extern "C" int __uncaught_exceptions();  // NOLINT(bugprone-reserved-identifier)
// NOLINTNEXTLINE(bugprone-std-namespace-modification): this file is the library that defines it
int std::uncaught_exceptions() noexcept { return __uncaught_exceptions(); }

// std::function refers to these.
#ifdef _LIBCPP_VERSION  // the linter has libstdc++
int std::type_info::__compare(const type_info &other) const noexcept { return this == &other ? 0 : 1; }
#endif
std::exception::~exception() noexcept = default;
std::bad_alloc::~bad_alloc() noexcept = default;
std::bad_array_new_length::~bad_array_new_length() noexcept = default;
const char *std::exception::what() const noexcept { return "an exception"; }
const char *std::bad_alloc::what() const noexcept { return "no memory"; }
const char *std::bad_array_new_length::what() const noexcept { return "too long an array"; }
