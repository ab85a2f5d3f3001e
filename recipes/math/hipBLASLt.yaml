summary: Matrix products with a fused bias and activation, and with 8-bit floats
license: MIT
source:
  git: https://github.com/ROCm/hipBLASLt
  ref: rocm-6.4.3
depends: [hip, hipBLAS-common, rocm_cmake, rocminfo]
host_packages: [git, msgpack]
build_requires: [joblib==1.4.2, msgpack==1.1.1, PyYAML==6.0.3]
gpu: true
unsupported:
  gfx803: &old it has no kernels for a GPU without matrix instructions
  gfx90[026c]: *old
  gfx10*: *old
  gfx950: &new this release has no kernels for it
  gfx115[23]: *new
env:
  PYTHONPATH: ${SOURCE_DIR}/tensilelite
prepare: |
  cd "$SOURCE_DIR/tensilelite/Tensile"
  # Its own fork of Tensile runs from the source, and not from a virtualenv that pip fills.
  sed -i '/^ *virtualenv_install *(/d' "$SOURCE_DIR/CMakeLists.txt"
  sed -i -E '/bin\/activate|^deactivate/d' Ops/gen_assembly.sh
  # It would prefer the compiler and the bundler in /opt/rocm.
  sed -i -E 's|Path\("/opt/rocm/(lib/)?|Path(os.environ["ROCM_PATH"], "|' Utilities/Toolchain.py
  # It takes any clang but AMD's for version 0, and then writes gfx12 assembly in an old syntax.
  sed -i -E -e "s/'AMD clang version'/'clang version'/" \
    -e "/AMDClangVersion/s/line\.split\(\)\[3\]/line.partition('version')[2].split()[0]/" Common.py
  # msgpack's headers are all it needs, and their CMake package's name depends on the distribution.
  sed -i '/find_package(msgpack/d' Source/lib/CMakeLists.txt
cmake:
  HIPBLASLT_ENABLE_MARKER: OFF
  Tensile_DIR: ${SOURCE_DIR}/tensilelite/Tensile/cmake
  Tensile_ROOT: ${SOURCE_DIR}/tensilelite/Tensile
  Tensile_CPU_THREADS: ${JOBS}
  VIRTUALENV_BIN_DIR: ${BUILD_DIR}/../venv/bin
checks:
  - cmake_package: hipblaslt
    link: [roc::hipblaslt, hip::host]
    cpp: |
      #include <hipblaslt/hipblaslt.h>
      int main() { int version; return hipblasLtGetVersion(nullptr, &version) != HIPBLAS_STATUS_NOT_INITIALIZED; }
  # Its kernels are files beside the library.
  - for target in ${GPU_TARGETS//;/ }; do ls "$ROCM_PATH"/lib/hipblaslt/library/TensileLibrary*"${target%%:*}"*; done
evidence: {git: untested}
