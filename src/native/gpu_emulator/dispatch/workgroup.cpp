#include "dispatch/workgroup.h"

#include <algorithm>

#include "common/fault.h"
#include "driver/gpu.h"
#include "isa/program.h"

namespace emulator {
namespace {

// A wave or a group may be spinning until another acts, so each gives way after this many instructions.
constexpr u32 wave_slice = 1 << 13;
constexpr i64 group_slice = 1 << 20, shuffled_group_slice = 1 << 14;

template <bool counting>
u32 execute(Wave& wave, u32 most_instructions) {
  u32 count = 0;
  do {
    const Instruction& instruction = *(wave.current = wave.next);
    wave.next = &wave.program->after(instruction);
    if constexpr (counting) {
      wave.counters->instructions[int(instruction.unit)]++;
      if (instruction.unit != Unit::scalar) wave.counters->lane_instructions += std::popcount(wave.exec());
    }
    instruction.run(wave);
  } while (++count < most_instructions && wave.state == Wave::State::running);
  return count;
}

}  // namespace

u8* Workgroup::Storage::reserve(size_t bytes) {
  if (size_t wanted = bytes / sizeof(Line) + 1; wanted > count_) lines_.reset(new Line[count_ = wanted]);
  return lines_[0].bytes;
}

void Workgroup::start(const Launch& launch, u64 index, Counters& counters) {
  place_.launch = &launch;
  random_ = Random(launch.seed.value_or(0), index);
  auto& size = place_.size;  // the last group along an axis may be smaller
  for (int axis = 0; axis < 3; axis++) {
    place_.id[axis] = index % launch.groups_along(axis);
    index /= launch.groups_along(axis);
    size[axis] = std::min(launch.group_size[axis], launch.grid[axis] - place_.id[axis] * launch.group_size[axis]);
  }
  u32 lanes = launch.lanes, items = size[0] * size[1] * size[2];
  waves_.resize(divide_up(items, lanes));
  ready_.clear();
  turn_ = 0;

  size_t register_bytes = Wave::vector_register_count * lanes * 4, scratch_bytes = size_t{launch.scratch_size} * lanes;
  u8* registers = registers_.reserve(waves_.size() * register_bytes);
  u8* scratch = scratch_.reserve(waves_.size() * scratch_bytes);
  u8* lds = lds_.reserve(with_lds_padding(launch.lds_size));
  fill_with_poison(lds, with_lds_padding(launch.lds_size));
  const Instruction& entry = launch.program->at(launch.entry);

  for (u32 i = 0; i < waves_.size(); i++) {
    Wave& wave = waves_[i];
    wave.index = i;
    wave.lanes = lanes;
    wave.all_lanes = ~u64{0} >> (64 - lanes);
    wave.vector_registers = reinterpret_cast<u32*>(registers + i * register_bytes);
    wave.state = Wave::State::running;
    wave.current = wave.next = &entry;
    wave.index_mode = 0;
    wave.lds = {lds, launch.lds_size};
    wave.scratch = scratch + i * scratch_bytes;
    wave.scratch_size = launch.scratch_size;
    wave.pages = &launch.gpu.pages;
    wave.program = launch.program.get();
    wave.events = &launch.events;
    wave.counters = launch.counting ? &counters : nullptr;
    wave.checker = launch.checking ? &checker_ : nullptr;
    wave.last_access = {};
    try {
      wave.set_mode(launch.descriptor.mode(launch.gpu.target));
    } catch (const Fault& fault) {
      report(wave, fault);
    }
    set_scalar_registers(wave, i);
    wave.set_mask(Wave::exec_register, ~u64{0} >> (64 - std::min(items - i * lanes, lanes)));
    fill_with_poison(wave.vector_registers, launch.descriptor.vector_registers(launch.gpu.target) * lanes * 4);
    set_work_item_ids(wave, i);
    ready_.push_back(&wave);
  }
  if (launch.checking) checker_.start(place_, waves_);
}

void Workgroup::set_scalar_registers(Wave& wave, u32 index) {
  const Target& target = place_.launch->gpu.target;
  const KernelDescriptor& descriptor = place_.launch->descriptor;
  std::fill(wave.scalars, wave.scalars + Wave::first_trap_register, poison);
  std::fill(wave.scalars + Wave::first_trap_register, std::end(wave.scalars), 0);
  u32* next = std::copy(place_.launch->user_registers.begin(), place_.launch->user_registers.end(), wave.scalars);

  if (target.generation() >= 12 || target.is_cdna3_or_later()) {
    u32* trap = wave.scalars + Wave::first_trap_register;
    trap[7] = place_.id[1] | place_.id[2] << 16;
    trap[8] = index << 25;
    trap[9] = place_.id[0];
  }
  for (int axis = 0; axis < 3; axis++)
    if (target.generation() < 12 && descriptor.wants_group_id(axis)) *next++ = place_.id[axis];
  if (descriptor.wants_group_info()) *next++ = waves_.size() | index << 20 | u32{index == 0} << 31;
  if (descriptor.wants_scratch_offset() && !target.has_architected_scratch()) *next++ = 0;
}

void Workgroup::set_work_item_ids(Wave& wave, u32 index) {
  const auto& size = place_.size;
  u32 ids[3][64], first = index * wave.lanes;
  u32 x = first % size[0], y = first / size[0] % size[1], z = first / size[0] / size[1];
  for (u32 lane = 0; lane < wave.lanes; lane++) {
    ids[0][lane] = x, ids[1][lane] = y, ids[2][lane] = z;
    if (++x < size[0]) continue;
    x = 0;
    if (++y == size[1]) y = 0, z++;
  }
  std::copy_n(ids[0], wave.lanes, wave.vector(0));
  for (int axis = 1; axis < place_.launch->descriptor.work_item_axes(); axis++) {
    if (place_.launch->gpu.target.has_packed_work_item_ids())
      for (u32 lane = 0; lane < wave.lanes; lane++) wave.vector(0)[lane] |= ids[axis][lane] << 10 * axis;
    else
      std::copy_n(ids[axis], wave.lanes, wave.vector(axis));
  }
}

bool Workgroup::run() {
  bool shuffled = place_.launch->seed.has_value();
  for (i64 left = shuffled ? shuffled_group_slice : group_slice; left > 0;) {
    if (ready_.empty()) {
      for (Wave& wave : waves_)
        if (wave.state == Wave::State::at_barrier) ready_.push_back(&wave);
      if (ready_.empty()) return true;
      if (place_.launch->checking) checker_.pass_barrier();
    }
    // With a seed, turns are of any length from one instruction up, so that waves both interleave and run far ahead.
    turn_ = shuffled ? random_.below(ready_.size()) : turn_ < ready_.size() ? turn_ : 0;
    Wave& wave = *ready_[turn_];
    left -= run_wave(wave, shuffled ? 1 + random_.below(u64{2} << random_.below(12)) : wave_slice);

    if (wave.state == Wave::State::at_barrier || wave.state == Wave::State::ended)
      ready_.erase(ready_.begin() + turn_);
    else
      turn_++;
    if (wave.state == Wave::State::sleeping) left -= group_slice / 32;
  }
  return false;
}

u32 Workgroup::run_wave(Wave& wave, u32 most_instructions) {
  wave.state = Wave::State::running;
  try {
    return wave.counters ? execute<true>(wave, most_instructions) : execute<false>(wave, most_instructions);
  } catch (const Fault& fault) {
    report(wave, fault);
  }
}

void Workgroup::report(const Wave& wave, const Fault& fault) const {
  u32 lane = fault.lane >= 0 ? fault.lane : std::countr_zero(wave.exec()) % 64;
  stop_kernel(place_, fault.message, {nullptr, wave.current, wave.index, lane});
}

}  // namespace emulator
