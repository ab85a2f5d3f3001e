// The launcher's command line.
#pragma once

#include <string>
#include <vector>

#include "common/target.h"

namespace emulator {

struct Options {
  std::vector<Target> targets;
  std::string target_ids;  // as typed, joined by spaces
  std::string seed;        // empty for none
  std::string statistics_file;
  bool checks = false;
  std::vector<std::string> suppression_files;
  DriverAge driver = DriverAge::new_kernel;
  char** command = nullptr;
};

// Throws a Fault for a wrong call, and exits after --help.
Options parse_options(char** arguments);

}  // namespace emulator
