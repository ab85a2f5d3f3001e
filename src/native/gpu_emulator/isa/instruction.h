// A decoded instruction, and the decoders of the instruction families.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "isa/wave.h"

namespace emulator {

class Assembly;

// Remembers where an address led.
using Link = std::atomic<const Instruction*>;

// What becomes of a loaded value. It is `copied` or `masked` if it is stored again, and nothing else is done with it.
enum class Fate : u8 { unknown, used, copied, masked };

class Instruction {
 public:
  virtual ~Instruction() = default;
  // `wave.next` is already the following instruction. Throws a Fault.
  virtual void run(Wave& wave) const = 0;

  mutable Link next = nullptr, branch_target = nullptr;
  mutable std::atomic<u8> findings = 0;            // a bit for each kind that --check has found here
  mutable std::atomic<Fate> fate = Fate::unknown;  // of a load, once --check has asked
  Unit unit = Unit::scalar;
  u32 size = 0;
  u64 address = 0;
  std::string text;
};

using Decoded = std::unique_ptr<Instruction>;

// An instruction that calls `action(wave)`.
template <class Action>
Decoded make_instruction(Unit unit, Action action) {
  struct Wrapper final : Instruction {
    explicit Wrapper(Action&& moved) : action(std::move(moved)) {}
    void run(Wave& wave) const override { action(wave); }
    Action action;
  };
  Decoded instruction(new Wrapper(std::move(action)));
  instruction->unit = unit;
  return instruction;
}

// Each returns null for what is not of its family, and throws a Fault for a form that is not emulated.
Decoded decode_control_flow(const Assembly& assembly);
Decoded decode_scalar_alu(const Assembly& assembly);
Decoded decode_cross_lane(const Assembly& assembly);
Decoded decode_matrix(const Assembly& assembly);
Decoded decode_memory(const Assembly& assembly);
Decoded decode_vector_alu(const Assembly& assembly);

// Asks each family in turn. Throws a Fault if none knows the instruction or one of its modifiers.
Decoded decode(const Assembly& assembly);

}  // namespace emulator
