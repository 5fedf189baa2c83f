// The one place where the core starts threads.
#pragma once

#include <functional>

#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast {

/// How a call may use the machine.
struct Execution {
  /// 0 takes the default of `resolve_threads`.
  int threads = 0;
  /// Called on the calling thread between work items, about every 100 ms. Throw from it to cancel.
  std::function<void()> poll = {};
};

/// The team size for a request. For 0 it is OpenMP's limit, capped by the affinity mask and the
/// container's CPU quota unless OMP_NUM_THREADS is set. It is 1 in a forked child and in a team.
int resolve_threads(int requested = 0);

/// Runs `body(i)` for each i below `count`, in no fixed order. The first exception skips the items
/// not yet begun and is rethrown here. Give each output one item, so that the results do not
/// depend on the team size.
void parallel_for(Index count, const Execution& execution, const std::function<void(Index)>& body);

}  // namespace ariel_fast
