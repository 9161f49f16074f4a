#ifndef PHYSD_SERVER_FRAMES_INTEREST_FILTER_H_
#define PHYSD_SERVER_FRAMES_INTEREST_FILTER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "physd/v1/stream.pb.h"
#include "server/frames/region_tracker.h"
#include "server/frames/tick_changes.h"

namespace physd::server {

absl::Status CheckInterest(const v1::Interest& interest);

// The part of a world that an Interest takes in, and the pairs that have
// started for it. It must be shown all of the world's changes, as they happen.
// Its sets change only where something comes or goes.
class InterestFilter {
 public:
  InterestFilter(const Model& model, const v1::Interest& interest);

  // Returns the changes of its part.
  Changes Follow(const std::shared_ptr<TickChanges>& tick);

  bool Sees(BodyId id) const { return bodies_.contains(id); }
  bool Sees(ColliderId id) const { return colliders_.contains(id); }
  bool Sees(JointId id) const { return joints_.contains(id); }
  // In order of id.
  std::vector<BodyId> BodyIds() const;
  std::vector<JointId> JointIds() const;
  // Those that have started for it, in order of their colliders.
  std::vector<Touch> Touches() const;

  // What it last followed, or null once that has been published.
  std::shared_ptr<TickChanges> tick() const { return tick_.lock(); }
  // While there is a tick: its moved bodies that are seen, in order of id.
  std::span<const BodyPose* const> poses() const { return poses_; }

 private:
  using PairKey = std::pair<ColliderId, ColliderId>;
  using Tables = TickChanges::Tables;

  bool IsSelected(BodyId id) const {
    return !selects_ || selected_.contains(id);
  }
  bool IsNear(BodyId id) const { return !region_ || region_->Contains(id); }
  // When it touched something at `point`, since the last changes.
  bool WasNear(BodyId id, const Vector3& point) const;
  bool Covers(const ColliderPair& pair) const;
  bool Passes(const Touch& touch) const;
  bool Passes(const Event& event);

  void Select(BodyId id, ChangedBodies& changed);
  void FollowEvents(const Changes& changes, const Tables& tables,
                    Changes& seen);
  // The bodies that may have come, gone or been edited.
  IdSet<BodyId> FindCrossers(const Changes& changes,
                             const ChangedBodies& changed) const;
  // Returns the bodies that exist and have come into or gone out of the region
  // or the whole interest.
  std::vector<BodyId> FollowBodies(const IdSet<BodyId>& crossers,
                                   Changes& seen);
  void FollowAttached(BodyId id, Changes& seen);
  void FollowJoint(const TickChanges::ChangedJoint& joint, Changes& seen);
  void FollowPairs(BodyId id, Changes& seen);
  template <typename Visit>
  void ForEachSeenRow(const ChangedBodies& changed, Visit visit) const;
  void FollowMotion(const ChangedBodies& changed, Changes& seen);

  const Model& model_;
  const v1::Interest interest_;
  const bool selects_;
  absl::flat_hash_set<BodyId> listed_;
  // Those that pass the layers and the ids.
  absl::flat_hash_set<BodyId> selected_;
  std::optional<RegionTracker> region_;

  absl::flat_hash_set<BodyId> bodies_;
  absl::flat_hash_set<ColliderId> colliders_;
  absl::flat_hash_set<JointId> joints_;
  absl::flat_hash_set<PairKey> touches_;

  std::weak_ptr<TickChanges> tick_;
  std::vector<const BodyPose*> poses_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_INTEREST_FILTER_H_
