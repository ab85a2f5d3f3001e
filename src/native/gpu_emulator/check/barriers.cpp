#include "check/barriers.h"

#include <algorithm>
#include <utility>

#include "isa/program.h"

namespace emulator {
namespace {

Step step_of(const Wave& wave, u64 lanes) { return {nullptr, wave.current, wave.index, u32(std::countr_zero(lanes))}; }

bool is_waiting(const Wave& wave) { return wave.state == Wave::State::at_barrier; }

// Where one branch ends just before another, LLVM brings back the lanes of both at once. A barrier between the two ends
// then runs with the inner branch's lanes, and counts for the others too.
u64 lanes_at_barrier(const Wave& wave, u64 present) {
  if (!is_waiting(wave)) return 0;
  bool has_more = present & ~wave.exec() && wave.program->runs_without_lanes(*wave.current);
  return has_more ? present | wave.exec() : wave.exec();
}

}  // namespace

void Barriers::start(const GroupPlace& group, std::span<const Wave> waves) {
  group_ = &group;
  waves_ = waves;
  records_.resize(waves.size());
  is_out_of_step_ = false;
  for (const Wave& wave : waves) records_[wave.index] = {.present = wave.exec()};
}

void Barriers::pass() {
  auto lanes_here = [&](const Wave& wave) { return lanes_at_barrier(wave, records_[wave.index].present); };
  auto first = std::ranges::find_if(waves_, lanes_here);
  if (first == waves_.end()) return;
  Step barrier = step_of(*first, lanes_here(*first));
  for (const Wave& wave : waves_) {
    Record& record = records_[wave.index];
    u64 here = lanes_here(wave);
    if (here && wave.current != barrier.instruction) report(barrier, step_of(wave, here));
    if (here & record.absent) report(record.missed, step_of(wave, here & record.absent));
    if (!record.absent) record.missed = barrier;
    record.absent |= record.present & ~here;
    record.present &= here;
  }
}

void Barriers::report(const Step& missed, const Step& elsewhere) {
  // From then on the waves are out of step, and every barrier would be reported.
  if (std::exchange(is_out_of_step_, true) || !is_first_finding(*missed.instruction, Finding::barrier)) return;
  Step reached = missed, went_on = elsewhere;
  reached.label = "the barrier";
  went_on.label = "a thread that went on without it";
  report_finding(*group_, Finding::barrier, "only part of the workgroup reaches a barrier", {reached, went_on});
}

}  // namespace emulator
