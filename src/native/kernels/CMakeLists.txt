cmake_minimum_required(VERSION 3.21)
project(tiled_kernels CXX)

find_package(hip REQUIRED)

add_library(tiled_kernels SHARED attention/attention.cpp convolution/convolution.cpp gemm/gemm.cpp c_names.cpp)
target_compile_features(tiled_kernels PUBLIC cxx_std_17)
target_compile_options(tiled_kernels PRIVATE -Wall --offload-compress)
target_include_directories(tiled_kernels INTERFACE $<INSTALL_INTERFACE:include>)
target_link_libraries(tiled_kernels PUBLIC hip::host PRIVATE hip::device)

install(TARGETS tiled_kernels EXPORT targets DESTINATION lib)
install(EXPORT targets NAMESPACE tiled:: DESTINATION lib/cmake/tiled_kernels)
install(FILES tiled_kernels-config.cmake DESTINATION lib/cmake/tiled_kernels)
foreach(header attention/attention.hpp convolution/convolution.hpp core/queue.hpp gemm/gemm.hpp)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION include/tiled/${folder})
endforeach()
