# Each of these would compile the CPU's kernels once more.
foreach(extension AVX2 AVX512)
  foreach(attempt 1 2 3)
    set(CXX_HAS_${extension}_${attempt} "")
  endforeach()
endforeach()
set(CAFFE2_COMPILER_SUPPORTS_AVX512_EXTENSIONS "")

# Given a clang, FindHIP would go round ccache.
set(HIP_CXX_COMPILER c++)
