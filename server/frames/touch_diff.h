#ifndef PHYSD_SERVER_FRAMES_TOUCH_DIFF_H_
#define PHYSD_SERVER_FRAMES_TOUCH_DIFF_H_

#include <vector>

#include "physd/world.h"
#include "server/sim/changes.h"

namespace physd::server {

// Appends the ends and starts that lead from the pairs `before` to those that
// touch in `world`.
void AddTouchChanges(const std::vector<ColliderPair>& before,
                     const World& world, std::vector<TimedEvent>& events);

// Takes out each start and end of a pair that undo each other. What is left has
// the same outcome, and at most one event for each pair.
void CancelTouchChanges(std::vector<TimedEvent>& events);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_TOUCH_DIFF_H_
