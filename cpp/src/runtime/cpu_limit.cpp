#include "runtime/cpu_limit.hpp"

#include <algorithm>
#include <climits>
#include <fstream>

#ifdef __linux__
#include <sched.h>
#endif

namespace ariel_fast {

int cgroup_cpu_limit(const std::string& root) {
  long long quota = 0, period = 0;  // "max" and -1 both mean no quota
  if (std::ifstream unified(root + "/cpu.max"); unified) {
    unified >> quota >> period;
  } else {
    std::ifstream(root + "/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream(root + "/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>((quota + period - 1) / period) : INT_MAX;
}

int process_cpu_limit() {
  static const int quota = cgroup_cpu_limit("/sys/fs/cgroup");
#ifdef __linux__
  if (cpu_set_t mask; sched_getaffinity(0, sizeof mask, &mask) == 0) {
    return std::min(quota, CPU_COUNT(&mask));
  }
#endif
  return quota;
}

}  // namespace ariel_fast
