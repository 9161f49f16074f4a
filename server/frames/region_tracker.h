#ifndef PHYSD_SERVER_FRAMES_REGION_TRACKER_H_
#define PHYSD_SERVER_FRAMES_REGION_TRACKER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "physd/v1/stream.pb.h"
#include "server/frames/changed_bodies.h"
#include "server/sim/id_set.h"

namespace physd::server {

// The bodies in one Region, from tick to tick. An update costs about as much as
// the region holds. It takes the bodies that are awake from the tick's shared
// index. Of the others it keeps the bounds, out to a skin around the region,
// and searches the world again only once the region has moved through that
// skin, as with a Verlet list.
class RegionTracker {
 public:
  struct Member {
    BodyId id;
    // Among the changed bodies of the last update, or kNoRow.
    uint32_t row;
    // Whether this collider of it is in the region itself, and not only in the
    // margin.
    bool inside;
  };

  // Trackers share it, so that it stays in the processor's cache.
  struct Scratch {
    std::vector<Member> found;
    std::vector<Member> merged;
  };

  RegionTracker(const World& world, const v1::Region& region);

  // It must be shown all of the world's changes, as they happen.
  void Update(ChangedBodies& changed, Scratch& scratch);

  // In order of id.
  std::span<const Member> members() const { return members_; }
  bool Contains(BodyId id) const;
  // With no margin.
  bool Contains(const Vector3& point) const;
  // In the last update.
  const IdSet<BodyId>& came() const { return came_; }
  const IdSet<BodyId>& went() const { return went_; }

 private:
  struct Resting {
    BodyId body() const { return bounds.body; }

    ColliderBounds bounds;
    uint32_t row = ChangedBodies::kNoRow;
  };

  void MoveCenter();
  bool IsPastSkin() const;
  Vector3 HalfExtents(double extra) const;
  void SearchWorld(const ChangedBodies& changed);
  void UpdateResting(ChangedBodies& changed);
  // One for each collider within reach, in order of body.
  std::span<const Member> FindCandidates(const ChangedBodies::Layout& layout,
                                         Scratch& scratch) const;
  // Members that are not candidates go, unless `unchanged_stay` and they have
  // not changed.
  void UpdateMembers(std::span<const Member> candidates, Scratch& scratch,
                     const ChangedBodies& changed, bool unchanged_stay);

  const World& world_;
  const BodyId followed_;
  const Vector3 offset_;
  const Vector3 half_extents_;
  const double radius_;
  // The radius and the margin.
  const double reach_;
  const double skin_;

  std::optional<Vector3> center_;
  // Where the center was when the world was last searched.
  std::optional<Vector3> anchor_;
  // In order of body: the colliders within the skin that may miss the next
  // step.
  std::vector<Resting> resting_;
  std::vector<Member> members_;
  IdSet<BodyId> came_;
  IdSet<BodyId> went_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_REGION_TRACKER_H_
