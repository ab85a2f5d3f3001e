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
