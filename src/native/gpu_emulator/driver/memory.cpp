#include "driver/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/fault.h"

namespace emulator {
namespace {

constexpr u64 file_size = u64{1} << 50;
constexpr u64 doorbell_bytes = 64 * Memory::doorbell_page_size;
constexpr u64 chunk_size = Allocation::chunk_size;
// Each held range is a mapping, of which Linux allows a process 65,530.
constexpr u64 most_freed = 8192, most_freed_bytes = u64{1} << 40;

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
  bool video = request.flags & Flag::vram;
  Buffer buffer{};
  buffer.address = request.address;
  buffer.size = buffer.mapped_size = align_up(request.size, page_size);
  buffer.is_fine_grained_host_memory = !video && request.flags & Flag::coherent;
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
  u64 size = buffer.mapped_size;
  if (buffer.video_memory_of) buffer.video_memory_of->memory_used -= size;
  if (buffer.owns_host) munmap(buffer.host, size);
  if (buffer.written) munmap(buffer.written, size);
  if (buffer.file_offset) fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, buffer.file_offset, size);
  if (buffer.is_programs) freed_.push_back({buffer, false}), freed_bytes_ += buffer.size;
  buffers_.erase(found);
  return 0;
}

int Memory::map(u64 handle, Gpu& gpu) {
  std::lock_guard lock(mutex_);
  auto found = buffers_.find(handle);
  if (found == buffers_.end()) return EINVAL;
  Buffer& buffer = found->second;
  auto [place, added] = mapped_.insert({{gpu.index, buffer.first_page()}, &buffer});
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
  mapped_.erase({gpu.index, buffer.first_page()});
  forget_pages(buffer, gpu);
}

void Memory::forget_pages(const Buffer& buffer, Gpu& gpu) {
  for (u64 offset = 0; offset < buffer.mapped_size; offset += page_size)
    gpu.pages.set(buffer.first_page() + offset, nullptr);
}

u64 Memory::available(const Gpu& gpu) {
  std::lock_guard lock(mutex_);
  return gpu.memory_size - gpu.memory_used;
}

Memory::Buffer* Memory::find_buffer(u64 address) {
  // It is mostly the newest.
  for (auto each = buffers_.rbegin(); each != buffers_.rend(); ++each)
    if (address - each->second.first_page() < each->second.mapped_size) return &each->second;
  return nullptr;
}

void Memory::set_exact_size(u64 address, u64 size) {
  std::lock_guard lock(mutex_);
  Buffer* buffer = find_buffer(address);
  // The runtime puts several allocations in one buffer if the user has turned its own allocator back on.
  u64 offset = address % page_size;  // only memory that the program has registered begins within a page
  if (!buffer || buffer->is_programs || buffer->address != address - offset ||
      buffer->mapped_size != align_up(offset + size, page_size))
    return;
  buffer->address += offset, buffer->host += offset;
  buffer->size = size;
  buffer->is_programs = true;
  // The CPU's writes are not seen, so only memory that it cannot reach is followed.
  if (!buffer->fresh.empty() && is_set(check_variable)) buffer->written = map_memory(buffer->mapped_size);
}

void Memory::set_fine_grained(u64 address, bool is_fine_grained) {
  std::lock_guard lock(mutex_);
  if (Buffer* buffer = find_buffer(address); buffer && !buffer->video_memory_of)
    buffer->is_fine_grained_host_memory = is_fine_grained;
}

void Memory::quarantine(u64 address) {
  std::lock_guard lock(mutex_);
  auto last = std::find_if(freed_.rbegin(), freed_.rend(), [=](const Freed& each) { return each.address == address; });
  if (last != freed_.rend() && !last->is_held) {
    void *wanted = reinterpret_cast<void*>(last->first_page()),
         *held = mmap(wanted, last->held_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    last->is_held = held == wanted;  // unless another thread was quicker
    if (!last->is_held && held != MAP_FAILED) munmap(held, last->held_size());
  }
  for (; freed_.size() > most_freed || freed_bytes_ > most_freed_bytes; freed_.pop_front()) {
    const Freed& oldest = freed_.front();
    if (oldest.is_held) munmap(reinterpret_cast<void*>(oldest.first_page()), oldest.held_size());
    freed_bytes_ -= oldest.size;
  }
}

void Memory::take_from_pool(u64 address, u64 size) {
  std::lock_guard lock(mutex_);
  Buffer* buffer = find_buffer(address);
  if (!buffer || !buffer->is_programs || buffer->address != address) return;
  buffer->size = size;
  if (!std::exchange(buffer->is_in_pool, false)) return;
  buffer->fresh.assign(buffer->fresh.size(), true);
  if (buffer->written) madvise(buffer->written, buffer->mapped_size, MADV_DONTNEED);
}

void Memory::return_to_pool(u64 address) {
  std::lock_guard lock(mutex_);
  Buffer* buffer = find_buffer(address);
  if (!buffer || !buffer->is_programs || buffer->address != address) return;
  buffer->is_in_pool = true;
  for (Gpu* gpu : buffer->gpus) forget_pages(*buffer, *gpu);
}

const Allocation* Memory::touch(u64 address, u32 gpu_index) {
  std::lock_guard lock(mutex_);
  auto after = mapped_.upper_bound({gpu_index, address});
  if (after == mapped_.begin() || std::prev(after)->first.first != gpu_index) return nullptr;
  Buffer& buffer = *std::prev(after)->second;
  u64 offset = address - buffer.first_page();
  if (offset >= buffer.mapped_size || buffer.is_in_pool) return nullptr;

  u64 chunk = offset / chunk_size, start = chunk * chunk_size, end = std::min(start + chunk_size, buffer.mapped_size);
  if (!buffer.fresh.empty() && buffer.fresh[chunk]) {
    fill_with_poison(buffer.host + start, end - start);
    buffer.fresh[chunk] = false;
  }
  for (Gpu* gpu : buffer.gpus)
    for (u64 page = start; page < end; page += page_size) gpu->pages.set(buffer.first_page() + page, &buffer);
  return &buffer;
}

std::string Memory::describe(u64 address, u64 bytes, u32 gpu_index) {
  std::lock_guard lock(mutex_);
  for (const Freed& freed : freed_)
    if (freed.is_held && address - freed.address < freed.size)
      return "use of freed memory: " + freed.describe(address, bytes);

  const Buffer* nearest = nullptr;
  u64 least = 512 << 10;
  for (auto& [handle, buffer] : buffers_) {
    u64 end = buffer.first_page() + buffer.mapped_size;
    bool is_inside = address >= buffer.first_page() && address < end && bytes <= end - address;
    if (is_inside && buffer.is_in_pool) return "use of freed memory: " + buffer.describe(address, bytes);
    if (is_inside)
      return format("access to unmapped address %#lx, in a buffer that GPU %u may not use", address, gpu_index);
    u64 distance = address < buffer.address ? buffer.address - address : address - std::min(address, end);
    if (buffer.is_programs && distance < least) least = distance, nearest = &buffer;
  }
  if (nearest) return "access outside an allocation: " + nearest->describe(address, bytes);
  return format("access to unmapped address %#lx", address);
}

std::string Allocation::describe(u64 start, u64 bytes) const {
  return format("%lu byte%s at offset %ld of an allocation of %lu bytes at %#lx", bytes, bytes == 1 ? "" : "s",
                start - address, size, address);
}

void PageTable::set(u64 address, const Allocation* allocation) {
  std::atomic<Entry*>& entries = directory_[address >> directory_shift];
  if (!entries && !allocation) return;
  if (!entries) entries = reinterpret_cast<Entry*>(map_memory(entry_count * sizeof(Entry)));
  if (!entries) throw Fault{"the host is out of memory"};
  Entry& entry = entries.load()[address / page_size % entry_count];
  if (entry != allocation) entry.store(allocation, std::memory_order_release);
}

const Allocation* PageTable::find_untouched(u64 address) { return memory_.touch(address, gpu_index_); }

void PageTable::fault(u64 address, u64 size, int lane) {
  throw Fault{memory_.describe(address, size, gpu_index_), lane};
}

}  // namespace emulator
