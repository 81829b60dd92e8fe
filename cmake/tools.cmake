# What the commands load into other programs, on Linux. None of it is part of libl0guard.
set(l0guard_linker_sources src/tools/linker/module.cpp)
add_library(l0guard_redirect MODULE src/tools/linker/redirect.cpp src/tools/linker/static_tls.cpp ${l0guard_linker_sources})
foreach(tool check protect)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/tools/${tool}/*.cpp)
  add_library(l0guard_${tool} MODULE ${sources} ${l0guard_linker_sources})
endforeach()

set(l0guard_tool_targets l0guard_redirect l0guard_protect l0guard_check)
foreach(target ${l0guard_tool_targets})
  l0guard_injected_flags(${target})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools$<0:>)
endforeach()
