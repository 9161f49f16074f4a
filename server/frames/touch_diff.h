#ifndef PHYSD_SERVER_FRAMES_TOUCH_DIFF_H_
#define PHYSD_SERVER_FRAMES_TOUCH_DIFF_H_

#include <vector>

#include "physd/world.h"
#include "server/sim/changes.h"

namespace physd::server {

// Appends the ends and starts that lead from the pairs `before` to those that
// touch in `world`. If there were events already, those that now undo each
// other are taken out, or going back and forth between saves would pile them
// up.
void AddTouchChanges(const std::vector<ColliderPair>& before,
                     const World& world, std::vector<TimedEvent>& events);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_TOUCH_DIFF_H_
