// Preloaded into every process of the command, this takes the place of the calls that reach the kernel driver.
// It is small and uses only the C library, since most of those processes never open a GPU.
//
// Without the launcher's folder, it emulates the GPUs that /sys lists, provided that their files in /dev can be opened.
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/interface.h"
#include "common/libraries.h"

// The C library's own `function`.
#define NEXT(function)                                  \
  ([] {                                                 \
    static void* next;                                  \
    if (!next) next = dlsym(RTLD_NEXT, #function);      \
    return reinterpret_cast<decltype(&function)>(next); \
  }())

namespace {

using namespace emulator;

constexpr char render_node[] = "/dev/dri/renderD";

const DeviceLibrary* device;
thread_local int last_render_minor;  // libdrm is always asked about the node that was just opened

const DeviceLibrary* load_device() {
  void* library = dlopen(getenv(device_variable) ?: device_library_file, RTLD_LAZY);
  if (!library) {
    fprintf(stderr, "gpu-emulator: this host cannot run the emulator: %s\n", dlerror());
    _Exit(status_cannot_run);
  }
  return device = static_cast<const DeviceLibrary*>(dlsym(library, device_library_symbol));
}

// Out of line, where the C library's promise that a path is never null does not drop the test.
[[gnu::noipa]] bool is_under(const char* path, const char* folder) {
  size_t length = strlen(folder);
  return path && !strncmp(path, folder, length) && (path[length] == '/' || !path[length]);
}

// A path, moved into the launcher's folder if it is one of the driver's.
class Redirected {
 public:
  explicit Redirected(const char* path) : path_(path) {
    const char* folders[] = {"/sys/devices/virtual/kfd", "/sys/class/kfd", "/sys/class/drm",
                             "/sys/module/amdgpu",       "/dev/kfd",       "/dev/dri"};
    for (const char* folder : folders) {
      const char* root = is_under(path, folder) ? getenv(root_variable) : nullptr;
      if (root && asprintf(&moved_, "%s%s", root, path) >= 0) path_ = moved_;
    }
  }
  Redirected(const Redirected&) = delete;
  ~Redirected() { free(moved_); }
  operator const char*() const { return path_; }

 private:
  const char* path_;
  char* moved_ = nullptr;
};

int open_file(int folder, const char* path, int flags, va_list rest) {
  mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  int file = NEXT(openat)(folder, Redirected(path), flags, mode);
  if (file < 0) return file;
  if (!strncmp(path, render_node, sizeof render_node - 1))
    last_render_minor = atoi(path + sizeof render_node - 1);
  else if (strcmp(path, "/dev/kfd"))
    return file;
  close(file);
  return load_device()->open();
}

const DrmDevice* drm_device(amdgpu_device_handle handle) { return reinterpret_cast<const DrmDevice*>(handle); }

// HIP's own header would need its platform's macros and the C++ library.
extern "C" int hipHostGetDevicePointer(void** on_device, void* on_host, unsigned flags);
extern "C" int hipStreamIsCapturing(void* stream, int* status);
extern "C" int hipLaunchHostFunc(void* stream, void (*function)(void*), void* argument);

// Null if the memory is not registered.
void* device_address(void* on_host) {
  void* on_device;
  return device && !ORIGINAL(hip_library, hipHostGetDevicePointer)(&on_device, on_host, 0) ? on_device : nullptr;
}

// A block of a pool changes hands when its stream comes to that point. A size of zero gives it back.
// Only --check follows this, since it makes the stream wait for the host.
void change_hands(void* stream, void* start, size_t size) {
  const char* checks = getenv(check_variable);
  if (!device || !start || !checks || !*checks) return;
  if (int captures; ORIGINAL(hip_library, hipStreamIsCapturing)(stream, &captures) || captures) return;
  struct Block {
    void* start;
    size_t size;
  };
  auto tell = [](void* argument) {
    Block* block = static_cast<Block*>(argument);
    block->size ? device->taken_from_pool(block->start, block->size) : device->returned_to_pool(block->start);
    free(block);
  };
  Block* block = static_cast<Block*>(malloc(sizeof(Block)));
  if (!block) abort();
  *block = {start, size};
  if (ORIGINAL(hip_library, hipLaunchHostFunc)(stream, tell, block)) free(block);
}

}  // namespace

#pragma GCC visibility push(default)
#pragma GCC diagnostic ignored "-Wignored-attributes"
extern "C" {

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int file = open_file(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return file;
}
[[gnu::alias("open")]] int open64(const char*, int, ...);

FILE* fopen(const char* path, const char* mode) { return NEXT(fopen)(Redirected(path), mode); }
FILE* fopen64(const char* path, const char* mode) { return NEXT(fopen64)(Redirected(path), mode); }
DIR* opendir(const char* path) { return NEXT(opendir)(Redirected(path)); }
int access(const char* path, int mode) noexcept { return NEXT(access)(Redirected(path), mode); }
ssize_t readlink(const char* path, char* text, size_t size) noexcept {
  return readlinkat(AT_FDCWD, Redirected(path), text, size);
}
int stat(const char* path, struct stat* status) noexcept { return fstatat(AT_FDCWD, Redirected(path), status, 0); }
int stat64(const char* path, struct stat64* status) noexcept {
  return fstatat64(AT_FDCWD, Redirected(path), status, 0);
}

int ioctl(int file, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  // The console shares KFD's letter, but its requests carry no size.
  if (!device || _IOC_TYPE(request) != 'K' || !_IOC_SIZE(request)) return NEXT(ioctl)(file, request, argument);
  int error = device->ioctl(request, argument);
  if (error) errno = error;
  return error ? -1 : 0;
}

int amdgpu_device_initialize(int, uint32_t* major, uint32_t* minor, amdgpu_device_handle* handle) {
  const DrmDevice* found = device ? device->drm_device(last_render_minor) : nullptr;
  *major = 3, *minor = 57;
  *handle = reinterpret_cast<amdgpu_device_handle>(const_cast<DrmDevice*>(found));
  return found ? 0 : -ENODEV;
}

int amdgpu_device_deinitialize(amdgpu_device_handle) { return 0; }
int amdgpu_device_get_fd(amdgpu_device_handle) { return device->open(); }
const char* amdgpu_get_marketing_name(amdgpu_device_handle handle) { return drm_device(handle)->name; }

int amdgpu_query_gpu_info(amdgpu_device_handle handle, amdgpu_gpu_info* info) {
  *info = {};
  info->family_id = drm_device(handle)->family;
  info->ids_flags = drm_device(handle)->integrated ? AMDGPU_IDS_FLAGS_FUSION : 0;
  info->gpu_counter_freq = 100'000;  // kHz
  return 0;
}

// The virtual-memory and IPC calls start here. libdrm's own would take our handle for one of its own.
int amdgpu_bo_import(amdgpu_device_handle, amdgpu_bo_handle_type, uint32_t, amdgpu_bo_import_result*) {
  return -ENOSYS;
}

// HIP spins while it waits for a kernel, on a core that the kernel could use. The runtime may ignore that hint.
hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t value, uint64_t timeout, hsa_wait_state_t) {
  return ORIGINAL(hsa_library, hsa_signal_wait_scacquire)(signal, condition, value, timeout, HSA_WAIT_STATE_BLOCKED);
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  ORIGINAL(hsa_library, hsa_signal_store_screlease)(signal, value);
  if (device) device->stored_signal(signal.handle, value);
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t flags, void** start) {
  hsa_status_t error = ORIGINAL(hsa_library, hsa_amd_memory_pool_allocate)(pool, size, flags, start);
  if (device && !error) device->allocated(*start, size);
  return error;
}

hsa_status_t hsa_amd_memory_pool_free(void* start) {
  hsa_status_t error = ORIGINAL(hsa_library, hsa_amd_memory_pool_free)(start);
  if (device && !error) device->freed(start);
  return error;
}

int hipHostRegister(void* start, size_t size, unsigned flags) {
  int error = ORIGINAL(hip_library, hipHostRegister)(start, size, flags);
  if (void* on_device = error ? nullptr : device_address(start)) device->allocated(on_device, size);
  return error;
}

int hipHostUnregister(void* start) {
  void* on_device = start ? device_address(start) : nullptr;
  int error = ORIGINAL(hip_library, hipHostUnregister)(start);
  if (on_device && !error) device->freed(on_device);
  return error;
}

int hipMallocAsync(void** start, size_t size, void* stream) {
  int error = ORIGINAL(hip_library, hipMallocAsync)(start, size, stream);
  if (!error) change_hands(stream, *start, size);
  return error;
}

int hipMallocFromPoolAsync(void** start, size_t size, void* pool, void* stream) {
  int error = ORIGINAL(hip_library, hipMallocFromPoolAsync)(start, size, pool, stream);
  if (!error) change_hands(stream, *start, size);
  return error;
}

// The change comes first, so that it is done when the pool gives the block to another stream.
int hipFreeAsync(void* start, void* stream) {
  change_hands(stream, start, 0);
  return ORIGINAL(hip_library, hipFreeAsync)(start, stream);
}

// Managed memory is fine-grained on a real host. Here HIP takes coarse-grained memory, since pages cannot migrate.
int hipMallocManaged(void** start, size_t size, unsigned flags) {
  int error = ORIGINAL(hip_library, hipMallocManaged)(start, size, flags);
  if (device && !error) device->set_fine_grained(*start, true);
  return error;
}

int hipMemAdvise(const void* start, size_t size, int advice, int gpu) {
  constexpr int set_coarse_grain = 100, unset_coarse_grain = 101;
  int error = ORIGINAL(hip_library, hipMemAdvise)(start, size, advice, gpu);
  if (device && !error && (advice == set_coarse_grain || advice == unset_coarse_grain))
    device->set_fine_grained(start, advice == unset_coarse_grain);
  return error;
}

}  // extern "C"
