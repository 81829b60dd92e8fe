# The library and its clients, the tools and the mock, built by clang-cl at /W4 /WX. It needs toolchain.cmake.
cmake_minimum_required(VERSION 3.21...4.1)
project(l0guard_msvc_abi C CXX)

add_library(startup STATIC dll_startup.c program_startup.c sections.c cpp_runtime.cpp)
set_target_properties(startup PROPERTIES CXX_STANDARD 17)
link_libraries(startup)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(L0GUARD_WERROR ON)
set(L0GUARD_MOCKS ON)
add_subdirectory(../../.. l0guard)
# Most of the time would go on reading the same headers.
set_target_properties(l0guard l0guard_auto PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# ccache 4.7 takes their options for GCC's, and puts the objects in the wrong place.
set(CMAKE_CXX_COMPILER_LAUNCHER "")
include(../../../cmake/windows_tools.cmake)
target_compile_options(l0guard_seam PRIVATE /FI${PROJECT_SOURCE_DIR}/missing.h)
# To save time. What depends on frames and registers is in the seam.
foreach(target l0guard_check l0guard_mock_driver l0guard_mock_loader)
  target_compile_options(${target} PRIVATE /Od)
endforeach()

function(add_tracer name source library)
  add_library(${name} MODULE ${source})
  l0guard_common_flags(${name})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

add_tracer(unguarded ../../guard/auto/dll_main_windows.c startup)
add_tracer(auto_c ../../guard/auto/dll_main_windows.c l0guard::auto)
# The flag is in every file of a module, and in either language.
file(CONFIGURE OUTPUT second.cpp CONTENT "")
target_sources(auto_c PRIVATE ${PROJECT_BINARY_DIR}/second.cpp)
add_tracer(cpp_client tracer.cpp l0guard::l0guard)
