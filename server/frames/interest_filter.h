#ifndef PHYSD_SERVER_FRAMES_INTEREST_FILTER_H_
#define PHYSD_SERVER_FRAMES_INTEREST_FILTER_H_

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "physd/v1/stream.pb.h"
#include "server/sim/changes.h"
#include "server/sim/model.h"

namespace physd::server {

using BodySet = absl::flat_hash_set<BodyId>;

absl::Status CheckInterest(const v1::Interest& interest);

// The part of a world that an Interest takes in, and the pairs that have
// started for it. It must be shown all of the world's changes, as they happen.
class InterestFilter {
 public:
  using PairKey = std::pair<ColliderId, ColliderId>;

  InterestFilter(const Model& model, const v1::Interest& interest);

  // Returns the changes of its part. `stepped` are the bodies that a step
  // moved.
  Changes Follow(const Changes& changes, const BodySet& stepped);

  bool Sees(BodyId id) const { return bodies_.contains(id); }
  bool Sees(ColliderId id) const { return colliders_.contains(id); }
  bool Sees(JointId id) const { return joints_.contains(id); }
  // In order of id.
  std::vector<BodyId> BodyIds() const;
  std::vector<JointId> JointIds() const;
  // As they started.
  const std::map<PairKey, Touch>& touches() const { return touches_; }

 private:
  bool IsSelected(BodyId id) const {
    return !selects_ || selected_.contains(id);
  }
  bool IsNear(BodyId id) const {
    return !interest_.has_region() || near_.contains(id);
  }
  // When it touched something at `point`, since the last changes.
  bool WasNear(BodyId id, const Vector3& point) const;

  void Select(BodyId id);
  void FindNear();
  bool Covers(const ColliderPair& pair) const;
  bool Passes(const Touch& touch) const;
  bool Passes(const Event& event);
  std::vector<BodyId> FindCrossers(const Changes& changes) const;
  void FollowContents(const Changes& changes,
                      const std::vector<BodyId>& crossers, Changes& seen);
  void FollowPairs(const std::vector<BodyId>& crossers, Changes& seen);
  void FollowMotion(const Changes& changes, const BodySet& stepped,
                    Changes& seen) const;

  const Model& model_;
  const v1::Interest interest_;
  const bool selects_;
  BodySet listed_;
  // Those that pass the layers and the ids, and those in the region.
  BodySet selected_;
  BodySet near_;
  BodySet was_near_;
  std::optional<Vector3> center_;

  BodySet bodies_;
  absl::flat_hash_set<ColliderId> colliders_;
  absl::flat_hash_set<JointId> joints_;
  std::map<PairKey, Touch> touches_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_INTEREST_FILTER_H_
