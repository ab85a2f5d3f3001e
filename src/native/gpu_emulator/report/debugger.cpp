#include "report/debugger.h"

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>

#include <condition_variable>
#include <csignal>
#include <fstream>

#include "driver/queue.h"

namespace emulator {
namespace {

using namespace std::chrono_literals;

bool is_under_gdb() {
  static const bool answer = [] {
    std::string word;
    std::ifstream status("/proc/self/status");
    while (status >> word && word != "TracerPid:") continue;
    status >> word;
    return word != "0" && std::ifstream("/proc/" + word + "/comm") >> word && word.find("gdb") != word.npos;
  }();
  return answer;
}

// gdb stops at the signal, and does not pass it on.
void break_here() {
  sigset_t trap, before;
  sigemptyset(&trap);
  sigaddset(&trap, SIGTRAP);
  pthread_sigmask(SIG_UNBLOCK, &trap, &before);
  raise(SIGTRAP);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

std::mutex mutex;
std::condition_variable& answered = *new std::condition_variable;
u64 queue_to_break;

}  // namespace

void wait_under_debugger(u64 signal, u64 value) {
  if (!is_under_gdb()) return;
  const auto& doorbell = *reinterpret_cast<const amd_signal_t*>(signal);
  if (doorbell.kind != AMD_SIGNAL_KIND_DOORBELL && doorbell.kind != AMD_SIGNAL_KIND_LEGACY_DOORBELL) return;
  const auto& queue = *reinterpret_cast<const amd_queue_t*>(doorbell.queue_ptr);
  const auto* ring = static_cast<const hsa_kernel_dispatch_packet_t*>(queue.hsa_queue.base_address);
  if (u8(load_acquire(ring[value % queue.hsa_queue.size].header)) != HSA_PACKET_TYPE_KERNEL_DISPATCH) return;
  for (; load_acquire(queue.read_dispatch_id) <= value; std::this_thread::sleep_for(100us)) {
    std::lock_guard lock(mutex);
    if (queue_to_break != reinterpret_cast<u64>(&queue)) continue;
    break_here();
    queue_to_break = 0;
    answered.notify_all();
  }
}

void break_at_launch(u64 queue_address) {
  if (!is_under_gdb()) return;
  std::unique_lock lock(mutex);
  queue_to_break = queue_address;
  // No thread waits if the program rang the doorbell in some other way.
  if (!answered.wait_for(lock, 2s, [] { return !queue_to_break; })) break_here();
  queue_to_break = 0;
}

}  // namespace emulator
