#include "dispatch/dispatch.h"

#include <fcntl.h>
#include <hsa/hsa.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "common/fault.h"
#include "dispatch/statistics.h"
#include "dispatch/workgroup.h"
#include "driver/gpu.h"

namespace emulator {
namespace {

// A workgroup may wait for an earlier one, as in rocPRIM's scans, since hardware starts them in order. So a seed
// shuffles them within a window, and a thread whose groups do not end takes on more. It takes on at least as many as
// the GPU claims to hold at once, since those may all wait for each other.
constexpr u64 shuffle_window = 32;
constexpr size_t most_resident_groups = 128 + shuffle_window;

std::vector<u32> user_registers(PageTable& pages, const KernelDescriptor& descriptor,
                                const hsa_kernel_dispatch_packet_t& packet, const Dispatcher::Request& request) {
  using Property = KernelDescriptor::Property;
  u64 arguments = reinterpret_cast<u64>(packet.kernarg_address);
  std::vector<u32> values;
  auto add_pair = [&](Property property, u64 value) {
    if (descriptor.properties & property) values.insert(values.end(), {u32(value), u32(value >> 32)});
  };
  if (descriptor.properties & Property::scratch_buffer) values = {0, 0, 0, buffer_is_scratch};
  add_pair(Property::packet_pointer, request.packet_address);
  add_pair(Property::queue_pointer, request.queue_address);
  add_pair(Property::arguments_pointer, arguments);
  add_pair(Property::dispatch_id, request.id);
  add_pair(Property::flat_scratch, 0);
  if (descriptor.properties & Property::scratch_size) values.push_back(packet.private_segment_size);
  for (u32 i = 0; i < descriptor.preloaded_words(); i++)
    values.push_back(pages.at<u32>(arguments + 4 * (descriptor.first_preloaded_word() + i)));
  values.resize(descriptor.user_registers());
  return values;
}

Launch read_packet(Gpu& gpu, Events& events, const Dispatcher::Request& request) {
  const auto& packet = gpu.pages.at<hsa_kernel_dispatch_packet_t>(request.packet_address);
  const auto& descriptor = gpu.pages.at<KernelDescriptor>(packet.kernel_object);
  // A kernel with preloaded arguments begins with code for firmware that cannot preload.
  u64 skipped = descriptor.preloaded_words() ? 256 : 0;
  return {
      .gpu = gpu,
      .events = events,
      .queue_address = request.queue_address,
      .descriptor_address = packet.kernel_object,
      .descriptor = descriptor,
      .lanes = descriptor.lanes(gpu.target),
      .program = gpu.program(descriptor.lanes(gpu.target)),
      .entry = packet.kernel_object + descriptor.entry_offset + skipped,
      .grid = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z},
      .group_size = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
      .lds_size = packet.group_segment_size,
      .scratch_size = u32(align_up(packet.private_segment_size, 16)),
      .user_registers = user_registers(gpu.pages, descriptor, packet, request),
  };
}

void check_limits(const Launch& launch) {
  u64 items = u64{launch.group_size[0]} * launch.group_size[1] * launch.group_size[2];
  std::string problem;
  if (items == 0 || items > 1024) problem = format("a workgroup of %lu work-items", items);
  if (launch.lds_size > launch.gpu.target.lds_size()) problem = format("%u bytes of LDS", launch.lds_size);
  if (problem.empty()) return;
  std::string name = demangle(kernel_symbol(launch.gpu.pages, launch.descriptor_address));
  throw Fault{"the GPU cannot give " + problem + " to the kernel " + name};
}

// The workgroup that starts at a given turn.
u64 group_at(const Launch& launch, u64 turn) {
  if (!launch.seed) return turn;
  u64 first = turn - turn % shuffle_window, count = std::min(shuffle_window, launch.group_count() - first);
  u8 order[shuffle_window];
  std::iota(order, order + count, 0);
  Random random(*launch.seed, first);
  for (u64 i = count; i > 1; i--) std::swap(order[i - 1], order[random.below(i)]);
  return first + order[turn - first];
}

// One thread's share of a dispatch.
Counters run_groups(const Launch& launch, std::atomic<u64>& next_turn) {
  thread_local std::vector<std::unique_ptr<Workgroup>> groups;  // the resident ones, then some to use again
  Counters counters;
  size_t resident = 0;
  u64 count = launch.group_count();
  do {
    if (u64 turn; resident < most_resident_groups && (turn = next_turn++) < count) {
      if (groups.size() == resident) groups.push_back(std::make_unique<Workgroup>());
      groups[resident++]->start(launch, group_at(launch, turn), counters);
    } else if (resident) {
      std::this_thread::yield();  // what they wait for is up to another thread
    }
    for (size_t i = resident; i-- > 0;)
      if (groups[i]->run()) std::swap(groups[i], groups[--resident]);
  } while (resident || next_turn < count);
  if (groups.size() > 1) groups.resize(1);
  return counters;
}

}  // namespace

Dispatcher::Dispatcher(Events& events) : events_(events), checking_(is_set(check_variable)) {
  if (const char* seed = std::getenv(seed_variable); seed && *seed) seed_ = std::strtoull(seed, nullptr, 10);
  if (const char* path = std::getenv(statistics_variable); path && *path) {
    statistics_file_ = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (statistics_file_ < 0) throw Fault{format("cannot write %s: %s", path, std::strerror(errno))};
  }
}

void Dispatcher::run(Gpu& gpu, const Request& request) {
  Launch launch = read_packet(gpu, events_, request);
  launch.seed = seed_;
  launch.counting = statistics_file_ >= 0;
  launch.checking = checking_;
  check_limits(launch);

  std::atomic<u64> next_turn = 0;
  std::mutex mutex;
  Counters total;
  threads_.share(std::max<u64>(launch.group_count(), 1) - 1, [&] {
    Counters counters = run_groups(launch, next_turn);
    std::lock_guard lock(mutex);
    total += counters;
  });
  if (launch.counting) write_statistics(statistics_file_, launch, total);
}

}  // namespace emulator
