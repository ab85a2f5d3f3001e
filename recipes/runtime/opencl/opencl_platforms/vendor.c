// Another vendor's OpenCL 3.0 platform, with just enough to be listed and to take a call that is new in 3.0.
#include <CL/cl_icd.h>
#include <string.h>

static cl_int get_info(cl_platform_id platform, cl_platform_info name, size_t size, void* text, size_t* needed) {
  static const char answer[] = "other";
  if (text) strncpy(text, answer, size);
  if (needed) *needed = sizeof answer;
  return CL_SUCCESS;
}

static cl_int call_back_at_once(cl_context context, void (*callback)(cl_context, void*), void* data) {
  callback(context, data);
  return CL_SUCCESS;
}

static struct {
  cl_icd_dispatch earlier;
  void *create_buffer, *create_image, *set_destructor_callback;
} dispatch = {{.clGetPlatformInfo = get_info}, .set_destructor_callback = call_back_at_once};
static void* platform = &dispatch;

static cl_int get_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  if (room) *platforms = (cl_platform_id)&platform;
  if (count) *count = 1;
  return CL_SUCCESS;
}

void* clGetExtensionFunctionAddress(const char* name) {
  return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : get_platforms;
}
