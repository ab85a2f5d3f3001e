#include "report/report.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "driver/gpu.h"
#include "report/debugger.h"
#include "report/source_lines.h"

namespace emulator {
namespace {

// Finding a line starts a process, and an unrolled loop has the same mistake at hundreds of instructions.
constexpr int most_findings_of_a_kind_in_a_kernel = 16;

// Never destroyed, since kernels may run while the process exits.
struct History {
  std::mutex mutex;
  std::map<std::string, int> counts;  // by summary
  std::set<std::string> reported;     // summaries with their source lines
  std::vector<Suppression> suppressions;

  History() {
    if (std::string file = launcher_file(suppressions_file); !access(file.c_str(), R_OK))
      suppressions = read_suppressions(file);
  }
};

History& history() {
  static History& only = *new History;
  return only;
}

// The launcher fails the run if the file has a line, whichever process wrote it.
void tell_launcher(const std::string& summary) {
  int file = open(launcher_file(findings_file).c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return;
  dprintf(file, "%s\n", summary.c_str());
  close(file);
}

std::string row(const char* title, const std::string& text) { return format("\n  %-13s%s", title, text.c_str()); }

std::string kernel_name(const GroupPlace& group) {
  return demangle(kernel_symbol(group.launch->gpu.pages, group.launch->descriptor_address));
}

// The step's line of source, and then those that it is inlined into.
std::string source_rows(const Step& step) {
  std::string rows;
  for (const std::string& line : source_lines(step.instruction->address))
    rows += row(rows.empty() ? "source:" : "called from:", line);
  return rows;
}

std::string describe(const GroupPlace& group, const Step& step, const std::string& source) {
  const Launch& launch = *group.launch;
  i64 offset = step.instruction->address - (launch.descriptor_address + launch.descriptor.entry_offset);
  std::string place = offset < 0 ? "in a function that the kernel calls" : format("at byte %ld of the kernel", offset);
  u32 thread = step.wave * launch.lanes + step.lane;
  auto [width, height, depth] = group.size;
  return (step.label ? format("\n %s:", step.label) : "") + row("instruction:", step.instruction->text + ", " + place) +
         source +
         row("thread:", format("(%u, %u, %u) of workgroup (%u, %u, %u), in wave %u, on GPU %u (%s)", thread % width,
                               thread / width % height, thread / width / height, group.id[0], group.id[1], group.id[2],
                               step.wave, launch.gpu.index, launch.gpu.target.name.c_str()));
}

void print(const GroupPlace& group, const std::string& summary, std::string text, bool has_source) {
  if (!has_source) text += row("source:", "unknown; compile the kernel with -g to see its file and line");
  tell_launcher(summary);
  std::fprintf(stderr, "gpu-emulator: %s\n", text.c_str());
  std::fflush(stderr);
  break_at_launch(group.launch->queue_address);
}

}  // namespace

void report_finding(const GroupPlace& group, Finding kind, const std::string& message,
                    std::initializer_list<Step> steps) {
  History& past = history();
  std::lock_guard lock(past.mutex);
  std::string kernel = kernel_name(group), summary = finding_names[int(kind)] + (" " + kernel);
  if (std::ranges::any_of(past.suppressions, [&](const Suppression& each) { return each.matches(kind, kernel); }) ||
      past.counts[summary] >= most_findings_of_a_kind_in_a_kernel)
    return;
  past.counts[summary]++;

  std::string text = message + row("kernel:", kernel), all_sources;
  std::set<std::string> sources;  // a race is the same in either order
  for (const Step& step : steps) text += describe(group, step, *sources.insert(source_rows(step)).first);
  for (const std::string& source : sources) all_sources += source;
  if (past.reported.insert(summary + all_sources).second) print(group, summary, text, !all_sources.empty());
}

void stop_kernel(const GroupPlace& group, const std::string& message, const Step& step) {
  history().mutex.lock();  // never released: of several threads that fault, one reports
  std::fflush(stdout);
  std::string kernel = kernel_name(group), source = source_rows(step);
  print(group, "stopped " + kernel, message + row("kernel:", kernel) + describe(group, step, source), !source.empty());
  std::_Exit(status_kernel_stopped);
}

void stop_queue(const std::string& message) {
  tell_launcher("stopped (a queue)");
  stop(status_kernel_stopped, message);
}

}  // namespace emulator
