# The folders of AMD's monorepos. Each belongs to the recipe of its name, unless `recipes` names others.
repositories:
  ROCm/rocm-libraries:
    projects: [composablekernel, hipblas, hipblas-common, hipblaslt, hipcub, hipdnn, hipfft, hiprand, hipsolver, hipsparse,
               hipsparselt, hiptensor, miopen, rocalution, rocblas, rocfft, rocprim, rocrand, rocsolver, rocsparse,
               rocthrust, rocwmma]
    shared: [mxdatagenerator, origami, rocroller, tensile]
  ROCm/rocm-systems:
    projects: [amdsmi, aqlprofile, clr, hip, hip-tests, hipother, rccl, rccl-tests, rdc, rocdbgapi, rocdecode, rocjpeg,
               rocm-core, rocm-smi-lib, rocminfo, rocprofiler, rocprofiler-compute, rocprofiler-register, rocprofiler-sdk,
               rocprofiler-systems, rocr-debug-agent, rocr-runtime, rocshmem, roctracer]
recipes:
  clr: [hip, opencl, clr]
  hip: [hip_headers]
