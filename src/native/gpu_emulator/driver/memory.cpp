#include "driver/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "common/fault.h"

namespace emulator {
namespace {

constexpr u64 file_size = u64{1} << 50;
constexpr u64 doorbell_bytes = 64 * Memory::doorbell_page_size;
// Video memory is poisoned a chunk at a time when it is first touched, so that what is never used costs nothing.
constexpr u64 chunk_size = 256 << 10;

u8* map_memory(u64 size, int file = -1, u64 offset = 0) {
  int flags = MAP_NORESERVE | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, file, offset);
  return start == MAP_FAILED ? nullptr : static_cast<u8*>(start);
}

}  // namespace

Memory::Memory() : file_(memfd_create("emulated GPU", MFD_CLOEXEC)), file_end_(doorbell_bytes) {
  rlimit limit;
  if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < file_size)
    throw Fault{"it keeps memory in a large sparse file, which `ulimit -f` forbids"};
  if (file_ < 0 || ftruncate(file_, file_size) || !(doorbells_ = map_memory(doorbell_bytes, file_)))
    throw Fault{format("no file can be made in memory: %s", std::strerror(errno))};
}

int Memory::allocate(Gpu& gpu, kfd::AllocateMemory& request) {
  using Flag = kfd::AllocateMemory::Flag;
  std::lock_guard lock(mutex_);
  Buffer buffer{.address = request.address, .size = align_up(request.size, page_size)};
  bool video = request.flags & Flag::vram;
  if (!buffer.size) return EINVAL;
  if (video && buffer.size > gpu.memory_size - gpu.memory_used) return ENOMEM;

  if (request.flags & Flag::user_pointer) {
    buffer.host = reinterpret_cast<u8*>(request.mmap_offset);
  } else if (request.flags & Flag::doorbell) {
    buffer.host = reinterpret_cast<u8*>(doorbells(gpu));
  } else {
    buffer.owns_host = true;
    request.mmap_offset = file_end_;
    file_end_ += buffer.size;
    if (video && !(request.flags & Flag::host_visible)) {
      buffer.host = map_memory(buffer.size);
      madvise(buffer.host, buffer.size, MADV_HUGEPAGE);
      buffer.fresh.assign(divide_up(buffer.size, chunk_size), true);
    } else {
      buffer.host = map_memory(buffer.size, file_, buffer.file_offset = request.mmap_offset);
      if (video && buffer.host) fill_with_poison(buffer.host, buffer.size);
    }
  }
  if (!buffer.host) return ENOMEM;
  if (video) {
    buffer.video_memory_of = &gpu;
    gpu.memory_used += buffer.size;
  }
  buffers_[request.handle = ++last_handle_] = std::move(buffer);
  return 0;
}

int Memory::free(u64 handle) {
  std::lock_guard lock(mutex_);
  auto found = buffers_.find(handle);
  if (found == buffers_.end()) return EINVAL;
  Buffer& buffer = found->second;
  while (!buffer.gpus.empty()) unmap(buffer, *buffer.gpus.back());
  if (buffer.video_memory_of) buffer.video_memory_of->memory_used -= buffer.size;
  if (buffer.owns_host) munmap(buffer.host, buffer.size);
  if (buffer.file_offset) fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, buffer.file_offset, buffer.size);
  buffers_.erase(found);
  return 0;
}

int Memory::map(u64 handle, Gpu& gpu) {
  std::lock_guard lock(mutex_);
  auto found = buffers_.find(handle);
  if (found == buffers_.end()) return EINVAL;
  Buffer& buffer = found->second;
  auto [place, added] = mapped_.insert({{gpu.index, buffer.address}, &buffer});
  if (added) buffer.gpus.push_back(&gpu);
  return place->second == &buffer ? 0 : EINVAL;
}

int Memory::unmap(u64 handle, Gpu& gpu) {
  std::lock_guard lock(mutex_);
  auto found = buffers_.find(handle);
  if (found == buffers_.end()) return EINVAL;
  unmap(found->second, gpu);
  return 0;
}

void Memory::unmap(Buffer& buffer, Gpu& gpu) {
  if (!std::erase(buffer.gpus, &gpu)) return;
  mapped_.erase({gpu.index, buffer.address});
  for (u64 offset = 0; offset < buffer.size; offset += page_size) gpu.pages.set(buffer.address + offset, nullptr);
}

u64 Memory::available(const Gpu& gpu) {
  std::lock_guard lock(mutex_);
  return gpu.memory_size - gpu.memory_used;
}

u8* Memory::touch(u64 address, u32 gpu_index) {
  std::lock_guard lock(mutex_);
  auto after = mapped_.upper_bound({gpu_index, address});
  if (after == mapped_.begin() || std::prev(after)->first.first != gpu_index) return nullptr;
  Buffer& buffer = *std::prev(after)->second;
  u64 offset = address - buffer.address;
  if (offset >= buffer.size) return nullptr;

  u64 chunk = offset / chunk_size, start = chunk * chunk_size, end = std::min(start + chunk_size, buffer.size);
  if (!buffer.fresh.empty() && buffer.fresh[chunk]) {
    fill_with_poison(buffer.host + start, end - start);
    buffer.fresh[chunk] = false;
  }
  for (Gpu* gpu : buffer.gpus)
    for (u64 page = start; page < end; page += page_size) gpu->pages.set(buffer.address + page, buffer.host + page);
  return buffer.host + offset;
}

std::string Memory::describe(u64 address, u32 gpu_index) {
  constexpr u64 near = 512 << 10;
  std::lock_guard lock(mutex_);
  std::string nearby;
  for (auto& [handle, buffer] : buffers_) {
    u64 end = buffer.address + buffer.size;
    if (address >= buffer.address && address < end) return format(", in a buffer that GPU %u may not use", gpu_index);
    if (address >= end && address - end < near)
      nearby = format(", %lu bytes past the end of a buffer of %lu", address - end, buffer.size);
    else if (address < buffer.address && buffer.address - address < near)
      nearby = format(", %lu bytes before a buffer of %lu", buffer.address - address, buffer.size);
  }
  return nearby;
}

void PageTable::set(u64 address, u8* page) {
  std::atomic<Entry*>& entries = directory_[address >> directory_shift];
  if (!entries && !page) return;
  if (!entries) entries = reinterpret_cast<Entry*>(map_memory(entry_count * sizeof(Entry)));
  if (!entries) throw Fault{"the host is out of memory"};
  Entry& entry = entries.load()[address / page_size % entry_count];
  if (entry != page) entry.store(page, std::memory_order_release);
}

u8* PageTable::find_untouched(u64 address) { return memory_.touch(address, gpu_index_); }

void PageTable::fault(u64 address) {
  throw Fault{format("access to unmapped address %#lx", address) + memory_.describe(address, gpu_index_)};
}

}  // namespace emulator
