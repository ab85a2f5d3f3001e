# Who provides a header, library, CMake package or program. Names are in lower case, without .h, .hpp, .pc or .so.

# Parts of ROCm, and the recipe that builds each.
recipes:
  '(lib)?(amdhip64|hiprtc(-builtins)?|hip_hcc)|hip(/.*|-lang|_runtime(_api)?| runtime)?|cmake_hip_compiler': hip
  'hipcc|hipconfig': hipcc
  'amdclang(\+\+)?': amdclang
  '(lib)?(hsa-runtime64|hsakmt)|hsa(kmt)?/.*': rocr_runtime
  '(lib)?amd_comgr(/.*)?': comgr
  'amddevicelibs|rocm device library': device_libs
  'rocm|rocmcmakebuildtools': rocm_cmake
  '(lib)?rocm-core(/.*)?|rocm_version': rocm_core
  'rocminfo|rocm_agent_enumerator': rocminfo
  '(lib)?rocm[_-]smi(64)?(/.*)?': rocm_smi_lib
  '(lib)?amd[_-]smi(/.*)?': amdsmi
  '(lib)?amdocl64': opencl
  '(lib)?(omptarget|ompdevice)': openmp_offload
  '(lib)?(roctracer|roctx)(64)?(/.*)?': roctracer
  'hipify-(perl|clang)': hipify
  'hipblas-common(/.*)?': hipBLAS-common
  '(lib)?hipblaslt(/.*)?': hipBLASLt
  '(lib)?hipblas(/.*)?': hipBLAS
  '(lib)?rocblas(/.*)?': rocBLAS
  '(lib)?hipfft(/.*)?': hipFFT
  '(lib)?rocfft(/.*)?': rocFFT
  '(lib)?hiprand(/.*)?': hipRAND
  '(lib)?rocrand(/.*)?': rocRAND
  '(lib)?hipsolver(/.*)?': hipSOLVER
  '(lib)?rocsolver(/.*)?': rocSOLVER
  '(lib)?hipsparse(/.*)?': hipSPARSE
  '(lib)?rocsparse(/.*)?': rocSPARSE
  'hipcub(/.*)?': hipCUB
  'rocprim(/.*)?': rocPRIM
  'rocthrust|thrust/.*': rocThrust
  '(lib)?miopen(/.*)?': MIOpen
  '(lib)?rccl(/.*)?': rccl
  'half/half': half
  'tensile': Tensile

# Parts of ROCm that have no recipe.
lacking:
  'rocwmma(/.*)?': rocWMMA
  '(lib)?hipsparselt(/.*)?': hipSPARSELt
  '(lib)?hiptensor(/.*)?': hipTensor
  '(lib)?rocalution(/.*)?': rocALUTION
  '(lib)?rocprofiler(64|-\w+|-sdk-roctx)?(/.*)?|(lib)?hsa-amd-aqlprofile64': rocprofiler
  '(lib)?migraphx(_\w+)?(/.*)?': MIGraphX
  'composable_kernel|ck(_tile)?/.*': composable_kernel
  '(lib)?rocdecode(/.*)?': rocDecode
  '(lib)?rocjpeg(/.*)?': rocJPEG
  '(lib)?(amd-|rocm-)dbgapi(/.*)?': ROCdbgapi

# Tools and CMake packages that are installed as Python packages, and the name of each.
python:
  'pybind11': pybind11
  'nanobind': nanobind
  'torch': torch
  'cython3?': Cython
  'f2py3?': numpy
  'sphinx(-build)?': Sphinx
  '(llvm-)?lit': lit

# Programs that come from pip as often as from the host.
also_python:
  'ninja': ninja
  'cmake': cmake
  'meson': meson
  'patchelf': patchelf
  'swig': swig

# The host's packages, for apt, dnf and pacman.
host:
  '(lib)?drm(_amdgpu|_fourcc|/.*)?|xf86drm|amdgpu(_drm)?': libdrm-dev libdrm-devel libdrm
  '(lib)?numa(if)?': libnuma-dev numactl-devel numactl
  '(lib|g)?elf': libelf-dev elfutils-libelf-devel libelf
  'elfutils/.*|(lib)?dw|dwarf': libdw-dev elfutils-devel libelf
  '(lib)?z|zlib': zlib1g-dev zlib-devel zlib
  '(lib)?zstd': libzstd-dev libzstd-devel zstd
  'bzlib|bzip2|(lib)?bz2': libbz2-dev bzip2-devel bzip2
  '(lib)?lzma': liblzma-dev xz-devel xz
  '(lib)?xml2|libxml/.*|libxml-2.0': libxml2-dev libxml2-devel libxml2
  'e?gl(/.*)?|libgl|opengl': libgl-dev libglvnd-devel libglvnd
  'x11(/.*)?': libx11-dev libX11-devel libx11
  'openssl(/.*)?|(lib)?(ssl|crypto)': libssl-dev openssl-devel openssl
  '(lib)?sqlite3': libsqlite3-dev sqlite-devel sqlite
  'boost([/_].*)?': libboost-all-dev boost-devel boost
  'msgpack.*': libmsgpack-dev msgpack-devel msgpack-cxx
  'nlohmann.*': nlohmann-json3-dev json-devel nlohmann-json
  'fmt(/.*)?': libfmt-dev fmt-devel fmt
  'eigen.*': libeigen3-dev eigen3-devel eigen
  'gtest(/.*)?': libgtest-dev gtest-devel gtest
  '(google/)?protobuf(/.*)?|protoc': libprotobuf-dev protobuf-devel protobuf
  '(lib)?(open|c)?blas|lapack': libopenblas-dev openblas-devel openblas
  'fftw3?': libfftw3-dev fftw-devel fftw
  'mpi': libopenmpi-dev openmpi-devel openmpi
  'omp|openmp(_c|_cxx)?': libomp-dev libomp-devel openmp
  '(lib)?ffi': libffi-dev libffi-devel libffi
  'n?curses|(lib)?tinfo|terminfo': libncurses-dev ncurses-devel ncurses
  '(lib)?curl(/.*)?': libcurl4-openssl-dev libcurl-devel curl
  '(lib)?udev': libudev-dev systemd-devel systemd-libs
  '(lib)?pciaccess': libpciaccess-dev libpciaccess-devel libpciaccess
  '(lib)?va(/.*)?': libva-dev libva-devel libva
  '(lib)?jpeg(lib)?': libjpeg-dev libjpeg-turbo-devel libjpeg-turbo
  '(lib)?png': libpng-dev libpng-devel libpng
  '(lib)?aio': libaio-dev libaio-devel libaio
  '(lib)?gmp': libgmp-dev gmp-devel gmp
  '(lib)?expat': libexpat1-dev expat-devel expat
  'python|pyconfig': python3-dev python3-devel python
  'cmath|cstd\w+|iostream|string|vector|algorithm|type_traits|(lib)?stdc\+\+': libstdc++-VERSION-dev libstdc++-devel gcc
  '[gc]\+\+|g?cc|cmake_c(xx)?_compiler': g++ gcc-c++ gcc
  '(lib)?gfortran|cmake_fortran_compiler': gfortran gcc-gfortran gcc-fortran
  'pkg-?config': pkg-config pkgconf-pkg-config pkgconf
  'ninja': ninja-build ninja-build ninja
  'makeinfo': texinfo texinfo texinfo
  'xxd': xxd xxd tinyxxd
  'bison': bison bison bison
  'flex': flex flex flex
  'perl': perl perl perl
  'patchelf': patchelf patchelf patchelf
  'git': git git git
  'make|unix': make make make
