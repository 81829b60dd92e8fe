# The mocks and the scenes. They all go in one folder, where they find each other.
add_library(l0guard_os STATIC src/testkit/os/${L0GUARD_OS}.cpp src/testkit/mock/journal.cpp)
l0guard_injected_flags(l0guard_os)

function(l0guard_mock_library target type)
  list(TRANSFORM ARGN REPLACE ".+" "src/testkit/mock/\\0.cpp")
  add_library(${target} ${type} ${ARGN})
endfunction()
l0guard_mock_library(l0guard_mock_loader SHARED loader services tracing)
l0guard_mock_library(l0guard_mock_driver MODULE
  call commands devices driver events memory metrics modules objects queues releases sysman tables tracing work)
add_library(l0guard_scenes SHARED src/testkit/scenes/stage.cpp src/testkit/scenes/steps.cpp
  src/testkit/scenes/application.cpp)
add_library(l0guard_scene_stopper MODULE src/testkit/scenes/stopper.cpp)
add_library(l0guard_scene_notes MODULE src/testkit/scenes/notes.cpp src/testkit/scenes/application.cpp)
add_library(l0guard_scene_client MODULE src/testkit/scenes/client.cpp)
add_executable(l0guard_stage src/testkit/scenes/main.cpp)

set(l0guard_mock_targets
  l0guard_mock_loader l0guard_mock_driver l0guard_scenes
  l0guard_scene_stopper l0guard_scene_notes l0guard_scene_client l0guard_stage)
foreach(target ${l0guard_mock_targets})
  l0guard_injected_flags(${target})
  target_link_libraries(${target} PRIVATE l0guard_os)
  # The empty expression keeps multi-configuration generators from adding a subfolder.
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock$<0:> RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock$<0:>)
  if(WIN32)
    set_target_properties(${target} PROPERTIES PREFIX "")
  endif()
endforeach()

set_target_properties(l0guard_mock_loader PROPERTIES OUTPUT_NAME ze_loader)
if(NOT WIN32)
  # Not SOVERSION, whose links a wheel turns into copies.
  set_target_properties(l0guard_mock_loader PROPERTIES SUFFIX .so.1)
  # Its tables must hold its own functions, and not those of a tracer that is preloaded in front of it.
  target_link_options(l0guard_mock_loader PRIVATE LINKER:-Bsymbolic-functions)
endif()
target_compile_definitions(l0guard_scenes PRIVATE L0GUARD_STAGE_LIBRARY)
target_link_libraries(l0guard_scene_client PRIVATE l0guard)
target_link_libraries(l0guard_stage PRIVATE l0guard_scenes)
set_target_properties(l0guard_stage PROPERTIES INSTALL_RPATH $ORIGIN)
file(RELATIVE_PATH l0guard_mock_to_lib ${CMAKE_INSTALL_PREFIX}/mock ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(l0guard_scene_client PROPERTIES INSTALL_RPATH $ORIGIN/${l0guard_mock_to_lib})
