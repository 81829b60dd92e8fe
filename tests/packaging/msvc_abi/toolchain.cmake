# Cross-builds for MSVC's ABI and Microsoft's C runtime, with nothing of Microsoft's SDK. The C headers and the import
# libraries are Wine's, and the C++ headers are libc++'s. CMakeLists.txt adds what Microsoft's static libraries would.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

find_program(clang clang REQUIRED)
file(REAL_PATH ${clang} llvm)
cmake_path(GET llvm PARENT_PATH llvm)
# clang takes its mode from its name.
file(CREATE_LINK ${llvm}/clang ${CMAKE_BINARY_DIR}/clang-cl SYMBOLIC)
set(CMAKE_C_COMPILER ${CMAKE_BINARY_DIR}/clang-cl CACHE FILEPATH "")
set(CMAKE_CXX_COMPILER ${CMAKE_BINARY_DIR}/clang-cl CACHE FILEPATH "")
set(CMAKE_LINKER ${llvm}/lld-link CACHE FILEPATH "")
set(CMAKE_AR ${llvm}/llvm-lib CACHE FILEPATH "")
set(CMAKE_RC_COMPILER ${llvm}/llvm-rc CACHE FILEPATH "")

set(wine $ENV{L0GUARD_WINDOWS_WINE}/root/usr)
set(headers "-imsvc ${wine}/include/wine/wine/msvcrt -imsvc ${wine}/include/wine/wine/windows")
set(CMAKE_C_FLAGS_INIT "/X /Zl /GS- /Z7 -fms-compatibility-version=19.29 -D_UCRT -DWINE_UNICODE_NATIVE ${headers}")
set(CMAKE_CXX_FLAGS_INIT "-imsvc ${llvm}/../include/c++/v1 ${CMAKE_C_FLAGS_INIT} /Zc:threadSafeInit-")
string(APPEND CMAKE_CXX_FLAGS_INIT " -D_LIBCPP_NO_VCRUNTIME -D_LIBCPP_DISABLE_VISIBILITY_ANNOTATIONS")
string(APPEND CMAKE_CXX_FLAGS_INIT " -D_LIBCPP_HAS_NO_THREADS -D_LIBCPP_HAS_NO_LOCALIZATION")
# Wine's math.h lacks what <cmath> needs, which <atomic> includes and does not use.
string(APPEND CMAKE_CXX_FLAGS_INIT " -D_LIBCPP_CMATH")

set(imports ${wine}/lib/x86_64-linux-gnu/wine/x86_64-windows)
file(CREATE_LINK ${imports}/libadvapi32.a ${CMAKE_BINARY_DIR}/advapi32.lib SYMBOLIC)
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "/debug /nodefaultlib /manifest:no /libpath:${imports}")
endforeach()
foreach(language C CXX)
  set(CMAKE_${language}_STANDARD_LIBRARIES "libvcruntime140.a libucrtbase.a libkernel32.a libntdll.a" CACHE STRING "")
endforeach()
