#ifndef PHYSD_SERVER_FRAMES_TICK_CHANGES_H_
#define PHYSD_SERVER_FRAMES_TICK_CHANGES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "physd/v1/stream.pb.h"
#include "server/frames/changed_bodies.h"
#include "server/frames/item_encoder.h"
#include "server/frames/region_tracker.h"
#include "server/sim/changes.h"
#include "server/sim/model.h"

namespace physd::server {

// A world's changes while they are being published, with the work that all its
// interest filters share. None of that is done until one asks. `changes` must
// reach up to the model's present state, and neither may change while it lives.
class TickChanges {
 public:
  struct ChangedCollider {
    ColliderId id;
    // Zero if the collider has gone.
    BodyId body;
  };

  struct ChangedJoint {
    static ChangedJoint Of(const World& world, JointId id);

    JointId id;
    bool exists = false;
    BodyId body_a{};
    BodyId body_b{};
  };

  struct Tables {
    ChangedBodies bodies;
    std::vector<ChangedCollider> colliders;
    std::vector<ChangedJoint> joints;
    // For each event, the row of a body that must be in a region, or have just
    // left it, for the event to be sent there; or kNoRow.
    std::vector<uint32_t> event_rows;
    RegionTracker::Scratch scratch;
  };

  TickChanges(const Model& model, const Changes& changes)
      : model_(model), changes_(changes) {}

  const Changes& changes() const { return changes_; }
  // Does now what a subscriber with these options would ask for.
  void PrepareFor(const v1::WatchWorldsRequest& options);
  Tables& tables();
  ItemEncoder& items() {
    return items_ ? *items_ : items_.emplace(model_, /*shared=*/true);
  }

 private:
  const Model& model_;
  const Changes& changes_;
  std::optional<Tables> tables_;
  std::optional<ItemEncoder> items_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_TICK_CHANGES_H_
