#include "check/races.h"

#include <algorithm>
#include <utility>

namespace emulator {

Races::Visit::Visit(const Wave& wave, const Places& places, u32 size)
    : lanes(places.lds), touch{reinterpret_cast<u64>(wave.current) | u64{wave.index} << 56}, bytes(size) {
  u32 least = -1, most = 0, all_bits = size;
  auto add = [&, lds = wave.lds.data()](u32 lane) {
    u32 offset = offsets[lane] = places.at[lane] - lds;
    least = std::min(least, offset), most = std::max(most, offset), all_bits |= offset;
  };
  if (lanes == wave.all_lanes)
    for (size_t lane = 0, count = wave.lanes & -32; lane < count; lane++) add(lane);
  else
    for_each_lane(lanes, add);
  range = {least, most + size};
  alignment = all_bits;
}

void Races::start(const GroupPlace& group, std::span<const u8> lds) {
  pass_barrier();
  group_ = &group;
  lds_ = lds;
  known_.assign(lds.begin(), lds.end());
  split_cells(largest_shift);
}

void Races::pass_barrier() {
  for (u32 index : std::span(used_).first(std::exchange(used_count_, 0))) cells_[index] = {};
  shift_ = largest_shift;
  pending_reads_.clear();
  pending_range_ = {};
  for_each_lane(std::exchange(changing_waves_, 0), [&](u32 wave) { changed_ranges_[wave] = {}; });
}

void Races::split_cells(u32 shift) {
  cells_.resize(std::max(cells_.size(), lds_.size() >> shift));
  used_.resize(cells_.size());
  u32 parts = 1 << (shift_ - shift);
  shift_ = shift;
  // From the top down, so that nothing is overwritten before it has moved.
  std::sort(used_.begin(), used_.begin() + used_count_);
  for (size_t i = used_count_; i-- > 0;) {
    u32 first = used_[i] * parts;
    Cell whole = std::exchange(cells_[used_[i]], {});
    for (u32 part = 0; part < parts; part++) cells_[used_[i * parts + part] = first + part] = whole;
  }
  used_count_ *= parts;
}

template <class Action>
void Races::for_each_cell(const Visit& visit, Action action) {
  if (u32 shift = std::countr_zero(visit.alignment); shift < shift_) split_cells(shift);
  u32 last = -1, *used = used_.data() + used_count_;
  for_each_lane(visit.lanes, [&, cells = cells_.data(), shift = shift_, count = visit.bytes >> shift_](u32 lane) {
    if (std::exchange(last, visit.offsets[lane]) == visit.offsets[lane]) return;
    Touch touch{visit.touch.bits | u64{lane} << 48};
    for (u32 index = last >> shift, end = index + count; index < end; index++) {
      Cell& cell = cells[index];
      if (!cell.is_used) cell.is_used = true, *used++ = index;
      action(cell, index << shift, touch);
    }
  });
  used_count_ = used - used_.data();
}

[[gnu::always_inline]] inline bool Races::has_changed(u32 offset) {
  auto update = [&]<class T>(T, u32 at) {
    T now = *reinterpret_cast<const T*>(&lds_[at]);
    return std::exchange(*reinterpret_cast<T*>(&known_[at]), now) != now;
  };
  switch (shift_) {
    case 0: return update(u8(), offset);
    case 1: return update(u16(), offset);
    case 2: return update(u32(), offset);
    case 3: return update(u64(), offset);
    default: return update(u64(), offset) + update(u64(), offset + 8);
  }
}

void Races::read(const Wave& wave, const Places& places, u32 bytes) {
  constexpr size_t most_pending = 8192;
  const Visit& visit = pending_reads_.emplace_back(wave, places, bytes);
  bool is_near_a_change = false;
  for_each_lane(changing_waves_ & ~(1u << wave.index),
                [&](u32 other) { is_near_a_change |= visit.range.overlaps(changed_ranges_[other]); });
  if (is_near_a_change) {
    enter_read(visit);
    pending_reads_.pop_back();
  } else {
    pending_range_.add(visit.range);
    if (pending_reads_.size() == most_pending) enter_pending_reads();
  }
}

void Races::before_change(const Visit& visit) {
  changed_ranges_[visit.touch.wave()].add(visit.range);
  changing_waves_ |= 1u << visit.touch.wave();
  if (!visit.range.overlaps(pending_range_)) return;
  auto is_near = [&](const Visit& read) {
    return read.touch.wave() != visit.touch.wave() && read.range.overlaps(visit.range);
  };
  constexpr size_t most_searched = 64;
  if (pending_reads_.size() > most_searched || std::ranges::any_of(pending_reads_, is_near)) enter_pending_reads();
}

void Races::enter_pending_reads() {
  for (const Visit& visit : pending_reads_) enter_read(visit);
  pending_reads_.clear();
  pending_range_ = {};
}

void Races::enter_read(const Visit& visit) {
  for_each_cell(visit, [this, me = 1u << visit.touch.wave()](Cell& cell, u32 offset, Touch touch) {
    if (cell.is_changed && !(cell.writers & me)) race(offset, "write", cell.writes.first, "read", touch);
    if (cell.is_counted) race(offset, "atomic", cell.atomics.apart_from(touch.wave()), "read", touch);
    cell.reads.add(touch);
  });
}

// Waves may all write the same value, as they do to a flag.
void Races::write(const Wave& wave, const Places& places, u32 bytes) {
  Visit visit(wave, places, bytes);
  before_change(visit);
  for_each_cell(visit, [this, me = 1u << wave.index](Cell& cell, u32 offset, Touch touch) {
    if (has_changed(offset)) {
      race(offset, "write", cell.writes.apart_from(touch.wave()), "write", touch);
      race(offset, "read", cell.reads.apart_from(touch.wave()), "write", touch);
      race(offset, "atomic", cell.atomics.apart_from(touch.wave()), "write", touch);
      cell.is_changed_twice = std::exchange(cell.is_changed, true);
      cell.writes = {}, cell.writers = 0;
    } else if (cell.is_changed_twice && !(cell.writers & me)) {
      race(offset, "write", cell.writes.first, "write", touch);
    }
    cell.writes.add(touch);
    cell.writers |= me;
  });
}

void Races::atomic(const Wave& wave, const Places& places, u32 bytes, bool counts) {
  Visit visit(wave, places, bytes);
  before_change(visit);
  for_each_cell(visit, [=, this, me = 1u << wave.index](Cell& cell, u32 offset, Touch touch) {
    if (cell.is_changed && !(cell.writers & me)) race(offset, "write", cell.writes.first, "atomic", touch);
    if (has_changed(offset) && counts) {
      race(offset, "read", cell.reads.apart_from(touch.wave()), "atomic", touch);
      cell.is_counted = true;
    }
    cell.atomics.add(touch);
  });
}

void Races::report(u32 offset, const char* earlier_kind, Touch earlier, const char* later_kind, Touch later) {
  if (!is_first_finding(*later.step(later_kind).instruction, Finding::race)) return;
  report_finding(*group_, Finding::race, format("race in LDS: two waves use byte %u with no barrier between", offset),
                 {earlier.step(earlier_kind), later.step(later_kind)});
}

}  // namespace emulator
