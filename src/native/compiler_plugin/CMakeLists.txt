cmake_minimum_required(VERSION 3.20)
project(compiler_plugin CXX)

# LLVM's own CMake package would ask for the development files of everything that LLVM uses.
find_path(LLVM_HEADERS llvm/Plugins/PassPlugin.h PATH_SUFFIXES lib/llvm/include REQUIRED)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(SYSTEM ${LLVM_HEADERS})
# Reading LLVM's headers takes most of the time, so each library is one unit. Little of a compile is spent in this code.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-Wall -Wextra -Og -fno-rtti -fno-exceptions)

add_library(front_end_objects OBJECT unions.cpp)
add_library(back_end_objects OBJECT
  back_end.cpp back_end_plugin.cpp barrier.cpp carry.cpp division_in_ir.cpp division_in_isel.cpp dot_product.cpp
  half_register.cpp multiply_add.cpp or_all_ones.cpp other_gpus.cpp saturation.cpp short_shift.cpp sign_bytes.cpp
  trap.cpp unions_at_link.cpp)

# The plugins link no LLVM, and take its symbols from the program that loads them.
add_library(front_end MODULE front_end_plugin.cpp $<TARGET_OBJECTS:front_end_objects>)
add_library(back_end MODULE $<TARGET_OBJECTS:back_end_objects>)
set_target_properties(front_end back_end PROPERTIES PREFIX "")
install(TARGETS front_end back_end DESTINATION lib/amdgpu_corrections)

add_library(amdgpu_corrections STATIC $<TARGET_OBJECTS:front_end_objects> $<TARGET_OBJECTS:back_end_objects>)
install(TARGETS amdgpu_corrections DESTINATION lib/amdgpu_corrections)
install(FILES corrections.h DESTINATION lib/amdgpu_corrections)
install(FILES corrections.cfg corrections_lto.cfg DESTINATION llvm/bin)
