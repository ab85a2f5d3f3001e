#include "common/suppressions.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "common/fault.h"

namespace emulator {

bool Suppression::matches(Finding finding, const std::string& kernel_name) const {
  return finding == kind && (kernel == kernel_name || !fnmatch(kernel.c_str(), kernel_name.c_str(), 0));
}

std::vector<Suppression> read_suppressions(const std::string& path) {
  constexpr char blanks[] = " \t\r";
  std::vector<Suppression> suppressions;
  std::ifstream file(path);
  std::string line;
  for (int number = 1; std::getline(file, line); number++) {
    line.erase(line.find_last_not_of(blanks) + 1).erase(0, line.find_first_not_of(blanks));
    if (line.empty() || line[0] == '#') continue;
    size_t gap = line.find_first_of(blanks);
    auto kind = std::ranges::find(finding_names, line.substr(0, gap));
    if (kind == std::end(finding_names) || gap == line.npos)
      throw Fault{format("%s:%d: expected outside, unwritten, race, barrier or atomic, and then a kernel's name",
                         path.c_str(), number)};
    suppressions.push_back({Finding(kind - finding_names), line.substr(line.find_first_not_of(blanks, gap))});
  }
  if (!file.eof()) throw Fault{format("cannot read %s: %s", path.c_str(), std::strerror(errno))};
  return suppressions;
}

}  // namespace emulator
