summary: Emulated GPUs, on which HIP programs run without the hardware
license: NOASSERTION
source: none
files: {.: ../../src/native/gpu_emulator}
build_type: release
depends: [llvm, rocr_runtime]
runs: []
host_packages: [libdrm]
compile:
  - {files: "*.cpp", group: 8}
cmake:
  LLVM_HEADERS: ${ROCM_PATH}/lib/llvm/include
checks:
  - link: hsa-runtime64
    c: |
      // The runtime starts on an emulated GPU, and can make a queue there.
      #include <hsa/hsa.h>
      #include <stdlib.h>
      static hsa_status_t make_queue(hsa_agent_t agent, void *made) {
        hsa_queue_t *queue;
        *(int *)made += !hsa_queue_create(agent, 64, HSA_QUEUE_TYPE_MULTI, 0, 0, 0, 0, &queue);
        return HSA_STATUS_SUCCESS;
      }
      int main() {
        int made = 0;
        return getenv("GPU_EMULATOR_TARGETS") && (hsa_init() || hsa_iterate_agents(make_queue, &made) || made != 1);
      }
  # A host that cannot run the emulator still gets its SDK, and the health check says why.
  - ROCR_VISIBLE_DEVICES=0 timeout 120 gpu-emulator gfx1100 -- ./a.out || test $? = 125
