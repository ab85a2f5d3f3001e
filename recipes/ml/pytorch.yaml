summary: PyTorch with ROCm and torch.distributed
license: BSD-3-Clause
source:
  git: https://github.com/pytorch/pytorch
  ref: v2.6.0
  tree: 818920d89bb634f5c41bf81e5f582669f78dff7b
  prefer_archive: true
  submodules: true
  only_submodules:
    [third_party/FP16, third_party/cpp-httplib, third_party/eigen, third_party/flatbuffers, third_party/fmt,
     third_party/gloo, third_party/kineto, third_party/nlohmann, third_party/onnx, third_party/pocketfft,
     third_party/protobuf, third_party/psimd]
  debian:
    package: pytorch
    suite: trixie
    version: 2.6.0+dfsg
    sha256: 099a9601bc40d67656e75735c44abedb0fbe92d08817852ab7472eebb7e6ddff
    url: https://snapshot.debian.org/file/661663924b39b8d831f02b1382b8a3dfc16cb603
    fill:
      third_party/FP16:
        {package: fp16, suite: trixie, version: 0.0~git20200514.4dfe081,
         sha256: 7d7782b37b74136e0e12593a2a93ccbe7db831f4374cc408e44623d9b708b54e,
         url: https://snapshot.debian.org/file/5d3f9478229ffa7a16beee58efe0af9285e856bf}
      third_party/cpp-httplib:
        {package: cpp-httplib, suite: trixie, version: 0.18.7,
         sha256: c88f6495da71e778c82c22995b547a92ceb41cc4016f9028df67106a24b9210d,
         url: https://snapshot.debian.org/file/ec7191a91fa918e057e29dc1237ff61f6505809f}
      third_party/eigen:
        {package: eigen3, suite: trixie, version: 3.4.0,
         sha256: b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626,
         url: https://snapshot.debian.org/file/3e8a1aa6ac5c7fafce69688242590fd365c1d3c5}
      third_party/flatbuffers:
        {package: flatbuffers, suite: trixie, version: 23.5.26+dfsg,
         sha256: 0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b,
         url: https://snapshot.debian.org/file/65378ac5bb48d1ec4c2ea0c3656e94c9d170709a}
      third_party/fmt:
        {package: fmtlib, suite: trixie, version: 10.1.1+ds1,
         sha256: 7000f214d2628f04174822f8048c573f1608194408d7931121595a03f1c18a17,
         url: https://snapshot.debian.org/file/df27a8b59ddf3dc0643a234da46e4cddc15c5365}
      third_party/gloo:
        {package: gloo, suite: trixie, version: 0.0~git20231202.5354032,
         sha256: 66d6fadb7b07cfcff08f74ae2acfab504e780d6b7536ee74d2011718cda25030,
         url: https://snapshot.debian.org/file/33f67b930e60c4d2e398de5c2e831d2d3c9b4369}
      third_party/kineto:
        {package: pytorch, suite: trixie, version: 2.6.0+dfsg, subdir: kineto,
         sha256: 3290d4e5168b6e44191882213f61ad41c134a912fe11a44364c2e74f81f68af0,
         url: https://snapshot.debian.org/file/59c19517353ab9e077e3ec03ae49156125bb4abb}
      third_party/nlohmann:
        {package: nlohmann-json3, suite: trixie, version: 3.11.3,
         sha256: 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406,
         url: https://snapshot.debian.org/file/2074caa675f8097d9b03c0f4976ffc3410170937}
      third_party/onnx:
        {package: onnx, suite: trixie, version: 1.17.0,
         sha256: 8d5e983c36037003615e5a02d36b18fc286541bf52de1a78f6cf9f32005a820e,
         url: https://snapshot.debian.org/file/88ce928e394c0ac7b908e0a210cc5a4c483b7a07}
      third_party/pocketfft:
        {package: pytorch, suite: trixie, version: 2.6.0+dfsg, subdir: pocketfft,
         sha256: 3290d4e5168b6e44191882213f61ad41c134a912fe11a44364c2e74f81f68af0,
         url: https://snapshot.debian.org/file/59c19517353ab9e077e3ec03ae49156125bb4abb}
      third_party/protobuf:
        {package: protobuf, suite: trixie, version: 3.21.12,
         sha256: 930c2c3b5ecc6c9c12615cf5ad93f1cd6e12d0aba862b572e076259970ac3a53,
         url: https://snapshot.debian.org/file/7aec582dff3ab784ca7d2a2c99e59c64e8866fb5}
      third_party/psimd:
        {package: psimd, suite: trixie, version: 0.0~git20200517.072586a,
         sha256: 32bbce81289866e3419e36cab6541bbddb6d45d3db10a7dcd2598dc9d0c8c6f4,
         url: https://snapshot.debian.org/file/5367bef03ec385de059d33937b97c208cd7e6bdf}
depends: [cpuinfo, hipBLAS, hipCUB, hipFFT, hipRAND, hipSOLVER, hipSPARSE, rccl, rocm_core, rocThrust, roctracer, sleef]
runs: []
optional:
  hipBLASLt: there are no 8-bit float products, and a linear layer adds its bias in a second step
  MIOpen: convolutions, batch normalisation and RNNs use PyTorch's own slower kernels
  rccl: torch.distributed has only the Gloo back end
host_packages: [openblas, python-headers]
build_requires: [numpy==2.2.6, packaging==25.0, pybind11==2.13.6, PyYAML==6.0.3, setuptools==80.9.0]
gpu: true
kernels: [lib/python*/site-packages/torch/lib/libtorch_hip.so]
compiler: sdk
# A file stays out of groups if one of its own names, such as a `min` for int, would hide or clash with a neighbour's.
compile:
  - files: [build/aten/src/ATen/native/*]  # the CPU's kernels, once for each instruction set
    headers: [ATen/core/ATen_pch.h, ATen/Dispatch.h, ATen/Parallel.h, ATen/cpu/vec/functional.h, ATen/native/cpu/Loops.h]
  - &gpu
    files: ["*Pool*.hip", "*/UpSampleNearest*.hip", "*/EmbeddingBackwardKernel.hip", "*/Shape.hip", "*/Unique.hip"]
    headers:
      [hip/hip_runtime.h, ATen/core/ATen_pch.h, ATen/core/Tensor.h, ATen/Dispatch.h, ATen/TensorUtils.h,
       ATen/hip/HIPContext.h, ATen/native/hip/Loops.cuh]
    harmless_macros: &harmless [TORCH_ASSERT_*, _USE_MATH_DEFINES]
  - {<<: *gpu, files: "*.hip", group: 6}
  - &aten
    files:
      [build/aten/*, aten/*/linalg/*, aten/*/core/library.cpp, "*/BatchRulesViews.cpp", "*/ConvolutionMM2d.cpp", "*/LossNLL.cpp",
       "*/AffineQuantizer.cpp", "*/quantized/cpu/A*", "*/UpSampleNearest3d.cpp", "*/qmul.cpp", "*/HIPBlas.cpp",
       "*/frontend/error_report.cpp", "*/frontend/*_parser.cpp", "*/lexer.cpp", "*/source_range.cpp", "*/strtod.cpp"]
    headers:
      [ATen/core/ATen_pch.h, ATen/core/Tensor.h, ATen/Dispatch.h, ATen/TensorIterator.h, ATen/TensorUtils.h,
       ATen/core/dispatch/Dispatcher.h, torch/library.h]
    harmless_macros: *harmless
  - {<<: *aten, files: aten/*, group: 12}
  - &torch
    files:
      ["*/generated/*", torch/*/runtime/register_*, torch/*/runtime/symbolic_s*, torch/*Manual.cpp, torch/*/c10d/Functional.cpp,
       torch/*/export_module.cpp, torch/*/xnnpack_rewrite.cpp, torch/*/vulkan_rewrite.cpp, torch/*/ir_cloner.cpp,
       torch/*/shim_common.cpp, torch/*/conv2d.cpp, torch/*/memory_snapshot.cpp, torch/*/python_variable.cpp, torch/*/nccl.cpp]
    headers: [ATen/ATen.h, torch/library.h, torch/csrc/autograd/function.h, torch/csrc/jit/api/module.h]
    harmless_macros: *harmless
  - {<<: *torch, files: torch/csrc/*, group: 12}
  - {files: third_party/protobuf/*/java/*, headers: &standard [algorithm, functional, map, memory, mutex, sstream, string, unordered_map]}
  - {files: [c10/core/*, c10/util/*, third_party/protobuf/*], group: 8, headers: *standard}
  - {files: [third_party/gloo/*, third_party/onnx/*], headers: *standard}
env:
  PYTORCH_ROCM_ARCH: ${GPU_TARGETS}
  PYTORCH_BUILD_VERSION: 2.6.0+rocm${ROCM_VERSION}
  PYTORCH_BUILD_NUMBER: 1
  # The first mangles names as GCC does, which compiles most extensions. LLVM's pass for OpenMP, which tunes nothing
  # here, takes a time that grows with the square of a file's size: six minutes for RegisterCPU.cpp.
  CXXFLAGS: -fclang-abi-compat=17 -mllvm -openmp-opt-disable -w
  LDFLAGS: -fuse-ld=lld -L${ROCM_PATH}/lib  # sleef is linked by name
  ROCM_SOURCE_DIR: ${ROCM_PATH}  # where Kineto looks for roctracer
  CMAKE_INSTALL_RPATH: $ORIGIN/../../../..;$ORIGIN/../../../../llvm/lib  # from torch/lib to the SDK's lib, and to libomp
  CMAKE_INSTALL_RPATH_USE_LINK_PATH: OFF
  BLAS: OpenBLAS
  BUILD_TEST: OFF
  USE_ROCM: ON
  USE_DISTRIBUTED: ON
  USE_GLOO: ON
  USE_KINETO: ON
  USE_NCCL: ${WITH_RCCL}
  USE_HIPBLASLT: ${WITH_HIPBLASLT}
  USE_MIOPEN: ${WITH_MIOPEN}
  USE_SYSTEM_CPUINFO: ON
  USE_SYSTEM_SLEEF: ON
  USE_SYSTEM_LIBS: OFF  # any value skips the check for submodules that this build does not use
  USE_COMPOSABLE_KERNEL: OFF
  USE_CUDA: OFF
  USE_XPU: OFF
  USE_FLASH_ATTENTION: OFF  # this one and the next download AOTriton
  USE_MEM_EFF_ATTENTION: OFF
  USE_ITT: OFF
  USE_MKLDNN: OFF
  USE_XNNPACK: OFF
  USE_FBGEMM: OFF
  USE_NNPACK: OFF
  USE_PYTORCH_QNNPACK: OFF
  USE_MAGMA: OFF
  USE_NUMA: OFF
  USE_MPI: OFF
  USE_TENSORPIPE: OFF
prepare: |
  cd "$SOURCE_DIR"
  if [ ! -e third_party/pybind11/include ]; then  # these are not fetched, and the second is never read
    mkdir -p third_party/{pybind11,opentelemetry-cpp/api/include}
    cp -r "$(python3 -c 'import pybind11; print(pybind11.get_include())')" third_party/pybind11
  fi
  # PyTorch neither looks for these headers nor installs them, and torch.compile's code needs them.
  for folder in . torch/include; do install -CDm644 -t $folder "$ROCM_PATH"/include/{cpuinfo,sleef}.h; done
  # Debian's Kineto asks for an installed fmt, though PyTorch has already added its own.
  install -CDm644 /dev/null third_party/kineto/libkineto/cmake/modules/Findfmt.cmake
  # Two files of a group could not both include these.
  for header in aten/src/ATen/{cuda/ApplyGridUtils.cuh,native/NonEmptyUtils.h} \
      torch/csrc/{distributed/c10d/logger.hpp,jit/runtime/graph_iterator.h,utils/python_raii.h}; do
    grep -qs 'pragma once' $header || printf '\n#pragma once\n' >>$header
  done
  python3 tools/amd_build/build_amd.py
  python3 setup.py build --cmake --cmake-only
  grep -q torch_hip build/build.ninja || { echo "error: PyTorch switched its ROCm support off"; exit 1; }
python:
  build: ninja -C "$SOURCE_DIR/build"  # here it joins the job pool, which under setup.py it cannot
  versions: ">=3.10,<3.14"
  requires:
    [filelock==3.18.0, fsspec==2025.5.1, Jinja2==3.1.6, MarkupSafe==3.0.2, mpmath==1.3.0, networkx==3.4.2, numpy==2.2.6,
     setuptools==80.9.0, sympy==1.13.1, typing_extensions==4.15.0]
checks:
  - python: |
      import torch
      assert torch.version.hip and torch.distributed.is_available()
      assert torch.conv2d(torch.ones(1, 1, 3, 3), torch.ones(1, 1, 3, 3)).item() == 9
      assert torch.dot(torch.tensor([1j, 2]), torch.tensor([1j, 3])) == 5
      def repeat(x: torch.Tensor, counts: list[int]) -> list[torch.Tensor]: ...
      assert torch.library.infer_schema(repeat, mutates_args=()) == "(Tensor x, SymInt[] counts) -> Tensor[]"
tests:
  operators:
    gpu: true
    files: [pytorch/pytorch.py]
    script: python3 pytorch.py
  fixes:
    gpu: true
    files: [pytorch/pytorch_fixes.py]
    script: |
      # An emulator then knows each tensor's bounds, and shuffles the waves, which shows a missing barrier.
      PYTORCH_NO_HIP_MEMORY_CACHING=1 GPU_EMULATOR_SEED=1 python3 pytorch_fixes.py
  training:
    gpu: true
    files: [pytorch/pytorch_training.py]
    script: python3 pytorch_training.py cuda
  chunks:
    gpu: true
    files: [pytorch/pytorch_chunks.py]
    script: python3 pytorch_chunks.py cpu 100 && python3 pytorch_chunks.py cuda 12
  text:
    gpu: true
    network: true
    files: [pytorch/pytorch_text.py, ../tests/weights.py]
    requires: &hugging_face
      [certifi==2025.8.3, charset-normalizer==3.4.3, diffusers==0.35.1, huggingface_hub==0.36.2, idna==3.10,
       importlib_metadata==8.7.0, packaging==25.0, pillow==11.3.0, PyYAML==6.0.3, regex==2025.9.18, requests==2.32.5,
       safetensors==0.6.2, tokenizers==0.22.1, tqdm==4.67.1, transformers==4.57.1, urllib3==2.5.0, zipp==3.23.0]
    script: python3 pytorch_text.py
  diffusion:
    gpu: true
    files: [pytorch/pytorch_diffusion.py]
    requires: *hugging_face
    script: python3 pytorch_diffusion.py
  upstream:
    gpu: true
    minutes: 60
    files: [pytorch/pytorch_upstream.py, pytorch/pytorch_opinfo.py, pytorch/pytorch_operators.txt]
    requires: [expecttest==0.3.0]
    script: |
      export PYTORCH_NO_HIP_MEMORY_CACHING=1  # the emulator then knows each tensor's bounds
      python3 pytorch_upstream.py cuda
      python3 pytorch_upstream.py cuda --dtype complex64 --samples 4
  profiler:
    gpu: true
    files: [pytorch/pytorch_profiler.py]
    script: |
      python3 pytorch_profiler.py
      # Once more, where the host allows it, with clocks that differ as they do after a suspend.
      later="unshare --map-root-user --time --monotonic 3600"
      if $later true; then $later python3 pytorch_profiler.py; fi
  nccl:
    gpu: true
    gpus: 2
    network: true  # the ranks find each other through a socket
    files: [pytorch/pytorch_nccl.py]
    script: |
      RANK=1 python3 pytorch_nccl.py &
      RANK=0 python3 pytorch_nccl.py
      wait $!
  loopback:
    network: true  # for sockets; it makes a network of its own
    files: [pytorch/pytorch_loopback.py, ../tests/hosts.py]
    script: python3 pytorch_loopback.py
  compile:  # for the CPU, which needs no Triton
    python: |
      import os, torch
      del os.environ["CXX"]  # it then takes the host's compiler, as in a user's shell
      function, x = lambda x: (x * x.sigmoid()).sum(1), torch.randn(8, 100)
      torch.testing.assert_close(torch.compile(function, fullgraph=True)(x), function(x))
  tunable:
    gpu: true
    python: |
      import os, torch
      os.environ["PYTORCH_TUNABLEOP_ROTATING_BUFFER_SIZE"] = "0"  # or it times its products on unwritten memory
      torch.cuda.tunable.enable()
      x = torch.arange(64.0).view(8, 8)
      assert (x.cuda() @ x.cuda()).cpu().equal(x @ x)
