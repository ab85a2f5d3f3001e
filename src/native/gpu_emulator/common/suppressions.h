// The kinds of finding, and the lists of those that are not to be reported.
#pragma once

#include <string>
#include <vector>

namespace emulator {

enum class Finding { outside, unwritten, race, barrier, atomic };
constexpr const char* finding_names[] = {"outside", "unwritten", "race", "barrier", "atomic"};

struct Suppression {
  Finding kind;
  std::string kernel;  // a pattern, as in the shell

  bool matches(Finding finding, const std::string& kernel_name) const;
};

// A line of the file is a kind and a pattern, or a comment after `#`. Throws a Fault that names a wrong line.
std::vector<Suppression> read_suppressions(const std::string& path);

}  // namespace emulator
