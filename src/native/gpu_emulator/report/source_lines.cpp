#include "report/source_lines.h"

#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

#include "common/fault.h"
#include "common/libraries.h"

namespace emulator {
namespace {

// The runtime keeps it for debuggers.
const r_debug* loaded_code;

struct File {
  int descriptor;

  explicit File(int opened) : descriptor(opened) {}
  File(const File&) = delete;
  ~File() { close(descriptor); }
};

const link_map* code_object_at(u64 address) {
  const link_map* found = nullptr;
  for (const link_map* each = loaded_code ? loaded_code->r_map : nullptr; each; each = each->l_next)
    if (each->l_addr <= address && (!found || each->l_addr > found->l_addr)) found = each;
  return found;
}

std::string percent_decoded(const std::string& text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); i++)
    plain += text[i] == '%' ? char(std::strtoul(text.substr((i += 2) - 1, 2).c_str(), nullptr, 16)) : text[i];
  return plain;
}

// Reads file://PATH#offset=N&size=N or memory://PID#offset=N&size=N. Empty if the code object is no longer there.
std::string read_code_object(const std::string& uri) {
  size_t start = uri.find("://") + 3, end = uri.find('#');
  std::string path = uri.starts_with("file:") ? percent_decoded(uri.substr(start, end - start)) : "/proc/self/mem";
  File file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  long offset = 0, size = 0;
  if (end == uri.npos)
    size = lseek(file.descriptor, 0, SEEK_END);
  else
    std::sscanf(&uri[end], "#offset=%li&size=%li", &offset, &size);
  std::string image(std::max(size, 0l), 0);
  return pread(file.descriptor, image.data(), image.size(), offset) == size ? image : "";
}

// What llvm-symbolizer prints: for each function a line with its name, and one with FILE:LINE.
std::string symbolize(const std::string& image, u64 offset) {
  File input(memfd_create("code object", MFD_CLOEXEC)), output(memfd_create("source lines", MFD_CLOEXEC));
  if (write(input.descriptor, image.data(), image.size()) != ssize_t(image.size())) return "";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::string program = launcher_file(symbolizer_file), address = format("%#lx", offset);
  const char* words[] = {"llvm-symbolizer", "--obj=/proc/self/fd/0", "--output-style=GNU", address.c_str(), nullptr};
  char* no_variables[] = {nullptr};
  if (pid_t child; !posix_spawn(&child, program.c_str(), &actions, nullptr, const_cast<char**>(words), no_variables))
    waitpid(child, nullptr, 0);
  posix_spawn_file_actions_destroy(&actions);
  std::string text(1 << 20, 0);
  text.resize(std::max(pread(output.descriptor, text.data(), text.size(), 0), 0l));
  return text;
}

}  // namespace

void find_loaded_code() { loaded_code = static_cast<r_debug*>(find_symbol(hsa_library, "_amdgpu_r_debug")); }

std::vector<std::string> source_lines(u64 address) {
  const link_map* code = code_object_at(address);
  std::string image = code ? read_code_object(code->l_name) : "";
  if (image.find(".debug_line") == image.npos) return {};
  std::vector<std::string> lines;
  std::istringstream answer(symbolize(image, address - code->l_addr));
  for (std::string function, place; std::getline(answer, function) && std::getline(answer, place);)
    if (!place.starts_with("??")) lines.push_back(place.substr(0, place.find(" (discriminator")) + " in " + function);
  // The inside of atomicAdd or __syncthreads is of no interest.
  while (lines.size() > 1 && lines[0].find("/hip/amd_detail/") != lines[0].npos) lines.erase(lines.begin());
  return lines;
}

}  // namespace emulator
