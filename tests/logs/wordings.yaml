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
  - ">>x.c:1:10: fatal error: Python.h: No such file or directory"
  - ">>__clang_hip_runtime_wrapper.h:50:10: fatal error: 'cmath' file not found"
  - ">>configure: error: libudev library not found"
missing-rocm-dependency:
  - ">>x.cpp:1:10: fatal error: hip/hip_runtime.h: No such file or directory"
  - ">>CMake Error at CMakeLists.txt:9 (find_package):\n  Could not find a package configuration file provided by \"rocblas\" with any\n"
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
python-environment:
  - "Traceback (most recent call last):\n  File \"x.py\", line 1\n    raise ImportError: x\n>>ModuleNotFoundError: No module named 'yaml'"
  - ">>error: externally-managed-environment"
  - ">>/usr/bin/python3: No module named pip"
missing-kernel:
  - ">>RuntimeError: HIP error: invalid device function"
  - ">>rocBLAS error: Cannot read /x/TensileLibrary.dat: Illegal seek for GPU arch : gfx1103"
gpu-memory-fault:
  - ">>Memory access fault by GPU node-1 (Agent handle: 0x55) on address 0x7f. Reason: Page not present"
gpu-hang:
  - ">>HW Exception by GPU node-1 (Agent handle: 0x55) reason :GPU Hang"
gpu-out-of-memory:
  - ">>torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB"
bad-option:
  - ">>c++: error: unrecognized command-line option ‘-fno-such’"
unknown:
  - "x.c:1:1: warning: error: No space left on device\n    1 | error: x\n>>x.c:9:1: error: expected ';' before '}' token"
  - "conftest.c:9:10: fatal error: numa.h: No such file or directory\n>>x.c:1:10: fatal error: my_own.h: No such file or directory"
  - "CMake Warning at x.cmake:1 (message):\n  error: Could not resolve host\n\n>>x.o: undefined reference to `mine'"
  - "Building CXX object error_codes.cpp.o\nc++ -Werror -c x.c\n>>FAILED: x.o\nninja: build stopped: subcommand failed."
  - "error: subprocess-exited-with-error\n  Traceback (most recent call last):\n>>  KeyError: 'name'"
  - "Change Dir: /b/CMakeFiles/CMakeScratch/TryCompile-1\ncc -o cmTC_1.dir/src.c.o -c src.c\nsrc.c:1:10: fatal error: numa.h: No such file or directory\nninja: build stopped: subcommand failed.\n\n>>x.c:9:1: error: expected ';'"
