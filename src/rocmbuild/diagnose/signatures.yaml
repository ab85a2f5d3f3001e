# What `explain` knows. Patterns are RE2, matched anywhere in one line, because tools prefix their lines.

# A line that reports an error. So does any line that a cause below matches under `alone`.
errors:
  - '(?i)(^|[\s:\]])(fatal error|error|fatal|internal compiler error)( [A-Z]+\d+)?:\s'
  - '(^|[\s\]])([\w.]*(Error|Exception)|DistributionNotFound|[\w.]*UnsupportedPlatform): '
  - '(^|[\s\]])(\w*Error|KeyboardInterrupt)$'
  - 'CMake Error'
  - '(^|\s)E: [A-Z]'
  - 'undefined reference to|multiple definition of|undefined symbol: |symbol lookup error'
  - '(ld|ld\.\w+): (cannot find|cannot open|final link failed|unrecognized|.*relocation .* (can ?not be used|truncated))'
  - 'error while loading shared libraries|version `[^'']+'' not found'
  - ': (command )?not found$|: Permission denied$|: bad interpreter|: syntax error|: unbound variable$'
  - '(cp|mv|ln|cd|cat|install|mkdir|rm|sed|tar|chmod|env|bash|sh|gmake|make)(\[\d+\])?: .*(: No such file or directory|cannot |can''t )'
  - '\*\*\* (No rule to make|No targets specified|missing separator)'
  - 'Segmentation fault|Illegal instruction|Bus error|Assertion .* failed|terminate called (after|without)'
  - 'python[\d.]*: No module named '
  - 'curl: \(\d+\)|Tensile::FATAL|LLVM ERROR|HIP error|hipError[A-Z]|hsa api call failure'

# Never the first error: warnings, configure probes, quoted source and commands.
noise:
  - '(?i)^[^:]*(:\d+)*:? ?\b(warning|note|remark|hint)\b\]?[: ]'
  - '\b\w+Warning: '
  - '^(\[[^\]]*\] *)*\s*\d* +\| '
  - '^(\[[^\]]*\] *)*(-- |\++ |checking |Checking |Performing |Looking for |Applying: |Subject: )'
  - 'conftest\.|cmTC_|CMakeTmp|TryCompile-|meson-private|/flagcheck\.|CompilerId'
  - '(?i)\(ignored\)|\bnon-?fatal\b|\b(0|no) errors?\b|error: (0|none|success)$|\[(INFO|DEBUG)\]'
  - '^\s*(raise|except|class|def|return|throw|print|assert|if|#define)\b'
  - 'hipError_t'
  - 'fatal: (not a git repository \(or any|No names found|No tags can describe)'
  - 'pip''s dependency resolver does not currently'

# These only repeat that something failed. One is shown if the log has nothing better.
echoes:
  - '(^|\s)FAILED: |ninja: build stopped|make(\[\d+\])?: \*\*\* (\[|Waiting)'
  - 'ld returned \d+ exit status|(linker|frontend|assembler) command failed|lto-wrapper failed'
  - 'error: command .* failed|CalledProcessError|subprocess-exited-with-error|metadata-generation-failed'
  - 'Failed building wheel|Could not build wheels|Error compiling objects for extension|Command errored out'
  - 'Configuring incomplete|Error in configuration|Errors while running CTest'
  - '\{standard input\}.*Error: (open CFI|unknown pseudo-op|no such instruction|unbalanced|expecting|bad|missing)'

# The first entry that fits wins. `alone` makes a line an error by itself; `error` must be in the first error;
# `near` must also be in the lines around it. {name} in advice is a named group.
causes:
  - cause: disk-full
    alone: ['No space left on device|Disk quota exceeded|Out of diskspace|ENOSPC|enough free space in']
    advice: >-
      The disk is full. Free up space where the build and TMPDIR are (`df -h` shows which; `babs gc` and
      `babs clean` help), then build again.

  - cause: gpu-out-of-memory
    alone: ['(HIP|CUDA|ROCm)( error:)? out of memory|hipErrorOutOfMemory|(hip|cuda)Malloc failed|HSA_STATUS_ERROR_OUT_OF_RESOURCES']
    advice: >-
      The GPU's memory is full. Use a smaller model or batch. On an integrated GPU, set more memory aside for it
      in the firmware's settings (UMA frame buffer size).

  - cause: device-permission
    alone: ['Unable to open /dev/kfd|/dev/(kfd|dri/renderD\d+).*Permission denied']
    advice: This user cannot open the GPU. `babs doctor` names the group to join, or the container's missing flags.

  - cause: out-of-memory
    alone:
      - 'Killed signal terminated program|unable to execute command: Killed|terminated with signal 9|internal compiler error: Killed'
      - 'virtual memory exhausted|out of memory allocating|LLVM ERROR: out of memory|std::bad_alloc|memory exhausted'
      - '(^|\s)MemoryError\b|Cannot allocate memory|Out of memory: Kill|oom-kill|OOMKilled'
      - '(^|\]|\d )\s*Killed( {2,}.*)?$|\] Error 137$|\[code=137\]|exit (code|status):? (137|-9)\b|Subprocess killed'
      - 'died with <Signals.SIGKILL|SIGKILL\(-9\)'
    advice: >-
      The machine ran out of memory. Build again with fewer jobs (`babs build --jobs 1`), close other programs,
      or add swap.

  - cause: download-hash-mismatch
    alone:
      - 'does not match expected value|HASH mismatch|Hash Sum mismatch|DO NOT MATCH THE HASHES|did NOT match'
      - '(?i)(sha-?\d+|md5|checksum|hash) (mismatch|verification failed)'
    advice: >-
      A download does not have the expected checksum. Delete it and try again. If that repeats, the server's file
      changed: check the new one, then update the pinned hash.

  - cause: git-identity
    alone: ['(Committer|Author) identity unknown|Please tell me who you are|unable to auto-detect email|empty ident name']
    advice: git needs a name to commit. Run `git config --global user.name NAME` and `git config --global user.email ADDRESS`.

  - cause: patch-does-not-apply
    alone:
      - 'patch failed: |patch does not apply|Patch failed at|Hunk #\d+ FAILED|hunks? (FAILED|ignored)|can''t find file to patch'
      - 'Reversed \(or previously applied\)|corrupt patch at|malformed patch|CONFLICT \(|could not build fake ancestor'
      - '(does not exist|already exists) in index|sha1 information is lacking|\.patch does not apply|previous rebase directory'
    advice: >-
      A patch does not fit this source. Reset the checkout to the pinned revision
      (`babs apply-patches --force NAME`), or update the patch for the revision that you chose.

  - cause: download-failed
    alone:
      - 'Could not resolve (host|proxy)|Couldn''t resolve host|Temporary failure (in name resolution|resolving)|Name or service not known'
      - 'RPC failed|early EOF|unexpected disconnect|remote end hung up|Failed to connect to|Network is unreachable'
      - 'Each download failed|Failed to clone repository|unable to access ''http|ssh: connect to host|urlopen error'
    error:
      - '(?i)download(ing)? .*failed|failed to (download|fetch)|clone of .* failed|curl: \((5|6|7|18|22|28|35|52|56|60|92)\)'
      - 'Connection (timed out|reset|refused|broken)|Read timed out|ReadTimeout|ConnectionError|Max retries exceeded|HTTP [Ee]rror'
      - 'CERTIFICATE_VERIFY_FAILED|IncompleteRead'
    advice: &download >-
      A download failed. Check the network and any proxy, and retry. A babs recipe has no network while it builds:
      make the download a pinned source or a dependency, or set `network: true`.
  - cause: download-failed
    error: ['Could not find a version that satisfies|No matching distribution']
    near: 'Retrying \(Retry|NewConnectionError|ProxyError'
    advice: *download

  - cause: cmake-too-new
    error:
      - 'Compatibility with CMake < [\d.]+ has been removed|Policy CMP\d+ may not be set to OLD'
    advice: >-
      CMake 4 no longer reads this old project. Add -DCMAKE_POLICY_VERSION_MINIMUM=3.5, or use CMake 3
      (`pip install 'cmake<4'`), as babs does.
  - cause: cmake-too-old
    error: ['CMake (?P<version>[\d.]+) or higher is required']
    advice: The project needs CMake {version} or later; pip has every version (`pip install cmake`).

  - cause: deepspeed-no-gpu-at-build
    error: ['oneapi/ccl\.hpp|cannot find -lccl|unable to find library -lccl|ONECCL|oneccl_bind']
    advice: >-
      DeepSpeed saw no GPU (no access to /dev/kfd), and chose its CPU back end. Build with DS_ACCELERATOR=cuda and
      PYTORCH_ROCM_ARCH set. DS_BUILD_CCL_COMM=0 only hides the error, and leaves CPU operators.

  - cause: conda-leaks-in
    error:
      - '(conda|mamba|miniforge)[^ ]*/.*(version `.*not found|undefined (reference|symbol))'
      - '(undefined symbol|version `).*(conda|mamba|miniforge)[^ ]*/lib|compiler_compat/ld'
    advice: &conda >-
      A conda environment's libraries or linker are used in place of the system's. Run `conda deactivate`, take conda
      out of PATH and LD_LIBRARY_PATH, and build again from an empty build folder.
  - cause: conda-leaks-in
    error: ['(GLIBCXX|CXXABI|GLIBC|GCC|NCURSES\w*|OPENSSL)_(\d|PRIVATE)']
    near: '(conda|mamba|miniforge)[^ ]*/(lib|bin|envs)'
    advice: *conda

  - cause: other-rocm-leaks-in
    error:
      - '(undefined (reference|symbol)|undeclared identifier).*\bhip\w+R0[06]00'
      - 'version `(hip_|ROCR_|amd_comgr_)[\d.]+'' not found|undefined (reference|symbol).*(@|, version )(hip_|ROCR_|amd_comgr_)\d'
      - '(/opt/rocm(-[\d.]+)?|/usr/lib(64|/x86_64-linux-gnu)?)/(lib/)?lib(amdhip|hsa-|hiprtc|amd_comgr|roc|hip).*undefined (reference|symbol)'
      - '/usr/include/(hip|hsa|roc\w+)/.*error'
      - 'Producer: ''LLVM\d+.*Reader: ''LLVM'
    advice: &other >-
      Files of another ROCm are mixed in, usually from /opt/rocm or the distribution's libamdhip64. Take it out of
      PATH, LD_LIBRARY_PATH and CMAKE_PREFIX_PATH, or remove it; `babs doctor` shows what is in the way.
  - cause: other-rocm-leaks-in
    error: ['redefinition of|conflicting (types|declaration)|undefined (reference|symbol).*\b(hip|hsa_|amd_comgr_)|(undeclared identifier|no member named|unknown type name|was not declared).*(hip|HIP|hsa|HSA)']
    near: '/opt/rocm(-[\d.]+)?/(include|lib)|/usr/include/hip/|/usr/lib/x86_64-linux-gnu/lib(amdhip|hsa-)'
    advice: *other

  - cause: host-gcc-too-new
    error:
      - 'u?int(_fast|_least)?(\d+|ptr|max)_t.{1,3} (does not name a type|has not been declared|was not declared|is not a member|in namespace)'
      - '(unknown type name|undeclared identifier|no type named|no member named) .(std::)?u?int(\d+|ptr|max)_t'
      - '(bool|false|true).{1,3} (cannot be defined via|is a keyword)|cannot use keyword .{1,3}(false|true|bool)'
      - '\[-Wtemplate-body\]|\[-W(incompatible-pointer-types|implicit-function-declaration|int-conversion|implicit-int)\]|unsupported GNU version'
    advice: &gcc >-
      The host compiler is too new for this source: since GCC 13 the standard headers include less, and GCC 14 and 15
      refuse more old C. Patch in what the compiler asks for, often `#include <cstdint>`, or use an older GCC
      (`host_compiler: gcc-14` in babs.yaml).
  - cause: host-gcc-too-new
    error: ['is not a member of|does not name a|not declared|has not been declared|expected .* before|must use a scoped|elaborated-type']
    near: 'is defined in header .{1,3}<(cstdint|algorithm|limits|optional|stdexcept|cstring|cstdio|array|memory)>|is a keyword with .{1,3}-std=c23'
    advice: *gcc

  - cause: missing-kernel
    alone:
      - 'invalid device function|hipErrorInvalidDeviceFunction|hipErrorNoBinaryForGpu|no kernel image is available'
      - 'Unable to find code object for all current devices|No compatible code objects found|Cannot read .*TensileLibrary|INVALID_ISA'
    advice: >-
      A library holds no code for this GPU. `babs kernels` shows which; add the GPU's target with --gfx and build
      again. A leftover HSA_OVERRIDE_GFX_VERSION has the same effect.
  - cause: gfx-unsupported
    error:
      - '(invalid target ID|[Uu]nsupported (HIP )?(gpu |GPU )?arch(itecture)?:?|unknown target CPU|invalid offload arch.*|Unknown ISA|for architecture|device library for) .?(?P<target>gfx\w+)'
      - '(?P<target>gfx\w+).? (is )?not (a )?(recognized|supported|valid)'
      - '(?i)(unsupported|unknown|invalid|not supported|KeyError).*(?P<target>gfx\d\w+)'
    advice: >-
      This compiler or library does not know {target}: it is too old, or leaves that GPU out. Check that the SDK's own
      clang is the one in use, or choose another target with --gfx.
  - cause: gpu-memory-fault
    alone:
      - 'Memory access fault by GPU|MEMORY_APERTURE_VIOLATION|HSA_STATUS_ERROR_MEMORY_FAULT|hipErrorIllegalAddress'
      - 'illegal memory access was encountered|amdgpu.*\] (no-retry |retry )?page fault'
    advice: >-
      A kernel touched memory that it does not own. Unset HSA_OVERRIDE_GFX_VERSION and build for the GPU's real
      target. If it persists, AMD_SERIALIZE_KERNEL=3 AMD_LOG_LEVEL=3 names the kernel.
  - cause: gpu-hang
    alone: ['GPU Hang|HW Exception by GPU|ring \S+ timeout|GPU reset begin|MES failed to respond|MES might be in unrecoverable|[Qq]ueue preemption (failed|time out)']
    advice: >-
      The GPU hung. `sudo dmesg` has the driver's account. Unset HSA_OVERRIDE_GFX_VERSION, update the kernel and
      linux-firmware, and try HSA_ENABLE_SDMA=0.
  - cause: no-gpu-visible
    alone: ['No HIP GPUs are available|no ROCm-capable device|hipErrorNoDevice|ROCk module is NOT (loaded|live)']
    advice: The runtime sees no GPU. `babs doctor` finds the broken link.
  - cause: wrong-torch
    error: ['Torch not compiled with CUDA enabled|Found no NVIDIA driver|operator torchvision::nms does not exist']
    advice: This torch or torchvision is not a ROCm build; pip has probably replaced it. Install the SDK's own again.
  - cause: executable-stack
    error: ['cannot enable executable stack']
    advice: Since 2.41, glibc refuses a library that asks for an executable stack. Link it with -Wl,-z,noexecstack.

  - cause: python-environment
    error:
      - 'No module named .?(?P<module>[\w.]+)'
      - '"(?P<module>\w+)" Python3? package is not installed'
    advice: >-
      The Python that ran lacks {module}; it may be installed for another interpreter. Install it with that very one
      (`PYTHON -m pip install`), or point Python3_EXECUTABLE at the right one. In a recipe, use `build_requires`.
  - cause: python-environment
    alone: ['externally-managed-environment|ensurepip is not']
    error: ['requires a different Python|Could NOT find Python|not a supported wheel on this platform|compiled using NumPy 1|numpy.dtype size changed|cannot import name']
    advice: >-
      The Python interpreter or its packages are not the ones that this needs. Use a virtual environment of a supported
      version (`python3 -m venv`), and name it with Python3_EXECUTABLE or `python:` in babs.yaml.

  - cause: missing-rocm-dependency
    error:
      - '\b(?P<what>(hip|hsa|roc|amd_comgr|miopen|thrust)\w*/[\w/.-]+)(: No such file|'' file not found)'
      - 'configuration file provided by "(?P<what>(?i:hip|hsa|roc|amd|miopen)[\w-]*)"'
      - 'cannot find (?P<what>ROCm device library|HIP runtime)'
      - '(?P<what>lib(amdhip|hsa-|roc|hip|amd_comgr|MIOpen)[\w.-]*): cannot open shared object'
    advice: >-
      {what} is part of ROCm, and was not found. In a recipe, add its project to `depends`; elsewhere, run
      `source sdk/bin/env_rocm.sh` first.

  # `package` turns what was missed into the command that installs it; see the table below.
  - cause: missing-host-package
    error:
      - 'error: .?(?P<package>[\w/.+-]+)(: No such file or directory|'' file not found)'
      - '(cannot find|unable to find library) -l(?P<package>[\w+-]+)'
      - '(?P<package>[\w+.-]+)''?: (command not found|not found$|No such file or directory$)'
      - '(Could NOT find|No package|Package|[Dd]ependency|provided by|required packages were not found: -) ["'']?(?P<package>[\w+.-]+)'
      - 'configure: error: \W?(?P<package>[\w+.-]+).* (not found|is required|missing)'
      - 'No (?P<package>CMAKE_\w+_COMPILER) could be found'
      - 'CMake was unable to find a build program corresponding to "(?P<package>\w+)'
      - '(?P<package>lib[\w+-]+)\.so[\d.]*: cannot open shared object'
    advice: 'The host lacks a package. Install {packages}, and build again.'
  - cause: missing-host-package
    error: ['A required package was not found|required packages were not found|Could NOT find \w+|: command not found']
    advice: The host lacks a program or library. Install its development package; `babs deps` lists those that the recipes declare.

  - cause: bad-option
    error:
      - '(unrecognized (command[- ]line )?option|unknown argument:?|unsupported option|unknown option|Unknown argument) .?(?P<option>-[^\s''’]+)'
      - '(bad value|invalid (integral )?value|unrecognized argument|argument to) .*(?P<option>-[\w+]+)'
      - '(?P<option>\w+) (is set to|set to) (an )?(invalid|unknown)'
      - 'Unexpected (?P<option>[A-Z_]+):'
    advice: >-
      A tool does not accept {option}. Correct or remove it in the recipe or under `overrides:`, or use a compiler
      that knows it.
  - cause: compiler-crash
    error: ['internal compiler error|PLEASE submit a bug report|unable to execute command: (Segmentation|Aborted)|error in backend']
    advice: >-
      The compiler crashed. If it is another file each time, test the machine's memory. If it is the same one, try
      another compiler or a lower -O, and report it to the compiler's makers.

# A missing header, library, CMake package or program: the packages for apt, dnf and pacman.
packages:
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
