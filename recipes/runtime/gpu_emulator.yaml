summary: Emulated GPUs, on which HIP programs run without the hardware
license: MIT
source: none
files: {.: ../../src/gpu_emulator}
depends: [llvm, rocr_runtime]
runs: []
host_packages: [libdrm]
cmake:
  LLVM_HEADERS: ${ROCM_PATH}/lib/llvm/include
checks:
  # The runtime starts on an emulated GPU, and can make a queue there.
  - |
    cat >queue.c <<'END'
    #include <hsa/hsa.h>
    static hsa_status_t make_queue(hsa_agent_t agent, void *made) {
      hsa_queue_t *queue;
      *(int *)made += !hsa_queue_create(agent, 64, HSA_QUEUE_TYPE_MULTI, 0, 0, 0, 0, &queue);
      return HSA_STATUS_SUCCESS;
    }
    int main() { int made = 0; return hsa_init() || hsa_iterate_agents(make_queue, &made) || made != 1; }
    END
    cc queue.c -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhsa-runtime64
    # A host that cannot run the emulator still gets its SDK, and the health check says why.
    ROCR_VISIBLE_DEVICES=0 timeout 120 gpu-emulator gfx1100 -- ./a.out || test $? = 125
evidence: {recipe: built}
cost: {cpu_minutes: 1.2, memory_mb: 300, disk_mb: 15}
