#include "driver/poller.h"

#include <algorithm>

namespace emulator {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

void Poller::wait_until(const std::function<bool()>& condition) {
  if (condition()) return;
  std::unique_lock lock(mutex_);
  Waiter self{condition};
  waiters_.push_back(&self);
  last_change_ = Clock::now();
  for (wake_ready(); !self.done; wake_ready()) {
    if (waiters_.front() == &self)
      self.woken.wait_for(lock, std::clamp<Clock::duration>((Clock::now() - last_change_) / 4, 50us, 20ms));
    else
      self.woken.wait(lock);
  }
  std::erase(waiters_, &self);
  if (!waiters_.empty()) waiters_.front()->woken.notify_one();
}

void Poller::poll() {
  std::lock_guard lock(mutex_);
  wake_ready();
}

void Poller::wake_ready() {
  for (Waiter* waiter : waiters_) {
    if (waiter->done || !waiter->condition()) continue;
    waiter->done = true;
    waiter->woken.notify_one();
    last_change_ = Clock::now();
  }
}

}  // namespace emulator
