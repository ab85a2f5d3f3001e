release: "6.4"
version: 6.4.3
llvm: 22
# For hosts that have no LLVM. It is less than conda would install: the C and C++ libraries and the linker are the host's.
conda_forge_llvm:
  - {file: linux-64/libllvm22-22.1.0-hf7376ad_0.conda, mb: 44, license: &llvm Apache-2.0 WITH LLVM-exception,
     sha256: 2efe1d8060c6afeb2df037fc61c182fb84e10f49cdbd29ed672e112d4d4ce2d7}
  - {file: linux-64/llvm-tools-22-22.1.0-h3b15d91_0.conda, mb: 25, license: *llvm,
     sha256: d1dfea954e527a9bee36baf9a70aca8b8de990f3d0c0371fdd27a77dd5c7589d}
  - {file: linux-64/llvmdev-22.1.0-h3b15d91_0.conda, mb: 62, license: *llvm,
     sha256: 514787ea82331032c025b7c225c130158772a507f4fde6310a48c138d5789044}
  - {file: linux-64/libclang-cpp22.1-22.1.0-default_h99862b1_0.conda, mb: 22, license: *llvm,
     sha256: 914da94dbf829192b2bb360a7684b32e46f047a57de96a2f5ab39a011aeae6ea}
  - {file: linux-64/clang-22-22.1.0-default_h99862b1_0.conda, mb: 1, license: *llvm,
     sha256: a24a4eb8522693fbfc6c6b9ab1914314437ca0858b8ac6909275b47be3e93e39}
  - {file: linux-64/clang-tools-22.1.0-default_h99862b1_0.conda, mb: 11, license: *llvm,
     sha256: 2edfe83cf1b6eb4baee5a8de966741bdb3d41944cb83bc9523a1674f7e9613de}
  - {file: linux-64/clangdev-22.1.0-default_h99862b1_0.conda, mb: 54, license: *llvm,
     sha256: 2885ec5edf733236cd77e49325abaf65109dc9e88eba7044d7e1f900a1e8ecf9}
  - {file: linux-64/lld-22.1.0-hef48ded_0.conda, mb: 12, license: *llvm,
     sha256: 4a40ef25911e2a42297558999bd0cb2560ff8366fcb6b5d4ace5e523ae205611}
  - {file: noarch/compiler-rt22_linux-64-22.1.0-hffcefe0_0.conda, mb: 48, license: *llvm,
     sha256: a37472aa2288bea0c588ae47aca6291238558303fdc2e814b58b8de64937263b}
  - {file: linux-64/llvm-openmp-22.1.8-h3206bd6_1.conda, mb: 6, license: *llvm,
     sha256: cf74ea3b6c8f0c01ae3cea10ff9451e4475eb39ee99a2c0f1f1627630ef888e5}
  - {file: linux-64/libxml2-16-2.15.4-hbdfff7e_1.conda, mb: 1, license: MIT,
     sha256: 642d5d650a5f877a13ca60b720ae88643a145a30fb7a1065fd96c370595a5e2c}
  - {file: linux-64/libiconv-1.18-h0cb94f2_3.conda, mb: 1, license: LGPL-2.1-only,
     sha256: f943117edb9cd4d9c61cc972eee5a34291dc55ea7a6e9e38da104995841cbcb6}
profiles:
  hip: [hip, rocm_core, rocm_cmake, rocminfo, gpu_emulator, rocm_smi_lib, rocPRIM, rocRAND]
  math: [hip, hipCUB, rocThrust, hipRAND, hipBLAS, hipFFT, hipSPARSE, hipSOLVER, hipify, tiled_kernels]
  pytorch: [hip, pytorch, torchvision, torchaudio, DeepSpeed, tiled_torch]
  apps: [hip, llama_cpp, whisper_cpp, stable_diffusion_cpp]
  full: [math, pytorch, apps, opencl, openmp_offload, amdsmi, triton, hipBLASLt, MIOpen]
# The health check needs the first two. Without the third, pip's bitsandbytes fails on most cards.
companions:
  hip: [rocminfo, gpu_emulator]
  pytorch: [bitsandbytes_hip]
# What else people call a recipe on the command line. Most are babs.sh's files, less their numbers.
aliases:
  llvm: [llvm_project_llvm, llvm_project, clang]
  device_libs: [hip_clang_rocm-device-libs, rocm-device-libs]
  comgr: [rocm-compilersupport, amd_comgr]
  hipcc: [hipcc_hipcc]
  hip_headers: [hipcc_hip]
  hip: [hipcc_clr, clr]
  rocr_runtime:
    - roct-thunk-interface_shared
    - roct-thunk-interface_static
    - rocr_runtime_libhsakmt_shared
    - rocr-runtime_shared
    - rocr-runtime_static
    - rocr
    - hsa
  rocm_smi_lib: [rocm-smi]
  amdsmi: [amd-smi]
  opencl: [clinfo, rocm-opencl]
  openmp_offload: [openmp, libomptarget]
  rocRAND: [hiprand_rocrand, rocrand_rocrand]
  hipRAND: [hiprand_hiprand, rocrand_hiprand]
  rccl: [nccl]
  Tensile: [rocBLAS_Tensile]
  pytorch: [torch]
  torchvision: [pytorch_vision]
  torchaudio: [pytorch_audio]
  DeepSpeed: [onnxruntime_deepspeed]
  tensorflow: [tf, tensorflow-rocm]
  llama_cpp: [llama]
  whisper_cpp: [whisper]
  stable_diffusion_cpp: [stable-diffusion, sd_cpp]
# What people ask for that has no recipe, and what to use instead.
lacking:
  clang-ocl: "`amdclang -x cl` compiles OpenCL kernels, and `babs build opencl` gives the runtime."
  ollama vllm lmstudio: "`babs build llama_cpp` runs language models, and llama-server serves them to clients of OpenAI's interface."
  jax jaxlib onnxruntime migraphx AMDMIGraphX: "Of the frameworks there are `babs build pytorch` and `babs build tensorflow`."
  transformers diffusers accelerate peft trl bitsandbytes: >-
    It comes from pip. Run `babs build pytorch` and `babs venv DIR`, and `pip install` it in that environment.
  comfyui: >-
    It asks for PyTorch 2.7, and we have not tried it on our 2.6. To try it, run `babs build pytorch` and `babs venv DIR`,
    and install its requirements in that environment. `babs build stable_diffusion_cpp` makes images without PyTorch.
  invokeai: It asks for PyTorch 2.7, and babs builds 2.6. `babs build stable_diffusion_cpp` makes images from text.
  aotriton flash-attention composable_kernel rocWMMA: PyTorch and llama.cpp are built to work without it.
  nvtop: "`babs build amdsmi` gives amd-smi, and `babs build rocm_smi_lib` gives rocm-smi."
  rocprofiler rocprof omniperf omnitrace: "`babs build roctracer` gives the tracing libraries."
  cuda: "`babs build hip` gives HIP, and `babs build hipify` translates CUDA source into it."
  amdgpu amdgpu-dkms driver: The kernel's own amdgpu driver serves; `babs doctor` checks it.
  rocm: "`babs build` builds HIP; `babs build full` builds everything."
  rocgdb rocdbgapi hipSPARSELt hipTensor rocALUTION rocAL rocDecode MIVisionX: You can write a recipe for it, or import its .binfo file.
