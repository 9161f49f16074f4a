#ifndef PHYSD_SERVER_FRAMES_VIEW_DIFFERENCE_H_
#define PHYSD_SERVER_FRAMES_VIEW_DIFFERENCE_H_

#include "server/frames/interest_filter.h"
#include "server/sim/changes.h"
#include "server/sim/model.h"

namespace physd::server {

// What a subscriber has of a world.
struct View {
  // Null is the whole world.
  const InterestFilter* filter = nullptr;
  bool has_collisions = true;
  // Whether these are kept up to date.
  bool has_poses = true;
  bool has_states = true;
};

// The changes that take a subscriber from one view of the present to another.
Changes ViewDifference(const Model& model, const View& from, const View& to);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_VIEW_DIFFERENCE_H_
