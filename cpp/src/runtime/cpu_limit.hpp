#pragma once

#include <string>

namespace ariel_fast {

/// The CPU quota of the cgroup mounted at `root` (v2 or v1), rounded up; INT_MAX without one.
int cgroup_cpu_limit(const std::string& root);

/// The CPUs that the affinity mask and the cgroup's quota leave to this process.
int process_cpu_limit();

}  // namespace ariel_fast
