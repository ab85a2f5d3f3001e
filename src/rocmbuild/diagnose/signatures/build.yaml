# The causes of failed builds. The first entry that fits wins, and those of gpu.yaml come first.
#   alone     makes a line an error by itself
#   warning   makes a line count although it is no error, if the log has none
#   error     must be in a line that shapes.yaml makes an error
#   near      must each be in the lines around it, and `unless` must not
#   provider  a table of providers.yaml, which must have the group `missing`
# {name} in advice is a named group.

- cause: disk-full
  alone: ['No space left on device|Disk quota exceeded|Out of diskspace|ENOSPC|enough free space in']
  advice: >-
    The disk is full. Free up space where the build and TMPDIR are (`df -h` shows which; `babs gc` and
    `babs clean` help), then build again.

- cause: out-of-memory
  alone:
    - 'Killed signal terminated program|unable to execute command: Killed|terminated with signal 9|internal compiler error: Killed'
    - 'virtual memory exhausted|out of memory allocating|LLVM ERROR: out of memory|std::bad_alloc|memory exhausted'
    - '(^|\s)MemoryError\b|Cannot allocate memory|Out of memory: Kill|oom-kill|OOMKilled'
    - '(^|\]|\d )\s*Killed( {2,}.*)?$|signal: killed|\] Error 137$|\[code=137\]|exit (code|status):? (137|-9)\b|Subprocess killed'
    - 'died with <Signals.SIGKILL|SIGKILL\(-9\)|Memory cgroup out of memory|killed by the OOM killer|oom_kill event'
  advice: >-
    The machine ran out of memory. Build again with fewer jobs (`babs build --jobs 1`), close other programs,
    or add swap.

- cause: out-of-memory
  alone: ['Killed \S+ due to (memory pressure|memory used|swap used)|systemd-oomd killed|sending SIG(TERM|KILL) to process .*badness']
  advice: >-
    systemd-oomd or earlyoom killed the terminal or program, because memory was short. Build with fewer jobs
    (`babs build --jobs 1`). More swap does not relieve memory pressure.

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
  near: ['Retrying \(Retry|NewConnectionError|ProxyError']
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

- cause: deepspeed-cuda-path
  error: ['CUDA_HOME does not exist, unable to compile CUDA op']
  advice: >-
    DeepSpeed took its CUDA path. Check that this Python's torch is a ROCm build (`torch.version.hip` is set, also
    with pip's --no-build-isolation), and build only the operators that ROCm has: DS_BUILD_OPS=1 asks for all of them.

- cause: no-triton
  error: ['Cannot find a working triton installation']
  advice: >-
    torch.compile needs Triton for a GPU. `babs build triton` adds the version that the SDK's PyTorch is written for.

- cause: conda-leaks-in
  error:
    - '(conda|mamba|miniforge)[^ ]*/.*(version `.*not found|undefined (reference|symbol))'
    - '(undefined symbol|version `).*(conda|mamba|miniforge)[^ ]*/lib|compiler_compat/ld'
  advice: &conda >-
    A conda environment's libraries or linker are used in place of the system's. Run `conda deactivate`, take conda
    out of PATH and LD_LIBRARY_PATH, and build again from an empty build folder.
- cause: conda-leaks-in
  error: ['(GLIBCXX|CXXABI|GLIBC|GCC|NCURSES\w*|OPENSSL)_(\d|PRIVATE)']
  near: ['(conda|mamba|miniforge)[^ ]*/(lib|bin|envs)']
  advice: *conda

- cause: other-rocm-leaks-in
  error:
    - '(undefined (reference|symbol)|undeclared identifier).*\bhip\w+R0[06]00'
    - 'version `(hip_|ROCR_|amd_comgr_)[\d.]+'' not found|undefined (reference|symbol).*(@|, version )(hip_|ROCR_|amd_comgr_)\d'
    - '(/opt/rocm(-[\d.]+)?|/usr/lib(64|/x86_64-linux-gnu)?)/(lib/)?lib(amdhip|hsa-|hiprtc|amd_comgr|roc|hip).*undefined (reference|symbol).*\b(hip|hsa_|amd_comgr_|roc)'
    - 'Producer: ''LLVM\d+.*Reader: ''LLVM'
  advice: &other >-
    Files of another ROCm are mixed in, usually from /opt/rocm or the distribution's libamdhip64. Take it out of
    PATH, LD_LIBRARY_PATH and CMAKE_PREFIX_PATH, or remove it; `babs doctor` shows what is in the way.
- cause: other-rocm-leaks-in
  error: &mismatch
    - 'redefinition of|conflicting (types|declaration)|undefined (reference|symbol).*\b(hip|hsa_|amd_comgr_)'
    - '(undeclared identifier|no member named|unknown type name|was not declared).*(hip|HIP|hsa|HSA)|/usr/include/(hip|hsa|roc\w+)/.*error'
  near: ['/usr/include/(hip|hsa)/|/usr/lib(64|/x86_64-linux-gnu)/lib(amdhip|hsa-)', '/opt/rocm|/sdk/|/builddir/|rocm_sdk|spack']
  advice: *other
- cause: other-rocm-leaks-in
  error: *mismatch
  near: ['/opt/rocm(-[\d.]+)?/(include|lib)', '/sdk/|/builddir/|rocm_sdk|spack|(?i:therock)']
  advice: *other

- cause: host-gcc-too-new
  error: ['reference to __host__ function .{1,3}__glibcxx_assert_fail']
  advice: >-
    GCC 15's C++ headers have assertions that this clang cannot compile for the GPU. Use an optimised build (-O2)
    without -D_GLIBCXX_ASSERTIONS, an older GCC (`host_compiler: gcc-14` in babs.yaml), or a newer clang.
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
  near: ['is defined in header .{1,3}<(cstdint|algorithm|limits|optional|stdexcept|cstring|cstdio|array|memory)>|is a keyword with .{1,3}-std=c23']
  advice: *gcc

- cause: gfx-unsupported
  error: ['rocwmma/.*(?i:unsupported (wave size|architecture))']
  advice: >-
    This rocWMMA does not support one of the targets; the line "when compiling for" names it. Use a newer rocWMMA, or
    build without it: in llama.cpp, -DGGML_HIP_ROCWMMA_FATTN=OFF.
- cause: gfx-unsupported
  error: ['(?i)(static.assert(ion)? failed|error:).*(unsupported|not supported|unknown) (gpu |target |amdgpu )?(arch|target|gpu)', 'needs target feature|instruction not supported on this GPU']
  near: ['generated when compiling for gfx']
  advice: >-
    This source does not support one of the targets; the line "when compiling for" names it. Use a newer version,
    switch that part off, or leave the target out.
- cause: gfx-unsupported
  error:
    - '(invalid target ID|[Uu]nsupported (HIP )?(gpu |GPU )?arch(itecture)?:?|unknown target CPU|invalid offload arch.*|Unknown ISA|for architecture|device library for) .?(?P<target>gfx\w+)'
    - '(?P<target>gfx\w+).? (is )?not (a )?(recognized|supported|valid)'
    - '(?i)(unsupported|unknown|invalid|not supported|KeyError).*(?P<target>gfx\d\w+)'
  advice: >-
    This compiler or library does not know {target}: it is too old, or leaves that GPU out. Check that the SDK's own
    clang is the one in use, or choose another target with --gfx.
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

- cause: needs-cuda
  error: &cuda
    - 'error: .?(cuda(_\w+)?\.h|cu(blas|dnn|fft|rand|solver|sparse)\w*\.h|nvrtc\.h|cub/[\w/.]+)(: No such file|'' file not found)'
    - '(cannot find|unable to find library) -l(cuda(rt\w*)?|cu(blas|dnn|fft|rand|solver|sparse)\w*)\b'
    - '(Failed to find|Could not find) `?nvcc|Could NOT find CUDA|No CMAKE_CUDA_COMPILER could be found'
    - 'nvcc''?: (command not found|not found$|No such file or directory$)'
  near: ['hip/nvidia_detail/|__HIP_PLATFORM_(NVIDIA|NVCC)__']
  advice: >-
    HIP's headers were told to use NVIDIA's CUDA. Set HIP_PLATFORM=amd, as `source sdk/bin/env_rocm.sh` does, and
    define __HIP_PLATFORM_AMD__ in place of __HIP_PLATFORM_NVIDIA__.
- cause: needs-cuda
  error: *cuda
  advice: >-
    This code is written for NVIDIA's CUDA, which ROCm does not provide. Turn on the project's HIP or ROCm option, if it
    has one. Otherwise translate it with `hipify-perl` (`babs build hipify`), and compile the result with hipcc.
    A PyTorch extension is translated for you if it uses CUDAExtension with the SDK's torch.

- cause: missing-host-package
  error: ['(aclocal|automake)-[\d.]+: (command )?not found']
  advice: >-
    make wants to remake `configure` with its author's version of automake, because a checkout keeps no file times.
    Install autoconf, automake and libtool, and run `autoreconf -fi` in the source before `configure`.
- cause: rocm-header-moved
  error:
    - 'error: .?(?P<header>(?P<folder>(hip|roc)(blas|fft|rand|solver|sparse)|rccl|roctracer|hsa|rocm_smi|amd_comgr)(_\w+)?\.h)(: No such file|'' file not found)'
  advice: >-
    Since ROCm 6 each library's headers are in a folder. Include <{folder}/{header}>, or add
    -I$ROCM_PATH/include/{folder}. If that folder is absent, build the library first.
- cause: missing-rocm-dependency
  error: ['does not contain the HIP runtime CMake package|Failed to find ROCm root directory']
  advice: >-
    ROCM_PATH or the HIP compiler points at a ROCm without HIP's CMake files, or at none. `babs build hip` builds them;
    run `source sdk/bin/env_rocm.sh`, and configure again in an empty folder. In a recipe, add hip to `depends`.
- cause: missing-rocm-dependency
  error: ['undefined (reference to|symbol:) .?(hipMalloc|hipSetDevice|hipLaunchKernel|__hip(Register|Unregister|Push|Pop)\w+)\b']
  advice: HIP's runtime is not linked in. Link with hipcc, -lamdhip64 or CMake's hip::host.
- cause: missing-rocm-dependency
  provider: recipes
  error: &missing
    - 'error: .?(?P<missing>[\w/.+-]+)(: No such file or directory|'' file not found)'
    - '(cannot find|unable to find library) -l(?P<missing>[\w+-]+)'
    - '(?P<missing>[\w+.-]+)''?: (command not found|not found$|No such file or directory$)'
    - 'No such file or directory: ''([^'']*/)?(?P<missing>[\w+.-]+)''$'
    - '(Could NOT find|No package|Package|[Dd]ependency|provided by|configuration file for package|required packages were not found: -) ["'']?(?P<missing>[\w+.-]+)'
    - 'configure: error: \W?(?P<missing>[\w+.-]+).* (not found|is required|missing)'
    - 'No (?P<missing>CMAKE_\w+_COMPILER) could be found'
    - 'CMake was unable to find a build program corresponding to "(?P<missing>\w+)'
    - 'Could not find \w+ using the following names: (?P<missing>[\w+.-]+)'
    - 'cannot find (?P<missing>ROCm device library|HIP runtime)'
  advice: >-
    {missing} is part of ROCm, and was not found on the search path. `babs build {provider}` builds it. Then run
    `source sdk/bin/env_rocm.sh`; in a recipe, add {provider} to `depends`.
- cause: missing-rocm-dependency
  provider: recipes
  error: &not-loaded ['(?P<missing>lib[\w+-]+\.so[\d.]*)(: cannot open shared object|, needed by .* not found)']
  advice: >-
    {missing} is part of ROCm, and was not found. `babs build {provider}` builds it; then run
    `source sdk/bin/env_rocm.sh`. If the SDK's library has another number, the program was built for another ROCm
    release, and has to be rebuilt.
- cause: missing-rocm-dependency
  provider: lacking
  error: *missing
  advice: &lacking >-
    {missing} belongs to ROCm's {provider}, and was not found. babs has no recipe for that: build without the feature
    that needs it, or add a recipe of your own.
- {cause: missing-rocm-dependency, provider: lacking, error: *not-loaded, advice: *lacking}

- cause: tool-in-python-environment
  provider: python
  error: *missing
  advice: >-
    {missing} comes from the Python package {provider}, and CMake does not look inside a Python environment by itself.
    Activate the environment that has it (`source ENV/bin/activate`), add its site-packages folder to
    CMAKE_PREFIX_PATH, and configure again in an empty folder. In a recipe, pin {provider} under `build_requires`.
- cause: tool-in-python-environment
  error: ['(?P<tool>/\S*(pip-build-env-|build-env-|/builds-v\d/)\S*/(ninja|cmake))\b.*([Nn]o such file|not found)']
  advice: >-
    CMake remembers {tool}, which was in a temporary Python environment that is gone. Delete the build folder, and
    build again. With pip's --no-build-isolation and the tool in your own environment, the path stays valid.
- cause: tool-in-python-environment
  provider: also_python
  error: *missing
  near: ['/(site|dist)-packages/|/\.?(venv|env|virtualenvs?)/|/envs/|^\(\.?v?env\) |Python3?_EXECUTABLE=']
  advice: >-
    {provider} is not on PATH. If pip installed it into a Python environment, activate that (`source ENV/bin/activate`):
    running its python or cmake by path is not enough. Otherwise install {provider} with pip or as a host package.
    Then configure again in an empty folder. In a recipe, pin it under `build_requires`.

- cause: missing-library
  error: ['(?P<library>(?P<stem>lib[\w+.-]+?)\.so(\.\d+)+): cannot open shared object']
  advice: >-
    The program needs {library}, which this host lacks. If `ldconfig -p | grep {stem}` shows another number, it was
    linked against an older or newer soname: rebuild it on this host, or supply that version of the library. If it shows
    nothing, install the library's package.
- cause: missing-host-package
  provider: host
  error: *missing
  advice: &install 'The host lacks a package. Install {provider}, and build again.'
- {cause: missing-host-package, provider: host, error: *not-loaded, advice: *install}
- cause: missing-program
  error: ['Could not find \w+ using the following names: (?P<missing>[\w+.-]+)']
  advice: >-
    CMake did not find {missing} on PATH. If it is in a Python environment, activate that (`source ENV/bin/activate`);
    otherwise install it. In a recipe, list it under `build_requires` or `host_packages`.
- cause: missing-host-package
  error: ['A required package was not found|required packages were not found|Could NOT find \w+|: command not found']
  advice: The host lacks a program or library. Install its development package; `babs deps` lists those that the recipes declare.

- cause: bad-option
  error: ['option .{1,3}cf-protection=\w+.{1,3} cannot be specified on this target']
  advice: >-
    GPU code cannot be compiled with -fcf-protection, which distributions put in their default flags. Take it out of
    CXXFLAGS, or add -fcf-protection=none.
- cause: bad-option
  error: ['CMAKE_HIP_COMPILER is set to the hipcc wrapper']
  advice: CMake wants clang itself. Leave CMAKE_HIP_COMPILER and HIPCXX unset, or name $ROCM_PATH/llvm/bin/clang++.
- cause: bad-option
  error: ['HIP_ARCHITECTURES is empty for target|Failed to find a default HIP architecture']
  advice: CMake saw no GPU, and was given no target. Name it, like -DCMAKE_HIP_ARCHITECTURES=gfx1100.
- cause: bad-option
  warning: ['Manually-specified variables were not used by the project:($|.* (?P<option>(LLAMA|GGML)_HIPBLAS))']
  near: ['\s(LLAMA|GGML)_HIPBLAS$']
  unless: 'HIP and hipBLAS found'
  advice: CMake ignored {option}, so the program is built without the GPU. That option is now -DGGML_HIP=ON.
- cause: bad-option
  error: ['(?P<option>-[\w=+-]+).{1,3} (cannot be specified on this target|is not supported for target)']
  advice: The compiler does not take {option} for the GPU. Remove it, or put -Xarch_host before it.
- cause: bad-option
  error:
    - '(unrecognized (command[- ]line )?option|unknown argument:?|unsupported option|unknown option|Unknown argument) .{0,3}?(?P<option>-[\w=+.,:/-]+)'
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
