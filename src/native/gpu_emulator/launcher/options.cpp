#include "launcher/options.h"

#include <charconv>

#include "common/fault.h"

namespace emulator {
namespace {

constexpr char usage[] = "usage: gpu-emulator [OPTION...] GFX [GFX...] -- COMMAND...";
constexpr char help[] = R"(
Runs COMMAND with one emulated GPU for each GFX, such as gfx1100 or gfx90a:xnack-, in place of this host's GPUs.

  --check           also report races in LDS, barriers that some threads miss, reads outside an allocation or of
                    memory that was never written, and atomics that do nothing over PCIe
  --suppress FILE   do not report the findings that FILE lists, each as a kind and a kernel's name
  --seed N          shuffle the order of waves and workgroups, so that relying on it gives a wrong result
  --stats FILE      write a line of JSON for each dispatch
  --driver old|new  check a new queue as Linux does before 6.18.4, or from then on (the default)

The exit status is 123 if the emulator stopped a kernel or reported a finding in any process, and otherwise the
command's. It is 125 when the call is wrong or this host cannot run the emulator, 126 when COMMAND cannot be started,
and 127 when it is not found.
)";
constexpr size_t most_gpus = 16;

Fault wrong_call(const std::string& what) { return {what + "\n" + usage}; }

void set_option(Options& options, const std::string& name, const std::string& value) {
  if (name == "--seed") {
    u64 seed;
    auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), seed);
    if (error != std::errc() || *end) throw wrong_call("--seed takes a whole number from 0 up, not '" + value + "'");
    options.seed = value;
  } else if (name == "--stats") {
    if (value.empty()) throw wrong_call("--stats takes a file name");
    options.statistics_file = value;
  } else if (name == "--suppress") {
    if (value.empty()) throw wrong_call("--suppress takes a file name");
    options.suppression_files.push_back(value);
  } else if (name == "--check") {
    throw wrong_call("--check takes no value");
  } else if (name == "--driver") {
    if (value != "old" && value != "new") throw wrong_call("--driver takes old or new, not '" + value + "'");
    options.driver = value == "old" ? DriverAge::old_kernel : DriverAge::new_kernel;
  } else {
    throw wrong_call("no such option: " + name);
  }
}

void add_target(Options& options, const std::string& id) {
  options.targets.push_back(Target::parse(id));
  options.target_ids += options.target_ids.empty() ? id : " " + id;
  if (options.targets.back().xnack != options.targets.front().xnack)
    throw Fault{"xnack is a mode of the whole process: give xnack+ to every GPU or to none"};
  if (options.targets.size() > most_gpus) throw Fault{format("at most %zu GPUs can be emulated", most_gpus)};
}

}  // namespace

Options parse_options(char** arguments) {
  std::vector<std::string> words;
  for (; *arguments && std::string_view(*arguments) != "--"; arguments++) words.push_back(*arguments);
  for (const std::string& word : words) {
    if (word != "--help" && word != "-h") continue;
    std::printf("%s\n%s\nTargets: %s\n", usage, help, Target::all_names().c_str());
    std::exit(0);
  }
  if (!*arguments || !arguments[1]) throw wrong_call("a command must follow --");

  Options options{.command = arguments + 1};
  for (size_t i = 0; i < words.size(); i++) {
    const std::string& word = words[i];
    if (!word.starts_with('-'))
      add_target(options, word);
    else if (word == "--check")
      options.checks = true;
    else if (size_t equals = word.find('='); equals != word.npos)
      set_option(options, word.substr(0, equals), word.substr(equals + 1));
    else
      set_option(options, word, ++i < words.size() ? words[i] : "");
  }
  if (options.targets.empty()) throw wrong_call("name a GPU to emulate, such as gfx1100");
  return options;
}

}  // namespace emulator
