# Each of these would compile the CPU's kernels once more.
foreach(extension AVX2 AVX512)
  foreach(attempt 1 2 3)
    set(CXX_HAS_${extension}_${attempt} "")
  endforeach()
endforeach()
set(CAFFE2_COMPILER_SUPPORTS_AVX512_EXTENSIONS "")

# Names are then mangled as by GCC, and as in the HIP files.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fclang-abi-compat=17>)

# Given a clang, FindHIP would go round ccache.
set(HIP_CXX_COMPILER c++)
