// Threads that share a queue may ring its doorbell in another order than they took their slots.
#include <hsa/hsa.h>

#include "expect.h"

int main() {
  hsa_agent_t gpu;
  hsa_queue_t* queue;
  hsa_signal_t gate, done;
  CHECK(hsa_init());
  CHECK(hsa_iterate_agents([](hsa_agent_t each, void* last) { return *(hsa_agent_t*)last = each, HSA_STATUS_SUCCESS; },
                           &gpu));
  CHECK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue));
  CHECK(hsa_signal_create(1, 0, nullptr, &gate));
  CHECK(hsa_signal_create(1, 0, nullptr, &done));

  uint64_t first = hsa_queue_add_write_index_screlease(queue, 2);
  auto* packets = static_cast<hsa_barrier_and_packet_t*>(queue->base_address) + first;
  packets[0] = {.header = HSA_PACKET_TYPE_BARRIER_AND, .dep_signal = {gate}};
  packets[1] = {.header = HSA_PACKET_TYPE_BARRIER_AND, .completion_signal = done};
  hsa_signal_store_screlease(queue->doorbell_signal, first + 1);
  hsa_signal_store_screlease(queue->doorbell_signal, first);
  hsa_signal_store_screlease(gate, 0);

  uint64_t second;
  CHECK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &second));
  auto left = hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, 20 * second, HSA_WAIT_STATE_BLOCKED);
  expect("both packets", 1, [=](int) { return left == 0; });
}
