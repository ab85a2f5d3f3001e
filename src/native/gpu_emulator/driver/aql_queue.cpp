// The command processor: it takes AQL packets in order, and finishes each before the next.
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_ext_amd.h>

#include <algorithm>

#include "common/clock.h"
#include "common/fault.h"
#include "dispatch/kernel.h"
#include "driver/queue.h"

namespace emulator {
namespace {

union Packet {
  u32 first_word;
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;
  hsa_amd_barrier_value_packet_t barrier_value;
};

class CommandProcessor {
 public:
  explicit CommandProcessor(Queue& queue)
      : queue_(queue),
        pages_(queue.gpu.pages),
        address_(queue.request.read_pointer - offsetof(amd_queue_t, read_dispatch_id)),
        state_(pages_.at<amd_queue_t>(address_)) {}

  void run_next_packet() {
    u64 id = state_.read_dispatch_id;
    u64 address = queue_.request.ring + id % state_.hsa_queue.size * sizeof(Packet);
    Packet& packet = pages_.at<Packet>(address);
    queue_.wait_until([&] { return is_rung(id) && u8(load_acquire(packet.first_word)) != HSA_PACKET_TYPE_INVALID; });

    u64 start = gpu_clock();
    hsa_signal_t completion = packet.dispatch.completion_signal;
    switch (u8 type = packet.first_word) {
      case HSA_PACKET_TYPE_KERNEL_DISPATCH: dispatch(packet.dispatch, address, id); break;
      case HSA_PACKET_TYPE_BARRIER_AND: wait_for_signals(packet.barrier, true); break;
      case HSA_PACKET_TYPE_BARRIER_OR: wait_for_signals(packet.barrier, false); break;
      case HSA_PACKET_TYPE_VENDOR_SPECIFIC:
        if (is_gfx8()) completion = {};  // the slot holds bare PM4
        run_vendor_packet(packet);
        break;
      default: throw Fault{format("AQL packets of type %d are not emulated", type)};
    }
    store_release(packet.first_word, HSA_PACKET_TYPE_INVALID);
    store_release(state_.read_dispatch_id, id + 1);
    if (completion.handle) complete(signal(completion), start);
  }

 private:
  bool is_gfx8() const { return queue_.gpu.target.generation() == 8; }
  amd_signal_t& signal(hsa_signal_t handle) { return pages_.at<amd_signal_t>(handle.handle); }

  bool is_rung(u64 id) {
    if (is_gfx8()) return load_acquire(state_.max_legacy_doorbell_dispatch_id_plus_1) > id;
    // Threads that share the queue may ring out of order, and only the last value is seen. So any ring counts for all.
    if (u64 now = load_acquire(queue_.doorbell); now != doorbell_)
      doorbell_ = now, rung_ = load_acquire(state_.write_dispatch_id);
    return id < rung_;
  }

  void dispatch(const hsa_kernel_dispatch_packet_t& packet, u64 address, u64 id) {
    u32 lanes = pages_.at<KernelDescriptor>(packet.kernel_object).lanes(queue_.gpu.target);
    if (packet.private_segment_size > state_.scratch_wave64_lane_byte_size * (64 / lanes)) ask_for_scratch(lanes);
    queue_.dispatcher.run(queue_.gpu, {address, address_, id});
  }

  // Waves keep their scratch in the emulator. The runtime is asked all the same, so that its limits apply.
  void ask_for_scratch(u32 lanes) {
    amd_signal_t& request = signal(state_.queue_inactive_signal);
    store_release(request.value, lanes == 32 ? 0x401 : 1);
    if (request.event_mailbox_ptr) queue_.events.set(request.event_id);
    queue_.wait_until([&] { return load_acquire(request.value) == 0; });
  }

  void wait_for_signals(const hsa_barrier_and_packet_t& packet, bool all) {
    std::vector<const amd_signal_t*> signals;
    for (hsa_signal_t handle : packet.dep_signal)
      if (handle.handle) signals.push_back(&signal(handle));
    size_t enough = all || signals.empty() ? 0 : signals.size() - 1;
    queue_.wait_until([&] {
      std::erase_if(signals, [](const amd_signal_t* each) { return load_acquire(each->value) == 0; });
      return signals.size() <= enough;
    });
  }

  void run_vendor_packet(const Packet& packet) {
    constexpr u8 pm4_buffer = 1;
    u8 kind = packet.barrier_value.header.AmdFormat;
    if (is_gfx8() || kind == pm4_buffer)
      queue_.gpu.forget_code();  // the runtime sends PM4 only to invalidate the instruction cache
    else if (kind == HSA_AMD_PACKET_TYPE_BARRIER_VALUE)
      wait_for_value(packet.barrier_value);
    else
      throw Fault{format("vendor packets of format %d are not emulated", kind)};
  }

  void wait_for_value(const hsa_amd_barrier_value_packet_t& packet) {
    if (!packet.signal.handle) return;
    const amd_signal_t& watched = signal(packet.signal);
    queue_.wait_until([&] {
      i64 value = load_acquire(watched.value) & packet.mask;
      switch (packet.cond) {
        case HSA_SIGNAL_CONDITION_EQ: return value == packet.value;
        case HSA_SIGNAL_CONDITION_NE: return value != packet.value;
        case HSA_SIGNAL_CONDITION_LT: return value < packet.value;
        default: return value >= packet.value;
      }
    });
  }

  void complete(amd_signal_t& completion, u64 start) {
    if (state_.queue_properties & AMD_QUEUE_PROPERTIES_ENABLE_PROFILING) {
      completion.start_ts = start;
      completion.end_ts = gpu_clock();
    }
    // The owner may free the signal as soon as it changes.
    u32 event = completion.event_mailbox_ptr ? completion.event_id : 0;
    __atomic_fetch_sub(&completion.value, 1, __ATOMIC_SEQ_CST);
    if (event) queue_.events.set(event);
    queue_.poller.poll();
  }

  Queue& queue_;
  PageTable& pages_;
  u64 address_;
  amd_queue_t& state_;
  u64 doorbell_ = -1, rung_ = 0;
};

}  // namespace

void serve_aql(Queue& queue) {
  CommandProcessor processor(queue);
  for (;;) processor.run_next_packet();
}

}  // namespace emulator
