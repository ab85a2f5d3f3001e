// Atomics. They are the host's own, since other workgroups and the program itself may use the same memory.
#include <cmath>

#include "check/checker.h"
#include "isa/assembly.h"
#include "isa/memory_access.h"
#include "isa/small_floats.h"

namespace emulator {
namespace {

// The new value of a place in memory.
using Update = u64 (*)(u64 old, u64 data, u64 compared);

template <class T, class Function>
u64 update_as(u64 old, u64 data, u64 compared) {
  using Bits = std::conditional_t<sizeof(T) == 4, u32, u64>;
  auto typed = [](u64 bits) { return std::bit_cast<T>(Bits(bits)); };
  return std::bit_cast<Bits>(T(Function()(typed(old), typed(data), typed(compared))));
}

// Finds an operation by its name, such as min_i64.
class Lookup {
 public:
  explicit Lookup(const std::string& name)
      : operation_(name.substr(0, name.rfind('_'))), type_(name.substr(name.rfind('_') + 1)) {
    if (type_ == "b32" || type_ == "b64") type_[0] = 'u';
  }

  template <class... Types, class Function>
  void offer(const char* operation, Function) {
    if (operation_ == operation) ((found = type_ == type_name<Types>() ? update_as<Types, Function> : found), ...);
  }

  Update found = nullptr;

 private:
  template <class T>
  static std::string type_name() {
    return format("%c%zu", std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u', 8 * sizeof(T));
  }

  std::string operation_, type_;
};

template <f32 (*widen)(u32), u32 (*narrow)(f32)>
u64 add_halves(u64 old, u64 data, u64) {
  return narrow(widen(old) + widen(data)) | narrow(widen(old >> 16) + widen(data >> 16)) << 16;
}

Update find_update(const std::string& name) {
  if (name == "pk_add_f16") return add_halves<from_f16, to_f16>;
  if (name == "pk_add_bf16") return add_halves<from_bf16, to_bf16>;
  Lookup lookup(name);
  lookup.offer<u32, u64>("swap", [](auto, auto data, auto) { return data; });
  lookup.offer<u32, u64, f32, f64>("cmpswap",
                                   [](auto old, auto data, auto compared) { return old == compared ? data : old; });
  lookup.offer<u32, u64, f32, f64>("add", [](auto old, auto data, auto) { return old + data; });
  lookup.offer<u32, u64>("sub", [](auto old, auto data, auto) { return old - data; });
  lookup.offer<u32, u64>("rsub", [](auto old, auto data, auto) { return data - old; });
  lookup.offer<u32>("sub_clamp", [](auto old, auto data, auto) { return old >= data ? old - data : 0; });
  lookup.offer<u32>("cond_sub", [](auto old, auto data, auto) { return old >= data ? old - data : old; });
  lookup.offer<u32, u64>("inc", [](auto old, auto data, auto) { return old >= data ? 0 : old + 1; });
  lookup.offer<u32, u64>("dec", [](auto old, auto data, auto) { return old == 0 || old > data ? data : old - 1; });
  lookup.offer<u32, u64>("and", [](auto old, auto data, auto) { return old & data; });
  lookup.offer<u32, u64>("or", [](auto old, auto data, auto) { return old | data; });
  lookup.offer<u32, u64>("xor", [](auto old, auto data, auto) { return old ^ data; });
  lookup.offer<u32, u64>("mskor", [](auto old, auto mask, auto bits) { return (old & ~mask) | bits; });
  lookup.offer<u32, u64, i32, i64>("min", [](auto old, auto data, auto) { return data < old ? data : old; });
  lookup.offer<u32, u64, i32, i64>("max", [](auto old, auto data, auto) { return data > old ? data : old; });
  lookup.offer<f32, f64>("min", [](auto old, auto data, auto) { return std::fmin(old, data); });
  lookup.offer<f32, f64>("max", [](auto old, auto data, auto) { return std::fmax(old, data); });
  return lookup.found;
}

template <class T>
void run_atomic(Wave& wave, const Atomic& atomic, const Access& access, Update update) {
  constexpr bool is_pair = sizeof(T) == 8;
  Places places;
  locate(wave, atomic.addressing, access, places);
  auto read = [&](const Operand& operand, u32 lane) {
    const u32* words = wave.vector(operand.index) + lane;
    return words[0] | (is_pair ? u64{words[wave.lanes]} << 32 : 0);
  };
  for_each_lane(places.whole | places.cut, [&](u32 lane) {
    T old = 0;
    if (places.whole >> lane & 1) {
      T* place = reinterpret_cast<T*>(places.at[lane]);
      if (reinterpret_cast<uintptr_t>(place) % sizeof(T)) throw Fault{"an atomic is not aligned", int(lane)};
      u64 data = read(atomic.data, lane), compared = read(atomic.compared, lane);
      old = __atomic_load_n(place, __ATOMIC_RELAXED);
      if (atomic.addressing.space == Space::lds)  // one thread runs the whole workgroup
        *place = update(old, data, compared);
      else
        while (!__atomic_compare_exchange_n(place, &old, update(old, data, compared), true, __ATOMIC_SEQ_CST,
                                            __ATOMIC_RELAXED)) {
        }
    }
    if (!atomic.result.is_vector()) return;
    wave.vector(atomic.result.index)[lane] = old;
    if (is_pair) wave.vector(atomic.result.index + 1)[lane] = u64{old} >> 32;
  });
  if (wave.checker) wave.checker->after_access(wave, places, access);
}

}  // namespace

Decoded make_atomic(const Atomic& atomic) {
  Update update = find_update(atomic.operation);
  if (!update) return nullptr;
  std::string verb = atomic.operation.substr(0, atomic.operation.rfind('_'));
  bool is_float = contains(atomic.operation, "_f") || contains(atomic.operation, "_bf");
  bool pcie_has_it = !is_float && is_one_of(verb, "add swap cmpswap");
  Access access{.bytes = atomic.operation.ends_with("64") ? 8u : 4u,
                .reads = verb != "swap",
                .writes = true,
                .is_atomic = true,
                .counts = is_one_of(verb, "add pk_add sub inc dec"),
                .is_lost_over_pcie = atomic.goes_over_pcie && !pcie_has_it};
  auto* run = access.bytes == 8 ? run_atomic<u64> : run_atomic<u32>;
  return make_instruction(atomic.addressing.unit(), [=](Wave& wave) { run(wave, atomic, access, update); });
}

}  // namespace emulator
