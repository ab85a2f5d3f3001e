cmake_minimum_required(VERSION 3.20)
project(gpu_emulator CXX)

option(GPU_EMULATOR_WERROR "Treat compiler warnings as errors" OFF)

# LLVM's own CMake package would ask for the development files of everything that LLVM uses.
find_path(LLVM_HEADERS llvm-c/Disassembler.h PATH_SUFFIXES lib/llvm/include REQUIRED)
find_library(LLVM_LIBRARY LLVM HINTS ${LLVM_HEADERS}/.. PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH REQUIRED)
find_path(HSA_HEADERS hsa/amd_hsa_queue.h REQUIRED)
find_path(DRM_HEADERS amdgpu.h PATH_SUFFIXES libdrm REQUIRED)
find_package(Threads REQUIRED)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${LLVM_HEADERS} ${HSA_HEADERS} ${DRM_HEADERS})
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${GPU_EMULATOR_WERROR}>:-Werror>)
# Registers are read as any type, integers wrap, and every float operation rounds once.
add_compile_options(-fno-strict-aliasing -fwrapv -ffp-contract=off -fno-math-errno -fno-trapping-math)
# Only the loops over lanes repay the optimizer's time: see `device` below.
add_compile_options(-O1)
link_libraries(${CMAKE_DL_LIBS})
add_link_options(LINKER:--as-needed)

set(private_lib lib/gpu_emulator)

add_library(common OBJECT common/suppressions.cpp common/target.cpp)

add_executable(gpu-emulator launcher/main.cpp launcher/options.cpp launcher/topology.cpp)
target_link_libraries(gpu-emulator common)
set_target_properties(gpu-emulator PROPERTIES INSTALL_RPATH $ORIGIN/../${private_lib})
# AddressSanitizer's dlopen forgets the caller's RUNPATH, but the program's RPATH still applies.
target_link_options(gpu-emulator PRIVATE LINKER:--disable-new-dtags)
install(TARGETS gpu-emulator DESTINATION bin)

add_library(gpu_emulator MODULE preload/preload.cpp)
target_compile_options(gpu_emulator PRIVATE -fno-exceptions -fno-threadsafe-statics -U_FORTIFY_SOURCE)
set_target_properties(gpu_emulator PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS gpu_emulator DESTINATION ${private_lib})
install(FILES suppressions.txt DESTINATION ${private_lib})

add_library(kernel_recorder MODULE profile/recorder.cpp)
target_compile_options(kernel_recorder PRIVATE -fno-exceptions -fno-threadsafe-statics)
install(TARGETS kernel_recorder DESTINATION ${private_lib})

add_library(portable OBJECT
  check/barriers.cpp check/checker.cpp check/loads.cpp report/debugger.cpp report/report.cpp report/source_lines.cpp
  driver/aql_queue.cpp driver/driver.cpp driver/events.cpp driver/gpu.cpp driver/memory.cpp driver/poller.cpp
  driver/sdma_queue.cpp
  dispatch/dispatch.cpp dispatch/kernel.cpp dispatch/statistics.cpp dispatch/thread_pool.cpp
  isa/assembly.cpp isa/control_flow.cpp isa/memory_decode.cpp isa/program.cpp isa/scalar_alu.cpp isa/small_floats.cpp
  isa/operations.cpp isa/vector_decode.cpp)
set(lane_loops
  check/races.cpp dispatch/workgroup.cpp
  isa/atomics.cpp isa/cross_lane.cpp isa/matrix.cpp isa/memory_access.cpp isa/vector_alu.cpp
  isa/operations_convert.cpp isa/operations_dot.cpp isa/operations_float.cpp isa/operations_integer.cpp)
set_source_files_properties(dispatch/workgroup.cpp isa/scalar_alu.cpp isa/control_flow.cpp
  check/barriers.cpp check/checker.cpp PROPERTIES COMPILE_OPTIONS -O2)

# The device library is built for any x86-64 and again for AVX2. The dynamic loader chooses between them.
function(device name folder)
  add_library(${name} MODULE ${lane_loops})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} common portable ${LLVM_LIBRARY} Threads::Threads)
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
  file(RELATIVE_PATH llvm /${folder} /lib/llvm/lib)
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME gpu_emulator_device LIBRARY_OUTPUT_DIRECTORY ${folder} INSTALL_RPATH $ORIGIN/${llvm})
  install(TARGETS ${name} DESTINATION ${folder})
endfunction()
device(device ${private_lib})
device(device_avx2 ${private_lib}/glibc-hwcaps/x86-64-v3 -march=x86-64-v3 -O2 -ftree-vectorize
  $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic -fpeel-loops -fno-tree-loop-distribute-patterns>)

add_executable(coverage EXCLUDE_FROM_ALL tools/coverage.cpp ${lane_loops})
target_link_libraries(coverage common portable ${LLVM_LIBRARY} Threads::Threads)
