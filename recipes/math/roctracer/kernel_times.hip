// The tracer names a kernel, and its times lie between its launch and its record. ROCm's clock is CLOCK_BOOTTIME.
#include <hip/hip_runtime.h>
#include <roctracer/roctracer.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <thread>

__global__ void traced_kernel(int* result) { *result = 1; }

std::atomic<uint64_t> start, end;

void collect(const char* first, const char* last, void*) {
  auto* record = reinterpret_cast<const roctracer_record_t*>(first);
  for (; record < reinterpret_cast<const roctracer_record_t*>(last); roctracer_next_record(record, &record)) {
    constexpr uint32_t dispatch = 0;
    if (record->op != dispatch || !std::strstr(record->kernel_name, "traced_kernel")) continue;
    start = record->begin_ns;
    end = record->end_ns;
  }
}

uint64_t now() {
  timespec time;
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec * 1'000'000'000ul + time.tv_nsec;
}

int main() {
  roctracer_properties_t pool{};
  pool.buffer_size = 1 << 14;
  pool.buffer_callback_fun = collect;
  int* result;
  if (roctracer_open_pool(&pool) || roctracer_enable_domain_activity(ACTIVITY_DOMAIN_HIP_OPS)) return 1;
  if (hipMalloc(&result, sizeof(int))) return 1;

  uint64_t launched = now();
  traced_kernel<<<1, 1>>>(result);
  if (hipDeviceSynchronize()) return 1;
  // Another thread writes the record, a little later.
  for (int tries = 0; tries < 1000 && !end; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    roctracer_flush_activity();
  }
  uint64_t reported = now();
  std::printf("launched %lu, start %lu, end %lu, reported %lu\n", launched, start.load(), end.load(), reported);
  return !(launched < start && start < end && end < reported);
}
