cmake_minimum_required(VERSION 3.18...4.1)
project(tracer CXX)

find_package(l0guard CONFIG REQUIRED)
find_library(ZE_LOADER ze_loader REQUIRED)
find_path(ZE_INCLUDE level_zero/layers/zel_tracing_register_cb.h REQUIRED)

# One TRACE(ze, MemFree) for each function that these headers can trace.
file(READ ${ZE_INCLUDE}/level_zero/layers/zel_tracing_register_cb.h header)
set(declaration "zelTracer([A-Za-z0-9]+)RegisterCallback\\([^)]* ([a-z]+)_pfn")
string(REGEX MATCHALL "${declaration}" functions "${header}")
list(TRANSFORM functions REPLACE "${declaration}" "TRACE(\\2, \\1)\n")
file(WRITE ${PROJECT_BINARY_DIR}/functions.inc ${functions})

add_library(tracer MODULE tracer.cpp)
target_compile_features(tracer PRIVATE cxx_std_17)
target_include_directories(tracer SYSTEM PRIVATE ${ZE_INCLUDE} ${PROJECT_BINARY_DIR})
set_target_properties(tracer PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(tracer PRIVATE l0guard::l0guard ${ZE_LOADER} ${CMAKE_DL_LIBS})
