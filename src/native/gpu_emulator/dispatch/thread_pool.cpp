#include "dispatch/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <cfenv>
#include <csignal>

namespace emulator {
namespace {

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) ? std::thread::hardware_concurrency() : CPU_COUNT(&cores);
}

}  // namespace

std::thread start_thread(std::function<void()> body) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread thread([body = std::move(body)] {
    pthread_setname_np(pthread_self(), "gpu-emulator");
    std::fesetenv(FE_DFL_ENV);  // the program's own may flush denormals, as -ffast-math arranges
    body();
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

void ThreadPool::share(size_t most_helpers, const std::function<void()>& work) {
  static const size_t cores = usable_cores();
  Job job{work, std::min(most_helpers, cores - 1)};
  if (!job.wanted) return work();

  std::unique_lock lock(mutex_);
  for (; helpers_ < job.wanted; helpers_++) start_thread([this] { help(); }).detach();
  jobs_.push_back(&job);
  for (size_t i = 0; i < job.wanted; i++) job_added_.notify_one();
  lock.unlock();
  work();
  lock.lock();
  std::erase(jobs_, &job);
  helper_finished_.wait(lock, [&] { return !job.running; });
}

void ThreadPool::help() {
  std::unique_lock lock(mutex_);
  for (;;) {
    job_added_.wait(lock, [&] { return !jobs_.empty(); });
    Job& job = *jobs_.front();
    job.running++;
    if (!--job.wanted) jobs_.erase(jobs_.begin());
    lock.unlock();
    job.work();
    lock.lock();
    if (!--job.running) helper_finished_.notify_all();
  }
}

}  // namespace emulator
