// Queues: rings of packets that the runtime writes and a GPU carries out.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "dispatch/dispatch.h"
#include "driver/events.h"
#include "driver/gpu.h"
#include "driver/poller.h"

namespace emulator {

template <class T>
T load_acquire(const volatile T& place) {
  return __atomic_load_n(&place, __ATOMIC_ACQUIRE);
}

template <class T>
void store_release(volatile T& place, std::type_identity_t<T> value) {
  __atomic_store_n(&place, value, __ATOMIC_RELEASE);
}

// Each queue has a thread, which runs `serve_aql` or `serve_sdma` until the queue is destroyed.
struct Queue {
  struct Destroyed {};

  kfd::CreateQueue request;
  Gpu& gpu;
  const u64& doorbell;
  Events& events;
  Poller& poller;
  Dispatcher& dispatcher;
  std::atomic<bool> destroyed = false;
  std::thread thread;

  // Throws Destroyed to end the thread.
  void wait_until(const std::function<bool()>& condition) {
    poller.wait_until([&] { return destroyed || condition(); });
    if (destroyed) throw Destroyed();
  }
};

// Kernel dispatches and barriers.
[[noreturn]] void serve_aql(Queue& queue);
// Copies and fills.
[[noreturn]] void serve_sdma(Queue& queue);

}  // namespace emulator
