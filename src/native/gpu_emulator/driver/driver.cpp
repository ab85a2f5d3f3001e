// The kernel driver, inside the process: it answers the runtime's requests.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>

#include "common/clock.h"
#include "common/fault.h"
#include "driver/memory.h"
#include "driver/queue.h"
#include "report/debugger.h"
#include "report/report.h"
#include "report/source_lines.h"

namespace emulator {
namespace {

// Turns a request's untyped argument into what the handler takes.
struct Argument {
  void* pointer;

  template <class T>
  operator T&() const {
    return *static_cast<T*>(pointer);
  }
};

class Driver {
 public:
  const pid_t process = getpid();

  Memory& memory() { return memory_; }

  int open() { return fcntl(memory_.file(), F_DUPFD_CLOEXEC, 3); }

  const DrmDevice* drm_device(int render_minor) {
    for (auto& gpu : gpus_)
      if (gpu->render_minor == render_minor) return &gpu->drm_device;
    return nullptr;
  }

  int ioctl(u8 request, Argument argument) {
    switch (request) {
      case kfd::get_version: return get_version(argument);
      case kfd::get_apertures: return get_apertures(argument);
      case kfd::get_clock_counters: return get_clock_counters(argument);
      case kfd::get_tile_config: return get_tile_config(argument);
      case kfd::set_xnack_mode: return set_xnack_mode(argument);
      case kfd::create_queue: return create_queue(argument);
      case kfd::destroy_queue: return destroy_queue(argument);
      case kfd::create_event: return events_.create(argument);
      case kfd::destroy_event: return events_.destroy(static_cast<u32&>(argument));
      case kfd::set_event: return poller_.poll(), events_.set(static_cast<u32&>(argument));
      case kfd::reset_event: return events_.reset(static_cast<u32&>(argument));
      case kfd::wait_events: return poller_.poll(), events_.wait(argument);
      case kfd::allocate_memory: return allocate_memory(argument);
      case kfd::free_memory: return memory_.free(static_cast<u64&>(argument));
      case kfd::map_memory: return set_mapping(argument, true);
      case kfd::unmap_memory: return set_mapping(argument, false);
      case kfd::available_memory: return available_memory(argument);
      // These set up hardware that has no part here.
      case kfd::acquire_vm:
      case kfd::runtime_enable:
      case kfd::set_cu_mask:
      case kfd::set_memory_policy:
      case kfd::set_scratch_backing:
      case kfd::set_trap_handler:
      case kfd::update_queue: return 0;
      default: return EINVAL;
    }
  }

 private:
  Gpu* find_gpu(u32 id) {
    for (auto& gpu : gpus_)
      if (gpu->id == id) return gpu.get();
    return nullptr;
  }

  static int get_version(kfd::Version& version) {
    version = {1, 14};  // the first with event ages
    return 0;
  }

  int get_apertures(kfd::GetApertures& request) {
    constexpr u64 last = 0xffffffff;
    for (u32 i = 0; i < request.count && i < gpus_.size(); i++)
      request.gpus[i] = {lds_aperture, lds_aperture + last, scratch_aperture, scratch_aperture + last,
                         u64{1} << 24, (u64{1} << 47) - 1,  gpus_[i]->id};
    request.count = gpus_.size();
    return 0;
  }

  static int get_clock_counters(kfd::ClockCounters& counters) {
    // The runtime turns the GPU's timestamps into the system's clock, and tracers compare them with their own.
    counters = {gpu_clock(), nanoseconds(), nanoseconds(CLOCK_BOOTTIME), 1'000'000'000};
    return 0;
  }

  // The runtime's image library does not start without it.
  int get_tile_config(kfd::TileConfig& config) {
    Gpu* gpu = find_gpu(config.gpu_id);
    if (!gpu) return EINVAL;
    config.tile_count = 32;
    config.macro_tile_count = 16;
    config.address_config = gpu->target.generation() == 8 ? 0x22011003 : 0;
    return 0;
  }

  // A negative mode asks for the present one. The launcher's targets fix it.
  static int set_xnack_mode(i32& mode) {
    const char* targets = std::getenv(targets_variable);
    bool enabled = targets && std::strstr(targets, "xnack+");
    if (mode >= 0 && bool(mode) != enabled) return EPERM;
    mode = enabled;
    return 0;
  }

  int allocate_memory(kfd::AllocateMemory& request) {
    Gpu* gpu = find_gpu(request.gpu_id);
    return gpu ? memory_.allocate(*gpu, request) : EINVAL;
  }

  int set_mapping(kfd::MapMemory& request, bool mapped) {
    for (; request.done < request.count; request.done++) {
      Gpu* gpu = find_gpu(request.gpu_ids[request.done]);
      if (!gpu) return EINVAL;
      if (int error = mapped ? memory_.map(request.handle, *gpu) : memory_.unmap(request.handle, *gpu)) return error;
    }
    return 0;
  }

  int available_memory(kfd::AvailableMemory& request) {
    Gpu* gpu = find_gpu(request.gpu_id);
    if (!gpu) return EINVAL;
    request.bytes = memory_.available(*gpu);
    return 0;
  }

  int create_queue(kfd::CreateQueue& request) {
    using Type = kfd::CreateQueue::Type;
    Gpu* gpu = find_gpu(request.gpu_id);
    if (!gpu) return EINVAL;
    bool gfx8 = gpu->target.generation() == 8, computes = request.type == Type::aql;
    bool copies = (request.type == Type::sdma || request.type == Type::sdma_by_engine) && !gfx8;
    if (computes ? !gpu->accepts({request.control_stack_size, request.save_area_size}) : !copies) return EINVAL;

    std::lock_guard lock(queues_mutex_);
    u32 id = 0;
    while (queues_.contains(id)) id++;
    if (id == Memory::doorbell_page_size / sizeof(u64)) return ENOMEM;
    u64& doorbell = memory_.doorbells(*gpu)[id];
    doorbell = -1;
    request.queue_id = id;
    // On gfx8 the runtime works out the place within the page.
    request.doorbell_offset = memory_.doorbell_offset(*gpu) + (gfx8 ? 0 : id * sizeof(u64));

    Queue* queue = new Queue{request, *gpu, doorbell, events_, poller_, dispatcher_};
    queues_[id].reset(queue);
    queue->thread = start_thread([=] {
      try {
        computes ? serve_aql(*queue) : serve_sdma(*queue);
      } catch (const Queue::Destroyed&) {
      } catch (const Fault& fault) {
        stop_queue(fault.message + format("\n  in a %s queue of GPU %u (%s)", computes ? "compute" : "copy", gpu->index,
                                          gpu->target.name.c_str()));
      }
    });
    return 0;
  }

  int destroy_queue(const u32& id) {
    std::lock_guard lock(queues_mutex_);
    auto found = queues_.find(id);
    if (found == queues_.end()) return EINVAL;
    found->second->destroyed = true;
    poller_.poll();
    found->second->thread.join();
    queues_.erase(found);
    return 0;
  }

  Memory memory_;
  std::vector<std::unique_ptr<Gpu>> gpus_ = read_topology(memory_);
  Events events_;
  Poller poller_;
  Dispatcher dispatcher_{events_};
  std::mutex queues_mutex_;
  std::map<u32, std::unique_ptr<Queue>> queues_;
};

[[noreturn]] void cannot_run(const Fault& fault) {
  stop(status_cannot_run, "this host cannot run the emulator: " + fault.message);
}

// Never destroyed, since its threads may run while the process exits.
Driver* driver;

void check_host() {
  try {
    close(Memory().file());
  } catch (const Fault& fault) {
    cannot_run(fault);
  }
}

int open_device() {
  find_loaded_code();
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  try {
    // As with the real driver, a forked child starts anew.
    if (!driver || driver->process != getpid()) driver = new Driver;
  } catch (const Fault& fault) {
    cannot_run(fault);
  }
  return driver->open();
}

int answer(unsigned long request, void* argument) {
  return driver->process == getpid() ? driver->ioctl(_IOC_NR(request), {argument}) : EBADF;
}

const DrmDevice* find_drm_device(int render_minor) { return driver->drm_device(render_minor); }

// A forked child has its parent's driver until it opens its own, and the parent's threads may have held its locks.
template <auto method, class... Rest>
void tell_memory(const void* address, Rest... rest) {
  if (driver->process == getpid()) (driver->memory().*method)(reinterpret_cast<u64>(address), rest...);
}

}  // namespace

extern "C"
    [[gnu::visibility("default")]] const DeviceLibrary gpu_emulator_device = {check_host,
                                                                              open_device,
                                                                              answer,
                                                                              find_drm_device,
                                                                              tell_memory<&Memory::set_exact_size>,
                                                                              tell_memory<&Memory::quarantine>,
                                                                              tell_memory<&Memory::take_from_pool>,
                                                                              tell_memory<&Memory::return_to_pool>,
                                                                              tell_memory<&Memory::set_fine_grained>,
                                                                              wait_under_debugger};

}  // namespace emulator
