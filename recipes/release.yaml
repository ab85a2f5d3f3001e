release: "6.4"
version: 6.4.3
llvm: 22
profiles:
  hip: [hip, rocm_core, rocm_cmake, rocminfo, gpu_emulator, rocm_smi_lib, rocPRIM, rocRAND]
  math: [hip, hipCUB, rocThrust, hipRAND, hipBLAS, hipFFT, hipSPARSE, hipSOLVER, hipify]
  pytorch: [hip, pytorch, torchvision, torchaudio, DeepSpeed]
  full: [math, pytorch, hipBLASLt, MIOpen, llama_cpp]
# The health check needs these.
companions:
  hip: [rocminfo, gpu_emulator]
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
  rocRAND: [hiprand_rocrand, rocrand_rocrand]
  hipRAND: [hiprand_hiprand, rocrand_hiprand]
  Tensile: [rocBLAS_Tensile]
  pytorch: [torch]
  torchvision: [pytorch_vision]
  torchaudio: [pytorch_audio]
  DeepSpeed: [onnxruntime_deepspeed]
  llama_cpp: [llama]
# What people ask for that has no recipe, and what to use instead.
lacking:
  opencl clinfo clang-ocl: Mesa's Rusticl gives OpenCL on the same GPUs; install it from your distribution.
  ollama vllm lmstudio: "`babs build llama_cpp` runs language models, and serves them with llama-server."
  tensorflow jax jaxlib onnxruntime migraphx AMDMIGraphX: "Of the frameworks there is PyTorch: `babs build pytorch`."
  triton aotriton flash-attention composable_kernel rocWMMA: PyTorch and llama.cpp are built to work without it.
  rccl nccl: Across GPUs, use PyTorch's Gloo back end.
  amdsmi amd-smi nvtop: "`babs build rocm_smi_lib` gives rocm-smi."
  rocprofiler rocprof omniperf omnitrace: "`babs build roctracer` gives the tracing libraries."
  cuda: "`babs build hip` gives HIP, and `babs build hipify` translates CUDA source into it."
  amdgpu amdgpu-dkms driver: The kernel's own amdgpu driver serves; `babs doctor` checks it.
  rocm: "`babs build` builds HIP; `babs build full` builds everything."
  rocgdb rocdbgapi hipSPARSELt hipTensor rocALUTION rocAL rocDecode MIVisionX: You can write a recipe for it, or import its .binfo file.
