# The causes of failures in the driver and at run time. build.yaml describes the keys.
# Before these come the errnos of opening a GPU, from kfd_errors.py.

- cause: emulator-bad-access
  error:
    - '^gpu-emulator: (access to unmapped address|(access|read|write) outside |lane \d+ accesses )'
    - '^gpu-emulator: (.*atomic is not aligned|M0 points past|jump to \S+ where there is no code)'
  advice: >-
    A kernel used memory that it does not own. Check its indexes against the sizes of its buffers, and that each pointer
    is to GPU memory. The lines after the error name the kernel, and its source line if you compile with -g.
- cause: emulator-use-after-free
  error: ['^gpu-emulator: use of freed memory']
  advice: >-
    A kernel or a copy used a buffer after it was freed. Free the buffer only when all work that uses it has ended, and
    look for an old copy of its pointer.
- cause: emulator-unwritten-read
  error: ['^gpu-emulator: read of memory that was never written']
  advice: >-
    A kernel read memory before anything wrote it, so its result depends on what was there before. hipMalloc and
    __shared__ do not clear memory: fill it first, for example with hipMemset.
- cause: emulator-race
  error: ['^gpu-emulator: race in ']
  advice: >-
    Two waves use the same shared memory, and nothing orders them. Put __syncthreads() between the two accesses that
    follow the error, or make both atomic.
- cause: emulator-divergent-barrier
  error: ['^gpu-emulator: only part of the workgroup reaches a barrier']
  advice: >-
    Every thread of a workgroup must reach the same __syncthreads(). Move it out of the branch or loop that only some
    threads take.
- cause: emulator-lost-atomic
  error: ['^gpu-emulator: this atomic does nothing on']
  advice: >-
    PCIe cannot carry this atomic to the host's memory, so a real card drops it. Keep the value in memory from hipMalloc,
    or use the _system form of the atomic, such as atomicAdd_system, and compile without -munsafe-fp-atomics.
- cause: emulator-trap
  error: ['^gpu-emulator: the kernel trapped']
  advice: >-
    The kernel failed an assert or called abort(), and would stop on a real GPU too. The lines after the error name the
    kernel, and an assert's own message is above it.
- cause: emulator-lacks-feature
  error: ['^gpu-emulator: .*((is|are) not emulated|only rounding to nearest)']
  advice: >-
    The program uses something that the emulator does not implement, so this is no sign of a fault in the program.
    Try another target, or a real GPU. docs/reference/emulator.md lists what is missing.
- cause: emulator-bad-launch
  error: ['^gpu-emulator: (the GPU cannot give|this is no instruction of)']
  advice: >-
    The kernel does not fit this GPU: it asks for more than the GPU has, or was compiled for another target.
    Unset HSA_OVERRIDE_GFX_VERSION, and use smaller workgroups or less shared memory.
- cause: emulator-unavailable
  error: ['^gpu-emulator: (this host cannot run the emulator|the SDK''s LLVM has no disassembler|cannot start a process)']
  advice: >-
    The emulator could not start, so the program was not tested. Remove the obstacle that the error names. If a file
    of the SDK is missing, `babs build` restores it.
- cause: out-of-memory
  error: ['^gpu-emulator: the host is out of memory']
  advice: The emulated GPU keeps its buffers in the host's memory, which is full. Use smaller inputs, or add swap.
- cause: emulator-wrong-call
  error:
    - '^gpu-emulator: (cannot (emulate|run|read|write) |\S+ has no feature|xnack is a mode|at most \d+ GPUs)'
    - '^gpu-emulator: .*( is not an earlier output|:\d+: expected outside, )'
  advice: &wrong-call >-
    The emulator cannot use one of its arguments; the error says which. It takes options, targets, `--` and a program,
    like `gpu-emulator gfx1100 -- ./a.out`.
- {cause: emulator-wrong-call, error: ['^gpu-emulator: '], near: ['usage: gpu-emulator'], advice: *wrong-call}

- cause: secure-boot
  alone:
    - '(amd\w+|kfd).*(Key was rejected by service|Required key not available)'
    - 'Loading of (unsigned module|module with unavailable key) is rejected|unsigned module loading is restricted'
  near: ['amdgpu|amdkcl|amdttm|kfd|ROCk']
  advice: >-
    Secure Boot refuses an unsigned driver, such as that of amdgpu-dkms. Remove that package to use the kernel's own
    amdgpu, which is signed. Or enrol the DKMS key with `mokutil --import`, or turn Secure Boot off.
- cause: device-permission
  alone: ['/dev/(kfd|dri/renderD\d+).*[Pp]ermission denied']
  advice: This user cannot open the GPU. `babs doctor` names the group to join, or the container's missing flags.
- cause: selinux-denies
  alone: ['avc: +denied .*(name="(kfd|renderD\d+)"|/dev/(kfd|dri/)|hsa_device_t|dri_device_t).*permissive=0']
  near: ['container_t']
  advice: >-
    SELinux keeps the container from the GPU, whatever the device's mode allows. On the host, run
    `sudo setsebool -P container_use_devices on`, or update container-selinux.

- cause: no-pcie-atomics
  alone: ['skipped device .*PCI rejects atomics']
  advice: >-
    The driver skipped this GPU, because it needs PCIe atomics, as gfx803 does, and its slot has none. Use a slot that is
    wired to a CPU with atomics, and not to the chipset; or another card or board.
- cause: no-pcie-atomics
  alone: ['(?i)PCIe atomics not enabled, hostcall not supported']
  advice: >-
    This kernel uses hostcalls (printf, assert or malloc on the GPU), which need PCIe atomics. Use a slot wired to the
    CPU, or a virtual machine that passes atomics on; or a build without hostcalls.
- cause: firmware-missing
  alone:
    - '(Direct firmware load for|firmware: failed to load) (?P<file>amdgpu/[\w.-]+) (failed with error -2|\(-2\))'
  advice: &firmware >-
    The firmware file {file} is missing. Install or update linux-firmware (Debian: firmware-amd-graphics), rebuild the
    initramfs, and reboot.
- cause: firmware-missing
  error: ['Failed to load .*firmware "(?P<file>amdgpu/[\w.-]+)"']
  advice: *firmware
- cause: kfd-unsupported
  alone: ['not supported in kfd|kfd not supported on this ASIC|is missing in supported_devices']
  advice: >-
    The kernel's compute driver does not support this GPU. If the GPU is recent, use a newer kernel; one older than
    gfx803 cannot run ROCm.

- cause: gpu-out-of-memory
  alone: &full
    - '(HIP|CUDA|ROCm)( error:)? out of memory|hipErrorOutOfMemory|(hip|cuda)Malloc failed: out of memory'
    - 'HSA_STATUS_ERROR_OUT_OF_RESOURCES.*Available Free mem : \d{1,3} MB|Not enough memory for command submission'
  near: ['Radeon(\(TM\))? (\d{3}M|80\d0S)|Ryzen AI|gfx(90c|103[356]|1103|115\d)\b|Strix']
  advice: >-
    The GPU's memory is full. An older kernel may give an integrated GPU less than the firmware set aside, so use Linux
    6.18.4 or later, and raise its limit with the kernel parameter ttm.pages_limit. `babs doctor` shows how much the
    GPU gets. Otherwise use a smaller model or batch.
- cause: gpu-out-of-memory
  alone: *full
  advice: >-
    The GPU's memory is full. Use a smaller model or batch. An integrated GPU can be given more, in the firmware's
    settings (UMA frame buffer size) or with the kernel parameter ttm.pages_limit.
- cause: rocminfo-fails
  error: ['(Call returned|hsa_init.*) (HSA_STATUS_ERROR_OUT_OF_RESOURCES|4104)']
  advice: >-
    The runtime could not open a GPU's device. Despite the wording, memory is not the problem. `babs doctor` finds what
    is.

- cause: gfx-unsupported
  warning: ['amdgpu is not supported.*gpu_type=(?P<target>gfx\w+)']
  unless: &ollama-has-gpu 'amdgpu is supported|inference compute.*library=(rocm|ROCm|cuda|CUDA)'
  advice: >-
    ollama's bundled rocBLAS has no files for {target}. Build ollama and rocBLAS for that target, or use llama.cpp from
    the SDK: `babs build llama_cpp --gfx {target}`.
- cause: gfx-unsupported
  warning: ['Ignoring visible gpu device .* with AMDGPU (version :|ISA) (?P<target>gfx\w+)']
  unless: 'Created device .*GPU:'
  advice: This TensorFlow leaves out {target}, and uses the CPU. `babs build tensorflow --from-source` adds the SDK's targets.
- cause: missing-rocm-dependency
  error: ['bitcode module .*not found at \S+\.bc']
  advice: ROCm's device libraries were not found. Set ROCM_PATH, as `source sdk/bin/env_rocm.sh` does.
- cause: hipblaslt-unsupported
  error: ['Attempting to use hipBLASLt on an? unsupported architecture|hipblaslt/library/TensileLibrary\w*gfx']
  advice: hipBLASLt does not serve this GPU. Set TORCH_BLAS_PREFER_HIPBLASLT=0, or use a newer PyTorch, which falls back by itself.
- cause: flash-attention-unsupported
  error:
    - 'fattn\S*: GGML_ASSERT\(max_blocks_per_sm > 0\)'
    - 'flash_attn_\w+ has no device code compatible|fattn\S*:\d+: fatal error$'
  advice: >-
    llama.cpp's flash attention kernel for this model does not fit this GPU. Turn flash attention off with
    `--flash-attn off` (`-fa off`), which also needs a V cache that is not quantised. For ollama, set
    OLLAMA_FLASH_ATTENTION=0.
- cause: queue-refused
  alone: ['hsa_queue_create failed|driver refuse[sd] to (make|create) a compute queue']
  unless: 'compute queue on node \d+: Cannot allocate memory'
  advice: >-
    The kernel's driver refused to make a compute queue, so rebuilding the program does not help. Use a newer kernel
    with its own amdgpu; gfx803 needs Linux 6.12.21, or 6.14 or later. `babs doctor` checks it.
- cause: missing-kernel
  alone:
    - 'invalid device function|hipErrorInvalidDeviceFunction|hipErrorNoBinaryForGpu|no kernel image is available'
    - 'Unable to find code object for all current devices|No compatible code objects found|Cannot read .*TensileLibrary|INVALID_ISA'
  advice: >-
    A library holds no code for this GPU. `babs kernels` shows which; add the GPU's target with `babs build --add-gfx`.
    A leftover HSA_OVERRIDE_GFX_VERSION has the same effect, and so has a driver that refuses to make a queue;
    `babs doctor` finds both.
- cause: missing-kernel
  alone: ['shared object initialization failed|hipErrorSharedObjectInitFailed|device kernel image is invalid|hipErrorInvalidImage']
  advice: >-
    The runtime could not load code for this GPU. Check that HSA_OVERRIDE_GFX_VERSION is unset or right, and that the
    program was built for the GPU's target: `babs kernels PATH` shows its targets.
- cause: gpu-memory-fault
  alone: &fault
    - 'Memory access fault by GPU|MEMORY_APERTURE_VIOLATION|HSA_STATUS_ERROR_MEMORY_FAULT|hipErrorIllegalAddress'
    - 'illegal memory access was encountered|amdgpu.*\] (no-retry |retry |VMC )?page fault|amdgpu.*GPU fault detected'
  near: &strix ['gfx115[01]\b|Strix|Ryzen AI|Radeon(\(TM\))? (8[89]0M|80\d0S)']
  advice: &strix-advice >-
    On Strix Halo, Linux before 6.18.4 causes this. So does version 0x83 of the MES firmware, from linux-firmware
    20251125, also on Strix Point. `babs doctor` checks both. Unset HSA_OVERRIDE_GFX_VERSION too.
- cause: gpu-memory-fault
  alone: *fault
  advice: >-
    A kernel touched memory that it does not own. Unset HSA_OVERRIDE_GFX_VERSION and build for the GPU's real
    target. If it persists, AMD_SERIALIZE_KERNEL=3 AMD_LOG_LEVEL=3 names the kernel.
- cause: gpu-hang
  alone: &hang
    - 'GPU Hang|HW Exception by GPU|ring \S+ timeout|GPU reset begin|[Qq]ueue preemption (failed|time out)'
    - 'MES(\(\d\))? failed to respond|MES might be in unrecoverable'
  near: *strix
  advice: *strix-advice
- cause: gpu-hang
  alone: *hang
  near: ['gfx1103|Radeon(\(TM\))? 7[468]0M']
  advice: >-
    The GPU hung. The Radeon 780M is reported to do so under sustained load, and the reported cure is
    amdgpu.cwsr_enable=0 on the kernel's command line. Update the kernel and linux-firmware too.
- cause: gpu-hang
  alone: *hang
  advice: >-
    The GPU hung. `sudo dmesg` shows what the driver saw. Unset HSA_OVERRIDE_GFX_VERSION, update the kernel and
    linux-firmware, and try HSA_ENABLE_SDMA=0.

- cause: no-gpu-visible
  alone: ['Could not initialize Tensile host: No devices found']
  advice: >-
    This process sees no GPU, usually because its user or container cannot open /dev/kfd. Run `babs doctor` as that
    user, or in that container.
- cause: no-gpu-visible
  alone: ['No HIP GPUs are available|no ROCm-capable device|hipErrorNoDevice']
  error: ['ROCk module is NOT (loaded|live)']
  advice: The runtime sees no GPU. `babs doctor` finds out why.
- cause: no-gpu-visible
  warning: ['no usable GPU found|not compiled with GPU offload support|no compatible GPUs were discovered']
  unless: *ollama-has-gpu
  advice: >-
    The program found no GPU, and uses the CPU. `babs doctor` checks the host. If it passes, the program was built
    without ROCm; llama.cpp needs -DGGML_HIP=ON, and ignores the older LLAMA_HIPBLAS.

- cause: wrong-torch
  error: ['Torch not compiled with CUDA enabled|Found no NVIDIA driver|operator torchvision::nms does not exist']
  advice: This torch or torchvision is not a ROCm build; pip has probably replaced it. Install the SDK's own again.
- cause: wrong-torch
  error: ['(?P<library>lib(torch_cuda\w*|c10_cuda|cudart|cublas\w*|cudnn|nvrtc))\.so[\d.]*: cannot open shared object']
  near: ['torch|c10']
  advice: >-
    {library} belongs to CUDA, so a CUDA build of torchaudio, torchvision or another extension is installed; the
    traceback shows which. Uninstall it, and use the SDK's own (`babs venv`).
- cause: miopen-database
  error: ['(?i)sqlite.*(locking protocol|database is locked|disk I/O error|unable to open database|readonly database)']
  near: ['(?i)miopen']
  advice: >-
    MIOpen cannot lock or write its SQLite database, as happens on a network file system. Point MIOPEN_USER_DB_PATH and
    MIOPEN_CUSTOM_CACHE_DIR at a folder on a local disk.
- cause: llvm-loaded-twice
  alone: ['CommandLine Error: Option .* registered more than once|inconsistency in registered CommandLine options']
  advice: >-
    Two users of one shared LLVM, such as ROCm's comgr and Mesa, register the same option in one process. Patch comgr,
    or link it statically with an LLVM of its own.
