# Short made-up logs in other tools' words, by cause. Model-written and model-labelled. `>>` marks the first error.
out-of-memory:
  - ">>clang++: error: unable to execute command: Killed\nclang++: error: clang frontend command failed due to signal"
  - ">>collect2: fatal error: ld terminated with signal 9 [Killed]"
  - "{standard input}: Error: open CFI at the end of file; missing .cfi_endproc directive\n>>c++: fatal error: Killed signal terminated program cc1plus"
  - ">>cc1plus: out of memory allocating 65536 bytes after a total of 3000 bytes"
  - ">>virtual memory exhausted: Cannot allocate memory"
  - ">>make[2]: *** [lib/x.o] Killed"
  - ">>./build.sh: line 12:  4242 Killed                  python setup.py bdist_wheel"
  - "FAILED: x.o\n>>Killed\nninja: build stopped: subcommand failed."
  - ">>[ 900.100000] cc1plus invoked oom-killer: gfp_mask=0x140cca\n"
  - ">>slurmstepd: error: Detected 1 oom_kill event in StepId=7.batch."
  - ">>ROCR: the kernel driver refused to create a compute queue on node 1: Cannot allocate memory"
disk-full:
  - ">>x.cpp:90:1: fatal error: error writing to /tmp/ccAb.s: No space left on device"
  - ">>ld.lld: error: failed to write output 'libx.so': Disk quota exceeded"
  - ">>CMake Error at cmake_install.cmake:46 (file):\n  file INSTALL cannot copy file \"a\" to \"b\": No space left on\n  device.\n"
missing-host-package:
  - ">>x.c:3:10: fatal error: 'numa.h' file not found"
  - ">>/usr/bin/ld: cannot find -lelf: No such file or directory\ncollect2: error: ld returned 1 exit status"
  - ">>ld.lld: error: unable to find library -lstdc++"
  - ">>CMake Error at /x/FindPackageHandleStandardArgs.cmake:230 (message):\n  Could NOT find OpenGL (missing: OPENGL_glx_LIBRARY)\nCall Stack"
  - "--   No package 'libdrm' found\n>>CMake Error at /x/FindPkgConfig.cmake:607 (message):\n  A required package was not found\n"
  - ">>/bin/sh: 1: xxd: not found"
  - ">>CMake Error: CMake was unable to find a build program corresponding to \"Ninja\"."
  - ">>CMake Error at /x/.venv/lib/python3.12/site-packages/cmake/data/Find.cmake:230 (message):\n  Could NOT find BISON (missing: BISON_EXECUTABLE)\n"
  - ">>missing: line 85: aclocal-1.16: command not found"
  - ">>x.c:1:10: fatal error: Python.h: No such file or directory"
  - ">>__clang_hip_runtime_wrapper.h:50:10: fatal error: 'cmath' file not found"
  - ">>configure: error: libudev library not found"
  - ">>error while loading shared libraries: libdrm.so: cannot open shared object file"
missing-rocm-dependency:
  - ">>x.cpp:1:10: fatal error: hip/hip_runtime.h: No such file or directory"
  - ">>CMake Error at CMakeLists.txt:9 (find_package):\n  Could not find a package configuration file provided by \"rocblas\" with any\n"
  - ">>ld.lld: error: unable to find library -lhipblas"
  - ">>x.cpp:3:10: fatal error: 'rccl/rccl.h' file not found"
  - ">>ImportError: libhiprand.so.1: cannot open shared object file: No such file or directory"
  - ">>FileNotFoundError: [Errno 2] No such file or directory: '/opt/rocm/bin/hipcc'"
  - "MIOpen(HIP): Error [Compile] 'hiprtcCompileProgram(x)' Dropout.cpp: HIPRTC_ERROR_COMPILATION (6)\n>>/tmp/comgr-1/include/x.hpp:45:10: fatal error: 'rocrand/rocrand_xorwow.h' file not found\n1 error generated when compiling for gfx1100."
  - ">>ld.lld: error: undefined symbol: hipMalloc"
  - ">>CMake Error at CMakeTestCXXCompiler.cmake:62 (message):\n  The C++ compiler\n\n    \"hipcc\"\n\n  is not able to compile a simple test program.\n\n    Change Dir: /b/CMakeTmp\n    clang: error: cannot find ROCm device library\n"
  - ">>2024-09-29 17:59:22.205163: E gpu_backend_lib.cc:243] bitcode module is required but was not found at ./opencl.bc\nerror: Failure when generating HSACO"
host-gcc-too-new:
  - ">>x.h:9:3: error: unknown type name 'uint32_t'"
  - ">>x.h:9:8: error: 'uintptr_t' in namespace 'std' does not name a type"
  - ">>x.c:4:13: error: ‘bool’ cannot be defined via ‘typedef’"
  - ">>x.cpp:9:8: error: ‘find_if’ is not a member of ‘std’\nx.cpp:2:1: note: ‘std::find_if’ is defined in header ‘<algorithm>’"
cmake-too-new:
  - ">>CMake Error at OCL.cmake:12 (cmake_policy):\n  Policy CMP0053 may not be set to OLD behavior because this version of CMake\n"
other-rocm-leaks-in:
  - ">>ld.lld: error: undefined symbol: hipGetDevicePropertiesR0600"
  - ">>ImportError: /opt/rocm/lib/libamdhip64.so.6: version `hip_6.2' not found (required by libx.so)"
  - ">>/usr/bin/ld: /x/libamdhip64.so: undefined reference to `hsa_amd_vmem_map@ROCR_1'"
  - "==> Error: ProcessError: Command exited with status 2:\n\n1 error found in build log:\n>>     315    RuntimeError: Error compiling source object file: b\"fatal error: cannot open file '/site/llvm-\n            amdgpu/ocml.bc': Invalid attribute group entry (Producer: 'LLVM19.0.0git' R\n            eader: 'LLVM 18.0.0git')\""
conda-leaks-in:
  - ">>/home/u/miniforge3/compiler_compat/ld: cannot find -lpthread"
  - "/home/u/anaconda3/bin/python x.py\n>>ImportError: libstdc++.so.6: version `CXXABI_1.3.15' not found"
git-identity:
  - ">>fatal: empty ident name (for <a@b>) not allowed"
patch-does-not-apply:
  - "patching file x.c\n>>Hunk #2 FAILED at 40.\n1 out of 2 hunks FAILED -- saving rejects to file x.c.rej"
  - "Auto-merging x.c\n>>CONFLICT (content): Merge conflict in x.c"
download-failed:
  - ">>fatal: unable to access 'https://git.invalid/x/': Could not resolve host: git.invalid"
  - "WARNING: Retrying (Retry(total=0)) after connection broken by 'NewConnectionError: Name or service not known'\n>>ERROR: Could not find a version that satisfies the requirement x"
  - ">>CMake Error at x.cmake:9 (message):\n  error: downloading 'https://x.invalid/y' failed\n"
download-hash-mismatch:
  - ">>ERROR: THESE PACKAGES DO NOT MATCH THE HASHES FROM THE REQUIREMENTS FILE."
gfx-unsupported:
  - ">>clang: error: unsupported HIP gpu architecture: gfx1151"
  - ">>Tensile::FATAL: Architecture gfx1035 not supported"
  - "2024-09-29 17:59:22.205163: W dso_loader.cc:64] dlerror: libcuda.so.1: cannot open shared object file\n>>2024-09-29 17:59:22.205163: I gpu_device.cc:2266] Ignoring visible gpu device (device: 0) with AMDGPU version : gfx1102."
python-environment:
  - "Traceback (most recent call last):\n  File \"x.py\", line 1\n    raise ImportError: x\n>>ModuleNotFoundError: No module named 'yaml'"
  - ">>error: externally-managed-environment"
  - ">>/usr/bin/python3: No module named pip"
  - "Traceback (most recent call last):\n  File \"x.py\", line 1\n>>ImportError: \n\nNo module named 'numpy.core._multiarray_umath'"
missing-kernel:
  - ">>RuntimeError: HIP error: invalid device function"
  - ">>rocBLAS error: Cannot read /x/TensileLibrary.dat: Illegal seek for GPU arch : gfx1103"
  - "web-1  | [rank0]: Traceback (most recent call last):\n>>web-1  | [rank0]: RuntimeError: HIP error: invalid device function"
  - ">>Jan 02 10:00:01 box ollama[7]: ROCm error: device kernel image is invalid\nJan 02 10:00:01 box ollama[7]: SIGABRT: abort"
gpu-memory-fault:
  - ">>Memory access fault by GPU node-1 (Agent handle: 0x55) on address 0x7f. Reason: Page not present"
  - "ERROR: could not load the optional plugin\n>>Memory access fault by GPU node-1 (Agent handle: 0x55) on address 0x7f."
gpu-hang:
  - ">>HW Exception by GPU node-1 (Agent handle: 0x55) reason :GPU Hang"
  - "[    5.000000] [drm:dc_dmub_srv_wait_idle [amdgpu]] *ERROR* Error waiting for DMUB idle: status=3\n[    6.000000] a\n[    7.000000] b\n[    8.000000] c\n>>[  700.000000] amdgpu 0000:03:00.0: amdgpu: MES(1) failed to respond to msg=REMOVE_QUEUE"
gpu-out-of-memory:
  - ">>torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB"
bad-option:
  - ">>c++: error: unrecognized command-line option ‘-fno-such’"
  - ">>clang++: error: option '-fstack-clash-protection' cannot be specified on this target"
unknown:
  - "x.c:1:1: warning: error: No space left on device\n    1 | error: x\n>>x.c:9:1: error: expected ';' before '}' token"
  - "conftest.c:9:10: fatal error: numa.h: No such file or directory\n>>x.c:1:10: fatal error: my_own.h: No such file or directory"
  - "CMake Warning at x.cmake:1 (message):\n  error: Could not resolve host\n\n>>x.o: undefined reference to `mine'"
  - "Building CXX object error_codes.cpp.o\nc++ -Werror -c x.c\n>>FAILED: x.o\nninja: build stopped: subcommand failed."
  - "error: subprocess-exited-with-error\n  Traceback (most recent call last):\n>>  KeyError: 'name'"
  - "Change Dir: /b/CMakeFiles/CMakeScratch/TryCompile-1\ncc -o cmTC_1.dir/src.c.o -c src.c\nsrc.c:1:10: fatal error: numa.h: No such file or directory\nninja: build stopped: subcommand failed.\n\n>>x.c:9:1: error: expected ';'"
  - "Traceback (most recent call last):\nModuleNotFoundError: No module named 'fast'\n\nDuring handling of the above exception, another exception occurred:\n\nTraceback (most recent call last):\n>>ValueError: the shapes differ"
  - "ModuleNotFoundError: No module named 'xformers'\nloading\nwarming up\nstep 1\n>>Segmentation fault (core dumped)"
  - ">>panic: runtime error: index out of range [3] with length 3\n\ngoroutine 1 [running]:\nmain.main()"
  - "time=2025-01-01T10:00:00Z level=INFO msg=\"starting\"\n>>time=2025-01-01T10:00:01Z level=ERROR source=x.go:4 msg=\"no such model\""
  - ">>2025-01-01 10:00:00,123 - app - ERROR - the checkpoint is damaged"
  - ">>[Mon Dec 18 08:34:36 2023] [drm:psp_hw_start [amdgpu]] *ERROR* PSP create ring failed!\n[Mon Dec 18 08:34:37 2023] amdgpu 0000:c7:00.0: amdgpu: Fatal error during GPU init"
  - ">>[    9.292134] amdgpu 0000:83:00.0: amdgpu: Fatal error during GPU init\n[    9.292551] amdgpu: probe of 0000:83:00.0 failed with error -12"
  - ">>Unable to open /dev/kfd read-write: Some new reason"
  - "demo> building\n>>demo> x.c:1:1: error: expected ';'\nerror: builder for '/nix/store/a-demo.drv' failed with exit code 2"
  - "FAILED: x.o\n>>x.c:1:1: error: expected ';'\n[other] -- Configuring done\ny.c:1:10: fatal error: numa.h: No such file or directory\nninja: build stopped"
  - "[1/2] Generating x.h\n>>Could not read the table of opcodes\nmake: *** [x.h] Error 1"
  - "loading the model\n>>main: failed to create a context"
  - ">>ROCm error: CUBLAS_STATUS_INTERNAL_ERROR\n[New LWP 1]\n[New LWP 2]\n[New LWP 3]\nSegmentation fault"
  - ">>E       AssertionError: tensors differ"
  - "(Core pid=5) ERROR 03-23 22:46:30 [core.py:11] EngineCore failed to start.\n(Core pid=5) ERROR 03-23 22:46:30 [core.py:11] Traceback (most recent call last):\n(Core pid=5) ERROR 03-23 22:46:30 [core.py:11]   File \"x.py\", line 1\n>>(Core pid=5) ERROR 03-23 22:46:30 [core.py:11] ValueError: too long\n(Server pid=1) RuntimeError: Engine core initialization failed."
  - "2024-11-26 10:27:58,894 api 2231 ERROR    it went wrong\nTraceback (most recent call last):\n>>RuntimeError: Failed to infer device type"
  - ">>torch.AcceleratorError: HIP error: unspecified launch failure\nPrompt executed in 3 seconds\nStarting server"
  - "hipExtGetLastError\n>>x.c:1:1: error: expected ';'"
  - "In file included from /opt/rocm/include/hipblas/hipblas.h:3:\n>>x.cpp:9:1: error: unknown type name 'hipblasDatatype_t'"
kfd-unsupported:
  - ">>Unable to open /dev/kfd read-write: Cannot allocate memory\nhsa api call failure at: rocminfo.cc:1142\nCall returned HSA_STATUS_ERROR_OUT_OF_RESOURCES: x"
  - ">>[    3.548555] kfd kfd: amdgpu: PITCAIRN  not supported in kfd"
no-kfd:
  - ">>Unable to open /dev/kfd read-write: No such file or directory"
  - ">>docker: Error response from daemon: error gathering device information while adding custom device \"/dev/kfd\": no such file or directory."
device-permission:
  - ">>Unable to open /dev/kfd read-write: Permission denied"
container-no-devices:
  - ">>Unable to open /dev/kfd read-write: Operation not permitted"
driver-stuck:
  - ">>Unable to open /dev/kfd read-write: Bad address"
firmware-missing:
  - ">>Jan 02 10:00:01 box kernel: amdgpu 0000:03:00.0: firmware: failed to load amdgpu/gc_11_0_0_mes.bin (-2)"
secure-boot:
  - "ROCk module is NOT loaded, possibly no GPU devices\n$ dkms status\namdgpu/6.8.5: installed\n$ sudo modprobe amdgpu\n>>modprobe: ERROR: could not insert 'amdgpu': Required key not available"
  - "[    2.000000] systemd[1]: Inserting module amdgpu\n>>[    2.100000] Loading of module with unavailable key is rejected"
needs-cuda:
  - ">>x.cpp:1:10: fatal error: cuda_runtime.h: No such file or directory"
  - "In file included from /sdk/include/hip/nvidia_detail/nvidia_hip_runtime.h:26:\n>>x.h:1:10: fatal error: cuda_runtime_api.h: No such file or directory"
  - ">>x.cu:1:10: fatal error: 'cublas_v2.h' file not found"
  - ">>/usr/bin/ld: cannot find -lcudart: No such file or directory"
  - ">>make: nvcc: No such file or directory"
  - ">>CMake Error at CMakeDetermineCUDACompiler.cmake:277 (message):\n  Failed to find nvcc.\n"
tool-in-python-environment:
  - ">>CMake Error at CMakeLists.txt:4 (find_package):\n  Could not find a package configuration file provided by \"pybind11\" with any\n"
  - ">>CMake Error at CMakeLists.txt:4 (find_program):\n  Could not find CYTHON using the following names: cython, cython3\n"
  - ">>CMake Error at /x/site-packages/cmake/data/Find.cmake:230 (message):\n  Could NOT find SWIG (missing: SWIG_EXECUTABLE SWIG_DIR)\n"
  - ">>CMake Error at CMakeLists.txt:2 (project):\n  Running\n\n   '/tmp/pip-build-env-1/overlay/bin/ninja' '--version'\n\n  failed with:\n\n   no such file or directory\n"
missing-program:
  - ">>CMake Error at CMakeLists.txt:4 (find_program):\n  Could not find GENERATOR using the following names: nanopb_generator\n"
emulator-bad-access:
  - ">>gpu-emulator: access to unmapped address 0x7f3a1c201000, 0 bytes past the end of a buffer of 4096\n  kernel:      k(int*)"
  - ">>gpu-emulator: lane 3 accesses 4 bytes at offset 1024 of LDS, which has 1024"
  - ">>gpu-emulator: lane 0's atomic is not aligned"
  - ">>gpu-emulator: write outside an allocation: 4 bytes at offset 400 of an allocation of 400 bytes at 0x7f00\n  kernel:      k(int*)\ngpu-emulator: the run failed, because of these kernels:\n  stopped k(int*)"
  - ">>gpu-emulator: read outside an allocation: 4 bytes at offset -4 of an allocation of 400 bytes at 0x7f00\nstep 1\nstep 2\nPASSED\ngpu-emulator: the run failed, because of these kernels:\n  outside k(int*)"
  - ">>gpu-emulator: access outside the thread's scratch: 4 bytes at offset 64 of 64 bytes"
emulator-use-after-free:
  - ">>gpu-emulator: use of freed memory: 4 bytes at offset 0 of an allocation of 400 bytes at 0x7f00"
emulator-unwritten-read:
  - ">>gpu-emulator: read of memory that was never written: 4 bytes at offset 0 of an allocation of 400 bytes at 0x7f00"
emulator-race:
  - ">>gpu-emulator: race in LDS: two waves use byte 128 with no barrier between\n  kernel:      k(int*)\n write:\n  instruction: ds_store_b32 v0, v1"
emulator-divergent-barrier:
  - ">>gpu-emulator: only part of the workgroup reaches a barrier"
emulator-lost-atomic:
  - ">>gpu-emulator: this atomic does nothing on pinned or managed host memory over PCIe: 4 bytes at offset 0"
emulator-trap:
  - ">>gpu-emulator: the kernel trapped, as a failed assert or abort() does"
emulator-lacks-feature:
  - ">>gpu-emulator: this instruction is not emulated\n  kernel:      k(int*)\n  instruction: image_load v0, v0, s[0:7]"
  - ">>gpu-emulator: swizzled buffers are not emulated"
emulator-bad-launch:
  - ">>gpu-emulator: this is no instruction of gfx1030"
emulator-unavailable:
  - ">>gpu-emulator: this host cannot run the emulator: it keeps memory in a large sparse file, which `ulimit -f` forbids"
queue-refused:
  - ">>ROCR: the kernel driver refused to create a compute queue on node 1: Invalid argument\nRuntimeError: HIP error: no kernel image is available for execution on the device"
emulator-wrong-call:
  - ">>gpu-emulator: no such option: --chek\nusage: gpu-emulator [OPTION...] GFX [GFX...] -- COMMAND..."
  - ">>gpu-emulator: cannot run ./a.out: No such file or directory"
  - ">>gpu-emulator: cannot emulate 'gfx9999'. The targets are: gfx803"
no-gpu-visible:
  - ">>ROCk module is NOT loaded, possibly no GPU devices"
  - ">>warning: no usable GPU found, --gpu-layers option will be ignored\nmain: server is listening"
rocm-header-moved:
  - ">>x.cpp:1:10: fatal error: hiprand_kernel.h: No such file or directory"
