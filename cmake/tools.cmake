# What the commands load into other programs, on Linux. None of it is part of libl0guard.
add_library(l0guard_redirect MODULE src/tools/redirect.cpp src/tools/static_tls.cpp src/tools/module.cpp)
add_library(l0guard_protect MODULE src/tools/protect.cpp src/tools/module.cpp)
set(l0guard_check_sources audit call handles life objects report stack sync thunks)
list(TRANSFORM l0guard_check_sources REPLACE ".+" "src/tools/check/\\0.cpp")
add_library(l0guard_check MODULE ${l0guard_check_sources} src/tools/module.cpp)

set(l0guard_tool_targets l0guard_redirect l0guard_protect l0guard_check)
foreach(target ${l0guard_tool_targets})
  l0guard_injected_flags(${target})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools$<0:>)
endforeach()
