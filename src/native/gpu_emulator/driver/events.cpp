#include "driver/events.h"

#include <vector>

namespace emulator {

int Events::create(kfd::CreateEvent& request) {
  std::lock_guard lock(mutex_);
  u32 id = 1;
  while (find(id)) id++;
  if (id == limit) return ENOSPC;
  events_[id] = {true, request.type == kfd::CreateEvent::signal, bool(request.auto_reset), false, 1};
  request.event_id = request.slot = request.trigger_data = id;
  request.page_offset = 1;  // with zero the runtime gives its signals no event
  return 0;
}

int Events::destroy(u32 id) {
  std::lock_guard lock(mutex_);
  if (!find(id)) return EINVAL;
  events_[id].exists = false;
  changed_.notify_all();
  return 0;
}

int Events::set(u32 id) {
  {
    std::lock_guard lock(mutex_);
    if (!find(id)) return EINVAL;
    events_[id].is_set = true;
    events_[id].age++;
  }
  changed_.notify_all();
  return 0;
}

int Events::reset(u32 id) {
  std::lock_guard lock(mutex_);
  if (!find(id)) return EINVAL;
  events_[id].is_set = false;
  return 0;
}

int Events::wait(kfd::WaitEvents& request) {
  std::unique_lock lock(mutex_);
  std::vector<u64> known_ages;
  for (u32 i = 0; i < request.count; i++) {
    const kfd::EventData& data = request.events[i];
    Event* event = find(data.event_id);
    if (!event) return EINVAL;
    known_ages.push_back(event->is_signal && data.last_age ? data.last_age : event->age);
  }
  auto has_fired = [&](u32 i) {
    const Event& event = events_[request.events[i].event_id];
    return event.is_set || event.age != known_ages[i];
  };
  auto result = [&] {
    u32 fired = 0;
    for (u32 i = 0; i < request.count; i++) {
      if (!find(request.events[i].event_id)) return kfd::WaitEvents::failed;
      fired += has_fired(i);
    }
    bool enough = fired == request.count || (fired && !request.wait_for_all);
    return enough ? kfd::WaitEvents::complete : kfd::WaitEvents::timed_out;
  };
  changed_.wait_for(lock, std::chrono::milliseconds(request.milliseconds),
                    [&] { return (request.result = result()) != kfd::WaitEvents::timed_out; });
  if (request.result != kfd::WaitEvents::complete) return request.result == kfd::WaitEvents::failed ? EIO : 0;

  for (u32 i = 0; i < request.count; i++) {
    kfd::EventData& data = request.events[i];
    Event& event = events_[data.event_id];
    if (event.auto_reset) event.is_set = false;
    if (event.is_signal && data.last_age) data.last_age = event.age;
  }
  return 0;
}

}  // namespace emulator
