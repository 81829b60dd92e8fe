cmake_minimum_required(VERSION 3.18...4.1)
project(tracer CXX)

find_package(l0guard CONFIG REQUIRED)
find_library(ZE_LOADER ze_loader REQUIRED)

add_library(tracer MODULE tracer.cpp)
target_compile_features(tracer PRIVATE cxx_std_17)
set_target_properties(tracer PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(tracer PRIVATE l0guard::l0guard ${ZE_LOADER})
