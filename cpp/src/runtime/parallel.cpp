#include "ariel_fast/runtime/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <stdexcept>

#include "runtime/cpu_limit.hpp"

#ifdef _OPENMP
#include <omp.h>
#ifndef _WIN32
#include <pthread.h>
#endif
#endif

namespace ariel_fast {
namespace {

constexpr int kMostThreads = 1024;
constexpr std::chrono::milliseconds kPollInterval{100};

#ifdef _OPENMP
// libgomp's pool does not survive fork: a child that starts a team would wait for ever.
bool forked = false;
#ifndef _WIN32
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { forked = true; });
#endif
#endif

class WorkQueue {
 public:
  WorkQueue(Index count, const std::function<void(Index)>& body) : count_(count), body_(body) {}

  void drain(const std::function<void()>& poll) noexcept {
    using Clock = std::chrono::steady_clock;
    auto polled = Clock::now();
    try {
      for (Index item = next_++; item < count_ && !failed_; item = next_++) {
        body_(item);
        if (poll && Clock::now() - polled > kPollInterval) {
          poll();
          polled = Clock::now();
        }
      }
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  const Index count_;
  const std::function<void(Index)>& body_;
  std::atomic<Index> next_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;
};

}  // namespace

int resolve_threads(int requested) {
  if (requested < 0 || requested > kMostThreads) {
    throw std::invalid_argument("threads must be from 1 to 1024");
  }
#ifdef _OPENMP
  if (forked || omp_in_parallel()) return 1;
  if (requested > 0) return requested;
  // Read on each call, so that threadpoolctl's limits apply.
  const int limit = omp_get_max_threads();
  return std::getenv("OMP_NUM_THREADS") ? limit : std::min(limit, process_cpu_limit());
#else
  return 1;
#endif
}

void parallel_for(Index count, const Execution& execution, const std::function<void(Index)>& body) {
  WorkQueue queue(count, body);
  const Index team = count > 1 ? std::min<Index>(count, resolve_threads(execution.threads)) : 1;
  if (team == 1) {
    queue.drain(execution.poll);
  } else {
#ifdef _OPENMP
    const std::function<void()> no_poll;
#pragma omp parallel num_threads(static_cast<int>(team))
    queue.drain(omp_get_thread_num() == 0 ? execution.poll : no_poll);
#endif
  }
  queue.rethrow();
}

}  // namespace ariel_fast
