// gpu-emulator: describes the GPUs in a temporary folder, and runs a command with the emulator preloaded.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <set>

#include "common/fault.h"
#include "common/suppressions.h"
#include "launcher/topology.h"

namespace emulator {
namespace {

namespace fs = std::filesystem;

void check_host() {
  void* library = dlopen(device_library_file, RTLD_LAZY);
  if (!library) throw Fault{std::string("this host cannot run the emulator: ") + dlerror()};
  auto* device = static_cast<DeviceLibrary*>(dlsym(library, device_library_symbol));
  device->check_host();
  // The preloaded library cannot search for it under AddressSanitizer, whose dlopen forgets the caller's run path.
  if (Dl_info found; dladdr(device, &found)) setenv(device_variable, found.dli_fname, true);
}

fs::path sdk_folder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

// LD_PRELOAD has no way to quote these.
bool can_preload_from(const fs::path& path) { return path.string().find_first_of(" :$") == std::string::npos; }

struct TemporaryFolder {
  fs::path path;

  TemporaryFolder() {
    for (const char* parent : {static_cast<const char*>(std::getenv("TMPDIR")), "/tmp", "/dev/shm"}) {
      if (!parent || *parent != '/' || !can_preload_from(parent)) continue;
      std::string name = std::string(parent) + "/gpu-emulator.XXXXXX";
      if (!mkdtemp(name.data())) continue;
      path = name;
      return;
    }
    throw Fault{"this host cannot run the emulator: none of $TMPDIR, /tmp and /dev/shm can be written"};
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
};

void preload(const fs::path& root) {
  fs::path library = sdk_folder() / "lib/gpu_emulator";
  if (!can_preload_from(library)) {
    fs::create_directory_symlink(library, root / "lib");
    library = root / "lib";
  }
  library /= "libgpu_emulator.so";
  if (!fs::exists(library)) throw Fault{"this host cannot run the emulator: " + library.string() + " is missing"};
  const char* others = std::getenv("LD_PRELOAD");
  setenv("LD_PRELOAD", (others && *others ? others + (":" + library.string()) : library.string()).c_str(), true);
  // AddressSanitizer's shared library would refuse to come second.
  const char* sanitizer_options = std::getenv("ASAN_OPTIONS");
  setenv("ASAN_OPTIONS", format("verify_asan_link_order=0:%s", sanitizer_options ?: "").c_str(), true);
}

void gather_suppressions(std::vector<std::string> files, const fs::path& root) {
  files.push_back(sdk_folder() / "lib/gpu_emulator/suppressions.txt");
  if (std::string outer = launcher_file(suppressions_file); fs::exists(outer)) files.push_back(outer);
  std::ofstream all(root / suppressions_file);
  for (const std::string& file : files)
    for (const auto& [kind, kernel] : read_suppressions(file)) all << finding_names[int(kind)] << ' ' << kernel << '\n';
}

// A process may have hidden its reports or its exit status, so they are listed again. Returns whether there were any.
bool list_findings(const fs::path& root, const std::string& outer_findings) {
  std::set<std::string> lines;
  std::ifstream file(root / findings_file);
  for (std::string line; std::getline(file, line);) lines.insert(line);
  if (!lines.empty()) std::fputs("gpu-emulator: the run failed, because of these kernels:\n", stderr);
  for (const std::string& line : lines) std::fprintf(stderr, "  %s\n", line.c_str());
  if (!lines.empty() && !outer_findings.empty()) {
    std::ofstream outer(outer_findings, std::ios::app);
    for (const std::string& line : lines) outer << line + '\n' << std::flush;
  }
  return !lines.empty();
}

// Every process of the command appends to the file, wherever its working directory is.
std::string start_statistics(const std::string& file) {
  if (file.empty()) return file;
  std::string first_word;
  if (fs::is_regular_file(file) && std::ifstream(file) >> first_word && first_word != R"({"kernel":)")
    throw Fault{file + " exists, and is not an earlier output of --stats"};
  int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  if (descriptor < 0) throw Fault{format("cannot write %s: %s", file.c_str(), std::strerror(errno))};
  close(descriptor);
  return fs::absolute(file);
}

// Inside another gpu-emulator, the outer one's options hold too.
void set_environment(const Options& options, const fs::path& root) {
  preload(root);
  gather_suppressions(options.suppression_files, root);
  fs::create_symlink(sdk_folder() / "lib/llvm/bin/llvm-symbolizer", root / symbolizer_file);
  bool is_nested = is_set(root_variable);
  auto set_option = [=](const char* variable, const std::string& value) {
    setenv(variable, value.c_str(), !is_nested || !value.empty());
  };
  set_option(check_variable, options.checks ? "1" : "");
  set_option(seed_variable, options.seed);
  set_option(statistics_variable, start_statistics(options.statistics_file));
  setenv(root_variable, root.c_str(), true);
  setenv(targets_variable, options.target_ids.c_str(), true);
  // Each allocation gets pages of its own with a megabyte of unmapped addresses around them, so that overruns fault.
  setenv("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1", false);
  setenv("HSA_SVM_GUARD_PAGES", "256", false);
}

// Runs the command, passes signals on to it, and returns its wait status.
int run(char** command) {
  sigset_t watched, before;
  sigemptyset(&watched);
  for (int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&watched, number);
  sigprocmask(SIG_BLOCK, &watched, &before);
  std::signal(SIGCHLD, SIG_DFL);

  pid_t child = fork();
  if (child < 0) throw Fault{format("cannot start a process: %s", std::strerror(errno))};
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    execvp(command[0], command);
    int error = errno;
    stop(error == ENOENT ? 127 : 126, format("cannot run %s: %s", command[0], std::strerror(error)));
  }
  int status;
  while (waitpid(child, &status, WNOHANG) != child) {
    siginfo_t signal;
    // What the terminal sends reaches the command directly.
    if (sigwaitinfo(&watched, &signal) > 0 && signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL)
      kill(child, signal.si_signo);
  }
  return status;
}

int launch(const Options& options) {
  check_host();
  TemporaryFolder root;
  write_topology(root.path, options);
  std::string outer_findings = launcher_file(findings_file);
  set_environment(options, root.path);
  int status = run(options.command);
  bool was_interrupted = WIFSIGNALED(status) && (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM);
  return list_findings(root.path, outer_findings) && !was_interrupted ? W_EXITCODE(status_kernel_stopped, 0) : status;
}

// Ends as the command did, which a shell needs to see to stop a script at Ctrl-C.
int imitate(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  int number = WTERMSIG(status);
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(number);
  return 128 + number;
}

}  // namespace
}  // namespace emulator

int main(int, char** arguments) {
  using namespace emulator;
  try {
    return imitate(launch(parse_options(arguments + 1)));
  } catch (const Fault& fault) {
    stop(status_cannot_run, fault.message);
  } catch (const std::filesystem::filesystem_error& error) {
    stop(status_cannot_run, std::string("this host cannot run the emulator: ") + error.what());
  }
}
