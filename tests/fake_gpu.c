// Preloaded, it answers what the ROCm runtime asks of KFD and libdrm at start-up. No kernel can run on it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define THIRD_ARGUMENT(type, second) ({ va_list rest; va_start(rest, second); type it = va_arg(rest, type); va_end(rest); it; })

int open(const char *path, int flags, ...) {
  if (getenv("KFD_ERRNO") && !strcmp(path, "/dev/kfd")) return errno = atoi(getenv("KFD_ERRNO")), -1;
  return openat(AT_FDCWD, path, flags, THIRD_ARGUMENT(int, flags));
}
int open64(const char *path, int flags, ...) __attribute__((alias("open")));

int ioctl(int file, unsigned long request, ...) {
  static int serial;
  void *argument = THIRD_ARGUMENT(void *, request);
  if (_IOC_TYPE(request) != AMDKFD_IOCTL_BASE)
    return ((int (*)(int, unsigned long, void *))dlsym(RTLD_NEXT, "ioctl"))(file, request, argument);
  switch (_IOC_NR(request)) {
  case _IOC_NR(AMDKFD_IOC_GET_VERSION):
    *(struct kfd_ioctl_get_version_args *)argument = (struct kfd_ioctl_get_version_args){1, 11};
    break;
  case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW): {
    struct kfd_ioctl_get_process_apertures_new_args *asked = argument;
    struct kfd_process_device_apertures *gpus = (void *)asked->kfd_process_device_apertures_ptr;
    asked->num_of_nodes = atoi(getenv("GPU_COUNT"));
    for (unsigned n = 0; n < asked->num_of_nodes; n++)
      gpus[n] = (typeof(*gpus)){1ul << 48, (1ul << 48) + ~0u, 2ul << 48, (2ul << 48) + ~0u, 1 << 24, (1ul << 47) - 1, 1000 + n};
    break;
  }
  case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
    ((struct kfd_ioctl_alloc_memory_of_gpu_args *)argument)->handle = ++serial;
    ((struct kfd_ioctl_alloc_memory_of_gpu_args *)argument)->mmap_offset = 0;
    break;
  case _IOC_NR(AMDKFD_IOC_CREATE_EVENT):
    ((struct kfd_ioctl_create_event_args *)argument)->event_id = ++serial;
    break;
  case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS):
    usleep(1000);
    ((struct kfd_ioctl_wait_events_args *)argument)->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
  }
  return 0;
}

int amdgpu_device_initialize(int file, unsigned *major, unsigned *minor, void **device) { return *device = (void *)(long)file, 0; }
int amdgpu_device_deinitialize(void *device) { return 0; }
int amdgpu_device_get_fd(void *device) { return (long)device; }
int amdgpu_query_gpu_info(void *device, void *info) { return 0; }
int amdgpu_query_info(void *device, unsigned what, unsigned size, void *value) { return memset(value, 1, size), 0; }
const char *amdgpu_get_marketing_name(void *device) { return "Made-up GPU"; }
