// A snapshot of format 1 lists its touching pairs only in its caches, which are
// of engine revision 1. This reads them from there, whatever the engine's own
// revision and layout are now.
#ifndef PHYSD_SERVER_FORMATS_FORMAT_1_TOUCHES_H_
#define PHYSD_SERVER_FORMATS_FORMAT_1_TOUCHES_H_

#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "physd/ids.h"
#include "physd/world.h"

namespace physd::server {

// Returns the pairs in increasing order, each with its lower id first, for
// World::RestoreTouches to check. `world` is the one that was rebuilt from the
// snapshot's scene: the size of a joint's record follows from its definition.
// Any bytes are safe, and those that do not fit give INVALID_ARGUMENT.
absl::StatusOr<std::vector<std::pair<ColliderId, ColliderId>>>
TouchesInFormat1Caches(std::string_view caches, const World& world);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FORMATS_FORMAT_1_TOUCHES_H_
