# For each log, a run of the same program that went well, with what such runs print that looks like an error.
# Made up: model-written and model-labelled.
cf-protection.log: |
  /opt/rocm/bin/hipcc -O2 -fcf-protection=none -Werror=format-security -c /home/user/demo/src/error.cpp
  clang++: warning: ignoring '-fstack-clash-protection' option as it is not supported for target 'amdgcn-amd-amdhsa'
  [100%] Built target demo
cmake4-policy.log: |
  CMake Deprecation Warning at CMakeLists.txt:1 (cmake_minimum_required):
    Compatibility with CMake < 3.10 will be removed from a future version of
    CMake.

  -- Could NOT find Sphinx (missing: SPHINX_EXECUTABLE)
  -- Configuring done (0.4s)
comfy-harmless-first.log: |
  Traceback (most recent call last):
    File "/home/user/ComfyUI/comfy_extras/nodes_audio.py", line 4, in <module>
      import torchaudio
  ModuleNotFoundError: No module named 'torchaudio'

  Cannot import /home/user/ComfyUI/comfy_extras/nodes_audio.py module for custom nodes: No module named 'torchaudio'
  Starting server
  got prompt
  Prompt executed in 12.31 seconds
conda-glibcxx.log: |
  /opt/miniconda3/bin/python gen.py --errors
  [100%] Built target flangrti_static
no-triton.log: |
  Triton is not installed, so the model is not compiled
  step 100: loss 0.031
deepspeed-cuda-home.log: |
  DS_BUILD_OPS=0
   [WARNING]  async_io requires the dev libaio .so object and headers but these were not found.
  Successfully installed deepspeed-0.16.4
deepspeed-no-gpu.log: |
  [INFO] [real_accelerator.py:203:get_accelerator] Setting ds_accelerator to cuda (auto detect)
  /usr/bin/ld: cannot find -laio: No such file or directory
  collect2: error: ld returned 1 exit status
  running bdist_wheel
  Successfully built deepspeed
disk-tensile-python.log: |
  Tensile::WARNING: Did not detect SupportedISA: [(9, 0, 6)]; cannot benchmark assembly kernels.
  # Tensile Library Writer DONE
dmesg-firmware-missing.log: |
  [    0.310000] ACPI Error: AE_NOT_FOUND, While resolving a named reference package element
  [    2.000000] iwlwifi 0000:02:00.0: Direct firmware load for iwlwifi-ty-a0.ucode failed with error -2
  [    8.100000] amdgpu: module verification failed: signature and/or required key missing - tainting kernel
  [    8.110000] amdgpu 0000:05:00.0: Direct firmware load for amdgpu/vega20_ta.bin failed with error -2
  [    8.110100] amdgpu 0000:05:00.0: psp v11.0: Failed to load firmware "amdgpu/vega20_ta.bin"
  [    8.500000] amdgpu 0000:05:00.0: amdgpu: RAP: optional rap ta ucode is not available
  [    8.900000] [drm] Initialized amdgpu 3.54.0 20150101 for 0000:05:00.0 on minor 0
  [    8.910000] amdgpu 0000:05:00.0: [drm] Cannot find any crtc or sizes
dmesg-rejects-atomics.log: |
  [    4.101000] amdgpu 0000:04:00.0: amdgpu: PCIE atomic ops is not supported
  [    4.730000] kfd kfd: amdgpu: added device 1002:73df
  [    4.900000] [drm] Initialized amdgpu 3.54.0 20150101 for 0000:04:00.0 on minor 0
download-hash-mismatch.log: |
  -- Performing Test HAS_USELESS_CAST - Failed
  -- verifying file...
  -- Downloading... done
flat-rocm-header.log: |
  -- Looking for hipfft.h - not found
  -- Looking for hipfft/hipfft.h - found
  [100%] Built target demo
gfx-unknown-to-compiler.log: |
  [  6%] BUILDING bitcode for ocl_blit_object_gfx1100...
  [100%] Built target hsa-runtime64
git-identity.log: |
  + git am --keep-cr 0001-report-an-error.patch
  Applying: Report an error: the folder is missing
glibcxx-assert-fail.log: |
  /usr/include/c++/15/array:210:2: warning: unused parameter '__glibcxx_assert_fail'
  1 warning generated when compiling for gfx1100.
  [90/90] Linking CXX executable demo
hip-lang-missing.log: |
  -- The HIP compiler identification is Clang 22.0.0
  -- Build files have been written to: /home/user/demo/build
hipblaslt-unsupported.log: |
  /home/user/try.py:5: UserWarning: Attempting to use hipBLASLt on an unsupported architecture! Overriding blas backend to hipblas
    out = layer(batch)
  tensor([0.5], device='cuda:0')
hostcall-no-atomics.log: |
  :3:hip_event.cpp :412 : 1000000001 us: hipEventQuery: Returned hipErrorNotReady :
  :3:hip_error.cpp :36  : 1000000002 us: hipGetLastError: Returned hipSuccess :
  tensor(45, device='cuda:0')
kfd-invalid-argument.log: |
  # cat /dev/kfd
  cat: /dev/kfd: Invalid argument
  # rocminfo
  ROCk module is loaded
  *** Done ***
lamdhip64.log: |
  c++ demo.o -L/opt/rocm/lib -lamdhip64 -Wl,--fatal-warnings -o demo
libtorch-cuda.log: |
  /opt/amdgpu/share/libdrm/amdgpu.ids: No such file or directory
  2.7.1+rocm6.4
libxml2-soname.log: |
  $ hipcc demo.hip -o demo
  /opt/rocm/lib/llvm/bin/ld.lld: /lib64/libxml2.so.2: no version information available (required by ld.lld)
llama-flag-ignored.log: |
  CMake Warning:
    Manually-specified variables were not used by the project:

      AMDGPU_TARGETS

  -- Build files have been written to: /home/user/llama.cpp/build
  $ build/bin/llama-cli -m model.gguf -ngl 99
  ggml_cuda_init: found 1 ROCm devices:
llvm-registered-twice.log: |
  $ blender
  Read prefs: "/home/user/.config/blender/4.2/config/userpref.blend"
  Blender quit
miopen-sqlite.log: |
  MIOpen(HIP): Warning [SQLiteBase] Unable to read system database file: gfx1030_40.kdb Performance may degrade
  epoch 1: loss 0.31, error 0.08
missing-libdrm-header.log: |
  -- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)
  [96/96] Building CXX object lib/util/CMakeFiles/util.dir/error_codes.cpp.o
network-clone.log: |
  Cloning into '/build/rocm/base/half'...
  warning: redirecting to https://git.invalid/half.git/
new-gcc-cstdint.log: |
  -- Performing Test COMPILER_HAS_MWAITX - Failed
  100% tests passed, 0 tests failed out of 12
ollama-not-supported.log: |
  time=2025-01-01T10:00:00Z level=WARN source=amd_linux.go:61 msg="ollama recommends the driver" error="amdgpu version file missing: no such file or directory"
  time=2025-01-01T10:00:00Z level=WARN source=amd_linux.go:378 msg="amdgpu is not supported (supported types:[gfx1100])" gpu_type=gfx1036 gpu=1
  time=2025-01-01T10:00:00Z level=INFO source=amd_linux.go:386 msg="amdgpu is supported" gpu=0 gpu_type=gfx1100
oom-gcc-flang.log: |
  [amd-llvm] message.cpp:212:18: warning: 'severity' may be used uninitialized [-Wmaybe-uninitialized]
  [amd-llvm]   212 |   return Prefix(severity) + "error: ";
  [amd-llvm] [7544/7544] Linking CXX executable bin/flang
oomd.log: |
  Jan 02 10:00:01 box systemd[1]: Started systemd-oomd.service - Userspace Out-Of-Memory (OOM) Killer.
other-rocm-old-libamdhip.log: |
  [ 77%] Linking HIP executable MatrixTranspose
  [100%] Built target MatrixTranspose
patch-git-am.log: |
  Applying: Report a clear error when the logic folder is missing
python-wrong-interpreter.log: |
  ERROR: pip's dependency resolver does not currently take into account all the packages that are installed.
  Successfully installed CppHeaderParser-2.7.4
rocminfo-out-of-resources.log: |
  $ rocminfo
  ROCk module is loaded
    Name:                    gfx1031
  *** Done ***
rocwmma-unsupported.log: |
  [41/300] Building HIP object CMakeFiles/demo.dir/unsupported.cu.o
  [300/300] Linking HIP executable demo
selinux-avc.log: |
  type=AVC msg=audit(1700000000.100:100): avc:  denied  { read write } for  pid=1000 comm="rocminfo" name="kfd" scontext=system_u:system_r:container_t:s0 tcontext=system_u:object_r:hsa_device_t:s0 tclass=chr_file permissive=1
shared-object-init.log: |
  >>> torch.ones(1, device="cuda")
  tensor([1.], device='cuda:0')
spack-summary.log: |
  ==> demo: Executing phase: 'build'
  ==> Warning: no checksum for demo@main
  ==> demo: Successfully installed demo-main
strix-alloc.log: |
  app: ROCm backend initialized on AMD Radeon 8060S Graphics
  load_tensors: ROCm0 model buffer size = 40000.00 MiB
tensile-no-devices.log: |
  time=2025-01-01T10:00:00Z level=INFO source=server.go:600 msg="waiting for server to become available" status="llm server error"
  time=2025-01-01T10:00:01Z level=INFO source=server.go:605 msg="llama runner started in 1.01 seconds"
secure-boot.log: |
  [    0.000000] secureboot: Secure boot enabled
  [    4.100000] amdkcl: module verification failed: signature and/or required key missing - tainting kernel
  [    6.200000] kfd kfd: amdgpu: added device 1002:744c
fattn-assert.log: |
  llama_context: flash_attn    = disabled
  slot update_slots: id  0 | task 0 | prompt done, n_tokens = 512
refused-queue.log: |
  :3:rocdevice.cpp            :3026: 3396923501 us: [pid:4242 tid:0x7f00] Number of allocated hardware queues: 1
  :3:hip_memory.cpp           :691 : 3396923987 us: [pid:4242 tid:0x7f00] hipMemcpy: Returned hipSuccess
cuda-header.log: |
  -- Looking for cuda_runtime.h - not found
  -- Could NOT find CUDAToolkit (missing: CUDA_CUDART)
  -- Configuring done (0.4s)
ninja-in-venv.log: |
  $ /home/user/demo/.venv/bin/cmake -G Ninja -B build
  -- Could NOT find Sphinx (missing: SPHINX_EXECUTABLE)
  -- Configuring done (0.4s)
