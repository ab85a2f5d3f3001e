#include "check/checker.h"

#include <algorithm>
#include <cstring>

#include "check/loads.h"
#include "driver/gpu.h"

namespace emulator {
namespace {

bool is_contiguous(u8* const* at, u32 lanes, u32 bytes) {
  uintptr_t difference = 0;
  for (size_t lane = 1; lane < lanes; lane++) difference |= at[lane] - at[lane - 1] - bytes;
  return !difference;
}

void mark_written(u8* marks, u32 bytes) {
  if (bytes % 4) return void(std::memset(marks, 1, bytes));
  for (u32 i = 0; i < bytes; i += 4) *reinterpret_cast<volatile u32*>(marks + i) = 0x01010101;
}

// A copy of a structure takes in its padding and its unused members, which lie near the members that were written.
bool is_near_written(const Allocation& allocation, u64 offset) {
  constexpr u64 reach = 1024;
  u64 start = offset - std::min(offset, reach), end = std::min(offset + reach, allocation.size);
  return std::memchr(allocation.written + start, 1, end - start);
}

}  // namespace

void Checker::start(const GroupPlace& group, std::span<const Wave> waves) {
  group_ = &group;
  std::span<const u8> lds = waves[0].lds;
  can_race_ = waves.size() > 1 && !lds.empty();
  if (can_race_) races_.start(group, {lds.data(), with_lds_padding(lds.size())});
  barriers_.start(group, waves);
}

void Checker::read_outside(const Wave& wave, const Allocation& allocation, u64 address, u32 bytes, u32 lane) {
  if (is_first_finding(*wave.current, Finding::outside))
    report(wave, lane, Finding::outside, "read outside an allocation: " + allocation.describe(address, bytes));
}

void Checker::before_access(const Wave& wave, const Allocation& allocation, u8* const* at, u64 lanes,
                            const Access& access) {
  u32 bytes = access.bytes;
  auto describe = [&](u32 lane) {
    return allocation.describe(allocation.address + (at[lane] - allocation.host), bytes);
  };
  if (access.is_lost_over_pcie && allocation.is_fine_grained_host_memory && !group_->launch->gpu.target.integrated &&
      is_first_finding(*wave.current, Finding::atomic)) {
    u32 lane = std::countr_zero(lanes);
    report(wave, lane, Finding::atomic,
           "this atomic does nothing on pinned or managed host memory over PCIe: " + describe(lane));
  }
  if (!allocation.written) return;
  ptrdiff_t to_marks = allocation.written - allocation.host;
  if (lanes == wave.all_lanes && is_contiguous(at, wave.lanes, bytes)) {
    u8* marks = at[0] + to_marks;
    if (!access.reads) return void(std::memset(marks, 1, wave.lanes * bytes));
    if (!std::memchr(marks, 0, wave.lanes * bytes)) return;
  }
  // One written byte is enough, since a load may take in a structure's padding, or be widened.
  if (access.reads)
    for_each_lane(lanes, [&](u32 lane) {
      const u8* marks = at[lane] + to_marks;
      if (*marks || std::count(marks, marks + bytes, 1)) return;
      Fate fate = fate_of_load(wave, group_->launch->gpu.target);
      if (fate == Fate::masked || (fate == Fate::copied && is_near_written(allocation, at[lane] - allocation.host)))
        return;
      if (!is_first_finding(*wave.current, Finding::unwritten)) return;
      report(wave, lane, Finding::unwritten, "read of memory that was never written: " + describe(lane));
    });
  if (access.writes) for_each_lane(lanes, [=](u32 lane) { mark_written(at[lane] + to_marks, bytes); });
}

void Checker::after_access(const Wave& wave, const Places& places, const Access& access) {
  if (!can_race_ || !places.lds) return;
  if (access.is_atomic)
    races_.atomic(wave, places, access.bytes, access.counts);
  else if (access.writes)
    races_.write(wave, places, access.bytes);
  else
    races_.read(wave, places, access.bytes);
}

void Checker::pass_barrier() {
  barriers_.pass();
  races_.pass_barrier();
}

void Checker::report(const Wave& wave, u32 lane, Finding kind, const std::string& message) {
  report_finding(*group_, kind, message, {{nullptr, wave.current, wave.index, lane}});
}

}  // namespace emulator
