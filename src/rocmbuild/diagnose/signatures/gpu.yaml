# The causes of failures in the driver and at run time. build.yaml describes the keys.
# Before these come the errnos of opening a GPU, from kfd_errors.py.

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
    The GPU's memory is full. On an integrated GPU the limit may be the kernel's and not the firmware's: use kernel
    6.16.9 or later, and raise the shared limit with the kernel parameter ttm.pages_limit. `babs doctor` shows what the
    GPU is offered. Otherwise use a smaller model or batch.
- cause: gpu-out-of-memory
  alone: *full
  advice: >-
    The GPU's memory is full. Use a smaller model or batch. An integrated GPU can be given more, in the firmware's
    settings (UMA frame buffer size) or with the kernel parameter ttm.pages_limit.
- cause: rocminfo-fails
  error: ['(Call returned|hsa_init.*) (HSA_STATUS_ERROR_OUT_OF_RESOURCES|4104)']
  advice: >-
    The runtime could not open a GPU's device; despite the wording, no memory is short. `babs doctor` finds the broken
    link.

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
- cause: missing-kernel
  alone:
    - 'invalid device function|hipErrorInvalidDeviceFunction|hipErrorNoBinaryForGpu|no kernel image is available'
    - 'Unable to find code object for all current devices|No compatible code objects found|Cannot read .*TensileLibrary|INVALID_ISA'
  advice: >-
    A library holds no code for this GPU. `babs kernels` shows which; add the GPU's target with --gfx and build
    again. A leftover HSA_OVERRIDE_GFX_VERSION has the same effect.
- cause: missing-kernel
  alone: ['shared object initialization failed|hipErrorSharedObjectInitFailed|device kernel image is invalid|hipErrorInvalidImage']
  advice: >-
    The runtime could not load code for this GPU. Check that HSA_OVERRIDE_GFX_VERSION is unset or right, and that the
    program was built for the GPU's target: `babs kernels PATH` shows its targets.
- cause: gpu-memory-fault
  alone:
    - 'Memory access fault by GPU|MEMORY_APERTURE_VIOLATION|HSA_STATUS_ERROR_MEMORY_FAULT|hipErrorIllegalAddress'
    - 'illegal memory access was encountered|amdgpu.*\] (no-retry |retry |VMC )?page fault|amdgpu.*GPU fault detected'
  advice: >-
    A kernel touched memory that it does not own. Unset HSA_OVERRIDE_GFX_VERSION and build for the GPU's real
    target. If it persists, AMD_SERIALIZE_KERNEL=3 AMD_LOG_LEVEL=3 names the kernel.
- cause: gpu-hang
  alone:
    - 'GPU Hang|HW Exception by GPU|ring \S+ timeout|GPU reset begin|[Qq]ueue preemption (failed|time out)'
    - 'MES(\(\d\))? failed to respond|MES might be in unrecoverable'
  advice: >-
    The GPU hung. `sudo dmesg` has the driver's account. Unset HSA_OVERRIDE_GFX_VERSION, update the kernel and
    linux-firmware, and try HSA_ENABLE_SDMA=0.

- cause: no-gpu-visible
  alone: ['Could not initialize Tensile host: No devices found']
  advice: >-
    This process sees no GPU, usually because its user or container cannot open /dev/kfd. Run `babs doctor` as that
    user, or in that container.
- cause: no-gpu-visible
  alone: ['No HIP GPUs are available|no ROCm-capable device|hipErrorNoDevice|ROCk module is NOT (loaded|live)']
  advice: The runtime sees no GPU. `babs doctor` finds the broken link.
- cause: no-gpu-visible
  warning: ['no usable GPU found|not compiled with GPU offload support|no compatible GPUs were discovered']
  unless: *ollama-has-gpu
  advice: >-
    The program found no GPU, and uses the CPU. `babs doctor` checks the host. If that is well, the program was built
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
