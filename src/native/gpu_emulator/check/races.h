// Finds accesses to LDS by different waves that no barrier separates. The order in which the waves ran does not matter.
#pragma once

#include <algorithm>
#include <vector>

#include "isa/memory_access.h"
#include "report/report.h"

namespace emulator {

class Races {
 public:
  void start(const GroupPlace& group, std::span<const u8> lds);

  // These are called after the access, for the lanes in `places.lds`.
  void read(const Wave& wave, const Places& places, u32 bytes);
  void write(const Wave& wave, const Places& places, u32 bytes);
  // A plain read races only with an atomic that `counts`. Programs read before a minimum or a compare-and-swap to see
  // whether they need it, and machine code does not tell such a read from any other.
  void atomic(const Wave& wave, const Places& places, u32 bytes, bool counts);

  void pass_barrier();

 private:
  // A lane at an instruction, in one word: pointers leave the top two bytes free.
  struct Touch {
    u64 bits;

    explicit operator bool() const { return bits; }
    u8 wave() const { return bits >> 56; }
    Step step(const char* label) const {
      return {label, reinterpret_cast<const Instruction*>(bit_field(bits, 0, 48)), wave(), u8(bits >> 48)};
    }
  };

  // Keeps the touches of two waves, which is enough to name one that is not of a given wave.
  struct Touches {
    Touch first, second;

    void add(Touch touch) {
      if (!first)
        first = touch;
      else if (first.wave() != touch.wave())
        second = touch;
    }
    Touch apart_from(u32 wave) const { return first.wave() != wave ? first : second; }
  };

  // What has happened to some bytes since the last barrier.
  struct alignas(64) Cell {
    Touches reads, atomics;
    Touches writes;  // from the last one that changed the value
    u32 writers;     // the waves of those writes, which all know the value
    bool is_used, is_changed, is_changed_twice, is_counted;
  };

  struct Range {
    u32 start = -1, end = 0;

    void add(Range other) { start = std::min(start, other.start), end = std::max(end, other.end); }
    bool overlaps(Range other) const { return start < other.end && other.start < end; }
  };

  // What a wave did with one instruction.
  struct Visit {
    Visit(const Wave& wave, const Places& places, u32 size);

    u32 offsets[64];
    u64 lanes;
    Touch touch;  // of lane 0
    u32 bytes, alignment;
    Range range;
  };

  template <class Action>
  void for_each_cell(const Visit& visit, Action action);
  void before_change(const Visit& visit);
  void enter_read(const Visit& visit);
  void enter_pending_reads();
  void split_cells(u32 shift);
  bool has_changed(u32 offset);
  // There is no race if `earlier` is empty.
  void race(u32 offset, const char* earlier_kind, Touch earlier, const char* later_kind, Touch later) {
    if (earlier) report(offset, earlier_kind, earlier, later_kind, later);
  }
  [[gnu::cold]] void report(u32 offset, const char* earlier_kind, Touch earlier, const char* later_kind, Touch later);

  // Cells are as large as the accesses since the last barrier allow.
  static constexpr u32 largest_shift = 4;

  const GroupPlace* group_;
  std::span<const u8> lds_;
  std::vector<u8> known_;  // the LDS as it was before the access
  u32 shift_ = largest_shift;
  std::vector<Cell> cells_;
  std::vector<u32> used_;  // indexes into `cells_`, with room for all
  size_t used_count_ = 0;

  // Most reads are far from what other waves write between the same barriers, and need never be entered in cells.
  std::vector<Visit> pending_reads_;
  Range pending_range_;
  Range changed_ranges_[32];  // by wave
  u32 changing_waves_ = 0;
};

}  // namespace emulator
