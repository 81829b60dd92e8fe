# A project in C alone that uses l0guard: from SOURCE by subdirectory or FetchContent, or else installed.
cmake_minimum_required(VERSION 3.18...4.1)
project(consumer C)

if(FETCH)
  include(FetchContent)
  FetchContent_Declare(l0guard SOURCE_DIR ${SOURCE})
  FetchContent_MakeAvailable(l0guard)
elseif(SOURCE)
  add_subdirectory(${SOURCE} l0guard)
else()
  find_package(l0guard 0.1 CONFIG REQUIRED)
endif()

foreach(library l0guard static)
  add_executable(with_${library} consumer.c)
  target_link_libraries(with_${library} PRIVATE l0guard::${library})
endforeach()
