// Each lane reads its neighbour's number, so a wrong wavefront size shows as well as a dead GPU.
#include "check.h"
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

constexpr int count = 256, queue_refused = 3;

__global__ void next_lane(int *out) { out[threadIdx.x] = __shfl(int(threadIdx.x), (threadIdx.x + 1) % warpSize); }

// When the driver refuses a queue, HIP may crash or blame the program's code, so ROCR is asked for one first.
hsa_status_t try_queue(hsa_agent_t agent, void *device) {
  const hipDeviceProp_t &wanted = *static_cast<hipDeviceProp_t *>(device);
  hsa_device_type_t type;
  int domain = 0, address = 0;
  hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
  hsa_agent_get_info(agent, hsa_agent_info_t(HSA_AMD_AGENT_INFO_DOMAIN), &domain);
  hsa_agent_get_info(agent, hsa_agent_info_t(HSA_AMD_AGENT_INFO_BDFID), &address);
  if (type != HSA_DEVICE_TYPE_GPU || domain != wanted.pciDomainID || (address >> 8 & 0xff) != wanted.pciBusID)
    return HSA_STATUS_SUCCESS;
  hsa_queue_t *queue;
  hsa_status_t status = hsa_queue_create(agent, 1024, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, ~0u, ~0u, &queue);
  return status ? status : hsa_queue_destroy(queue);
}

int main(int, char **arguments) {
  int device = std::atoi(arguments[1]), *out, result[count];
  hipDeviceProp_t properties;
  check(hipGetDeviceProperties(&properties, device));
  if (hsa_iterate_agents(try_queue, &properties)) {
    std::puts("hsa_queue_create failed");
    return queue_refused;
  }
  check(hipSetDevice(device));
  check(hipMalloc(&out, sizeof result));
  next_lane<<<1, count>>>(out);
  check(hipGetLastError());
  check(hipMemcpy(result, out, sizeof result, hipMemcpyDeviceToHost));
  int lanes = properties.warpSize;
  for (int i = 0; i < count; i++) require(result[i] == i / lanes * lanes + (i + 1) % lanes, "wrong result");
}
