# What `check` and `protect` put into other programs, on Windows. None of it is part of libl0guard.
set(src ${l0guard_SOURCE_DIR}/src)
file(GLOB seam CONFIGURE_DEPENDS ${src}/inject/*.cpp ${src}/inject/windows/*.cpp)
list(FILTER seam EXCLUDE REGEX "/(injection|schedule)\\.cpp$")
add_library(l0guard_seam OBJECT ${seam})

file(GLOB sources CONFIGURE_DEPENDS ${src}/check/*.cpp ${src}/check/windows/*.cpp)
list(FILTER sources EXCLUDE REGEX "/check/death\\.cpp$")
add_library(l0guard_check MODULE ${sources} ${src}/inject/windows/injection.cpp ${src}/inject/windows/schedule.cpp)
target_compile_definitions(l0guard_check PRIVATE L0GUARD_WATCHER)

file(GLOB sources CONFIGURE_DEPENDS ${src}/protect/windows/*.cpp)
list(FILTER sources EXCLUDE REGEX "/watchdog\\.cpp$")
add_library(l0guard_protect MODULE ${sources} ${src}/protect/python.cpp ${src}/inject/windows/injection.cpp)
add_executable(l0guard_watchdog ${src}/protect/windows/watchdog.cpp ${src}/inject/windows/asking.cpp)

target_link_libraries(l0guard_check PRIVATE l0guard_seam)
target_link_libraries(l0guard_protect PRIVATE l0guard_seam)
set(l0guard_tool_targets l0guard_check l0guard_watchdog)
foreach(target l0guard_seam l0guard_protect ${l0guard_tool_targets})
  l0guard_injected_flags(${target})
  # A program may have any C runtime or none, so the tools bring no DLL of Visual C++'s.
  set_target_properties(${target} PROPERTIES PREFIX "" MSVC_RUNTIME_LIBRARY MultiThreaded
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools$<0:> RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools$<0:>)
  if(MSVC)
    # 4324 is about the padding around a CONTEXT, and 5030 about GCC's attributes, which are only for speed.
    target_compile_options(${target} PRIVATE /wd4324 /wd5030 /bigobj /FI${src}/inject/windows/msvc.hpp)
    # Otherwise a function's address may be that of a jump to it.
    target_link_options(${target} PRIVATE /INCREMENTAL:NO)
  endif()
endforeach()
