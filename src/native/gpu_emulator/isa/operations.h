// What the vector unit computes in each lane, by mnemonic.
#pragma once

#include <initializer_list>
#include <string>
#include <type_traits>

#include "isa/operand.h"

namespace emulator {

// Operations work on this many lanes at a time.
constexpr u32 block_size = 32;

// The result may be in the same place as a source of its size.
using BlockFunction = void (*)(void* result, const void* a, const void* b, const void* c);

struct Operation {
  BlockFunction function;
  int source_count;
  Format result, sources[3];
};

// Names lack the leading "v_". Null if there is none.
const Operation* find_operation(const std::string& name);

namespace detail {

template <class T>
constexpr Format format_of = std::is_same_v<T, f32>    ? Format::F32
                             : std::is_same_v<T, f64>  ? Format::F64
                             : std::is_same_v<T, u64>  ? Format::B64
                             : std::is_same_v<T, i64>  ? Format::I64
                             : std::is_same_v<T, bool> ? Format::Mask
                                                       : Format::B32;

// A truth value takes a word in its lane: all ones or all zeros.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, i32, T>;

template <class Function, class Result, class A, class B = u32, class C = u32>
[[gnu::flatten]] void run_block(void* result, const void* a, const void* b, const void* c) {
#pragma GCC ivdep
  for (u32 lane = 0; lane < block_size; lane++) {
    auto value = [=](auto... more) { return Function()(static_cast<const Stored<A>*>(a)[lane], more[lane]...); };
    auto* second = static_cast<const Stored<B>*>(b);
    auto* third = static_cast<const Stored<C>*>(c);
    Result computed;
    if constexpr (std::is_invocable_v<Function, A, B, C>)
      computed = value(second, third);
    else if constexpr (std::is_invocable_v<Function, A, B>)
      computed = value(second);
    else
      computed = value();
    if constexpr (std::is_same_v<Result, bool>)
      static_cast<i32*>(result)[lane] = computed ? -1 : 0;
    else
      static_cast<Result*>(result)[lane] = computed;
  }
}

template <class Function, class Result, class... Sources>
constexpr Operation describe(Result (Function::*)(Sources...) const) {
  return {run_block<Function, Result, Sources...>, sizeof...(Sources), format_of<Result>, {format_of<Sources>...}};
}

void define(const char* names, Operation operation, std::initializer_list<Format> formats);

}  // namespace detail

// Defines operations by what they do in one lane. The formats follow from the function's types, narrowed to 16 bits
// for a name that ends in f16, b16, u16 or i16. Otherwise `formats` gives them, the result's first.
//
// "NAME:flag" is the lane mask that NAME also writes, and "NAME:clamp" is an integer operation that saturates.
template <class Function>
void define(const char* names, Function, std::initializer_list<Format> formats = {}) {
  detail::define(names, detail::describe(&Function::operator()), formats);
}

void define_float_operations();
void define_integer_operations();
void define_conversions();
void define_dot_products();

}  // namespace emulator
