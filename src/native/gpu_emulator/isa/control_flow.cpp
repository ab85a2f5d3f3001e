// Branches, barriers, messages and the wave's own state.
#include "common/clock.h"
#include "driver/events.h"
#include "driver/page_table.h"
#include "isa/assembly.h"
#include "isa/program.h"

namespace emulator {
namespace {

// Every instruction ends before the next begins, and there are no caches. So these have nothing to do.
constexpr char hints[] =
    "s_nop v_nop s_delay_alu s_clause s_setprio s_inst_prefetch s_set_inst_prefetch_distance s_icache_inv s_dcache_inv "
    "s_dcache_inv_vol s_dcache_wb s_dcache_wb_vol s_gl1_inv s_prefetch_data s_prefetch_inst s_prefetch_inst_pc_rel "
    "s_buffer_prefetch_data s_wakeup s_ttracedata s_ttracedata_imm s_incperflevel s_decperflevel s_version";

template <class Action>
Decoded scalar(Action action) {
  return make_instruction(Unit::scalar, action);
}

u64 following_address(const Wave& wave) { return wave.current->address + wave.current->size; }

void branch(Wave& wave, i16 words) {
  wave.next = &wave.program->follow(wave.current->branch_target, following_address(wave) + 4 * words);
}

// A call or a return mostly goes where it went last time, which spares the lock.
void jump(Wave& wave, u64 address) {
  const Instruction* last = wave.current->branch_target;
  if (!last || last->address != address) wave.current->branch_target = last = &wave.program->at(address);
  wave.next = last;
}

Decoded decode_branch(const Assembly& assembly) {
  const std::string& name = assembly.name;
  i16 words = assembly.immediate;
  if (name == "s_branch") return scalar([=](Wave& wave) { branch(wave, words); });
  if (is_one_of(name,
                "s_cbranch_scc0 s_cbranch_scc1 s_cbranch_vccz s_cbranch_vccnz s_cbranch_execz s_cbranch_execnz")) {
    u32 tested = contains(name, "scc")   ? Wave::scc_register
                 : contains(name, "vcc") ? Wave::vcc_register
                                         : Wave::exec_register;
    bool if_set = name.ends_with("1") || name.ends_with("nz");
    return scalar([=](Wave& wave) {
      if (bool(wave.pair(tested) & wave.all_lanes) == if_set) branch(wave, words);
    });
  }
  if (!is_one_of(name, "s_getpc_b64 s_setpc_b64 s_swappc_b64 s_call_b64")) return nullptr;
  u32 first = assembly.operand(0).index;
  if (name == "s_getpc_b64") return scalar([=](Wave& wave) { wave.write64(first, following_address(wave)); });
  if (name == "s_setpc_b64") return scalar([=](Wave& wave) { jump(wave, wave.pair(first)); });
  return scalar([=, is_relative = name == "s_call_b64", target = assembly.operand(1)](Wave& wave) {
    is_relative ? branch(wave, words) : jump(wave, wave.read64(target));
    wave.write64(first, following_address(wave));
  });
}

// s_getreg and s_setreg name some bits of a hardware register.
struct HardwareField {
  enum Register {
    mode = 1,
    hardware_id = 4,
    apertures = 15,
    xcc_id = 20,
    hardware_id1 = 23,
    hardware_id2 = 24,
    cycles_low = 29,
    cycles_high = 30
  };
  u32 id, shift, mask;

  explicit HardwareField(u16 encoded)
      : id(bit_field(encoded, 0, 6)), shift(bit_field(encoded, 6, 5)), mask(~0u >> (31 - (encoded >> 11)) << shift) {}

  u32 whole_value(const Wave& wave) const {
    switch (id) {
      case mode: return wave.mode;
      case apertures: return lds_aperture >> 48 << 16 | scratch_aperture >> 48;
      case cycles_low: return nanoseconds();
      case cycles_high: return nanoseconds() >> 32;
      case hardware_id:
      case hardware_id1:
      case hardware_id2:
      case xcc_id: return 0;
      default: throw Fault{"this hardware register is not emulated"};
    }
  }
};

Decoded set_mode_bits(u32 shift, u32 mask, Operand value) {
  return scalar([=](Wave& wave) { wave.set_mode((wave.mode & ~mask) | (wave.read32(value) << shift & mask)); });
}

Decoded decode_state(const Assembly& assembly) {
  const std::string& name = assembly.name;
  HardwareField field(assembly.immediate);
  if (name == "s_getreg_b32")
    return scalar([=, result = assembly.operand(0).index](Wave& wave) {
      wave.write32(result, (field.whole_value(wave) & field.mask) >> field.shift);
    });
  // The other registers that code sets place scratch and tune scheduling.
  if (is_one_of(name, "s_setreg_b32 s_setreg_imm32_b32"))
    return set_mode_bits(field.shift, field.id == field.mode ? field.mask : 0, assembly.operand(1).as(Format::B32));
  if (name == "s_round_mode") return set_mode_bits(0, 0x0f, assembly.operand(0));
  if (name == "s_denorm_mode") return set_mode_bits(4, 0xf0, assembly.operand(0));

  if (name == "s_set_gpr_idx_off") return scalar([](Wave& wave) { wave.index_mode = 0; });
  if (name == "s_set_gpr_idx_on")
    return scalar([index = assembly.operand(0), operands = bit_field(assembly.immediate, 8, 4)](Wave& wave) {
      wave.write32(Wave::m0_register, (wave.m0() & ~0xf0ff) | u8(wave.read32(index)) | operands << 12);
      wave.index_mode = operands;
    });

  constexpr u8 get_real_time = 0x83;
  if (name == "s_memtime")
    return scalar([result = assembly.operand(0).index](Wave& wave) { wave.write64(result, nanoseconds()); });
  if (name == "s_memrealtime" || (name == "s_sendmsg_rtn_b64" && u8(assembly.immediate) == get_real_time))
    return scalar([result = assembly.operand(0).index](Wave& wave) { wave.write64(result, gpu_clock()); });
  return nullptr;
}

Decoded enter(Wave::State state) {
  return scalar([=](Wave& wave) { wave.state = state; });
}

}  // namespace

Decoded decode_control_flow(const Assembly& assembly) {
  const std::string& name = assembly.name;
  constexpr u16 interrupt = 1, free_registers = 3;
  // gfx12 splits its barrier in two. Holding a wave until all have come to the second half serves for both.
  if (name.starts_with("s_wait") || is_one_of(name, hints) || name == "s_barrier_signal" ||
      (name == "s_sendmsg" && assembly.immediate == free_registers)) {
    assembly.ignore_modifiers();
    return scalar([](Wave&) {});
  }
  if (name == "s_endpgm") return enter(Wave::State::ended);
  if (name == "s_barrier" || name == "s_barrier_wait") return enter(Wave::State::at_barrier);
  if (name == "s_sleep" || name == "s_sleep_var") return enter(Wave::State::sleeping);
  if (name == "s_sendmsg" && assembly.immediate == interrupt)
    return scalar([](Wave& wave) { wave.events->set(bit_field(wave.m0(), 0, 23)); });
  if (name == "s_trap") {
    constexpr u16 for_debugger = 3;
    if (assembly.immediate == for_debugger) return scalar([](Wave&) {});
    return scalar([](Wave&) { throw Fault{"the kernel trapped, as a failed assert or abort() does"}; });
  }
  if (Decoded instruction = decode_branch(assembly)) return instruction;
  return decode_state(assembly);
}

}  // namespace emulator
