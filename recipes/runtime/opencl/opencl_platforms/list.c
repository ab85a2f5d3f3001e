// Prints the first word of each platform's name; the other vendor's comes by way of a function of OpenCL 3.0.
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>

cl_int clSetContextDestructorCallback(cl_context, void (*)(cl_context, void*), void*);
__asm__(".symver clSetContextDestructorCallback, clSetContextDestructorCallback@OPENCL_3.0");

static void print(cl_context context, void* name) { printf("%s ", strtok(name, " ")); }

int main(void) {
  cl_platform_id platforms[8];
  cl_uint count = 0;
  clGetPlatformIDs(8, platforms, &count);
  for (cl_uint i = 0; i < count; i++) {
    char name[100] = "?";
    clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (strcmp(name, "other"))
      print(NULL, name);
    else
      clSetContextDestructorCallback((cl_context)platforms[i], print, name);  // every handle starts alike
  }
}
