#include "server/frames/region_tracker.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "server/codec/vectors.h"

namespace physd::server {
namespace {

// As a share of the region's size. A thicker one needs fewer searches, but
// holds more.
constexpr double kSkinShare = 0.25;

Vector3 Offset(const Vector3& point, const Vector3& by, double factor = 1) {
  return {point.x + factor * by.x, point.y + factor * by.y,
          point.z + factor * by.z};
}

template <typename Item>
Item* RoomFor(size_t count, std::vector<Item>& items) {
  if (items.size() < count) items.resize(count);
  return items.data();
}

// A box along the axes, for measuring from.
class Gauge {
 public:
  Gauge(const Vector3& center, const Vector3& half_extents)
      : low_(Offset(center, half_extents, -1)),
        high_(Offset(center, half_extents)) {}

  const Vector3& low() const { return low_; }
  const Vector3& high() const { return high_; }

  // Each gap is doubled by g + |g|, which leaves zero for an overlap with no
  // branch.
  double SquaredGapTo(const ColliderBounds& box) const {
    const auto twice = [](double gap) { return gap + std::abs(gap); };
    const double x = twice(std::max(box.low.x - high_.x, low_.x - box.high.x));
    const double y = twice(std::max(box.low.y - high_.y, low_.y - box.high.y));
    const double z = twice(std::max(box.low.z - high_.z, low_.z - box.high.z));
    return 0.25 * (x * x + y * y + z * z);
  }

 private:
  Vector3 low_;
  Vector3 high_;
};

}  // namespace

RegionTracker::RegionTracker(const World& world, const v1::Region& region)
    : world_(world),
      followed_(BodyId{region.follow()}),
      offset_(Read(region.center())),
      half_extents_(Read(region.half_extents())),
      radius_(region.radius()),
      reach_(radius_ + region.margin()),
      skin_(followed_ == BodyId{}
                ? 0
                : kSkinShare *
                      (reach_ + std::max({half_extents_.x, half_extents_.y,
                                          half_extents_.z}))) {}

bool RegionTracker::Contains(BodyId id) const {
  return std::ranges::binary_search(members_, id, {}, &Member::id);
}

bool RegionTracker::Contains(const Vector3& point) const {
  return center_ &&
         Gauge(*center_, half_extents_).SquaredGapTo({{}, point, point}) <=
             radius_ * radius_;
}

// With no step, the awake bodies are not among the changes. They are then in
// the region as before, unless that has moved.
void RegionTracker::Update(ChangedBodies& changed, Scratch& scratch) {
  came_.clear();
  went_.clear();
  const std::optional<Vector3> before = center_;
  MoveCenter();
  if (!center_) return;
  const bool searches =
      IsPastSkin() || (!changed.stepped() && center_ != before);
  if (searches) SearchWorld(changed);
  UpdateResting(changed);
  UpdateMembers(FindCandidates(changed.layout(), scratch), scratch, changed,
                !changed.stepped() && !searches);
}

void RegionTracker::MoveCenter() {
  if (followed_ == BodyId{}) {
    center_ = offset_;
  } else if (world_.Contains(followed_)) {
    center_ = Offset(world_.GetState(followed_)->pose.position, offset_);
  }
}

bool RegionTracker::IsPastSkin() const {
  return !anchor_ || Gauge(*anchor_, {skin_, skin_, skin_})
                             .SquaredGapTo({{}, *center_, *center_}) > 0;
}

Vector3 RegionTracker::HalfExtents(double extra) const {
  return Offset(half_extents_, {extra, extra, extra});
}

// What has changed is left to UpdateResting.
void RegionTracker::SearchWorld(const ChangedBodies& changed) {
  anchor_ = center_;
  std::vector<ColliderBounds> found;
  world_.AppendBoundsNear(*anchor_, HalfExtents(reach_ + skin_), found);
  resting_.clear();
  for (const ColliderBounds& bounds : found) {
    if (changed.Find(bounds.body) == ChangedBodies::kNoRow)
      resting_.push_back({bounds});
  }
  std::ranges::sort(resting_, {}, &Resting::body);
}

void RegionTracker::UpdateResting(ChangedBodies& changed) {
  std::erase_if(resting_, [&](const Resting& resting) {
    return changed.Find(resting.body()) != ChangedBodies::kNoRow;
  });
  for (Resting& resting : resting_) resting.row = ChangedBodies::kNoRow;
  std::vector<Resting> added;
  const Gauge skin(*anchor_, HalfExtents(reach_ + skin_));
  const auto& [bounds, rows] = changed.layout().settled;
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (skin.SquaredGapTo(bounds[i]) == 0)
      added.push_back({bounds[i], rows[i]});
  }
  if (added.empty()) return;
  std::vector<Resting> merged(resting_.size() + added.size());
  std::ranges::merge(resting_, added, merged.begin(), {}, &Resting::body,
                     &Resting::body);
  resting_ = std::move(merged);
}

// Whether one is within reach cannot be foreseen, so each is written, and then
// kept or not.
std::span<const RegionTracker::Member> RegionTracker::FindCandidates(
    const ChangedBodies::Layout& layout, Scratch& scratch) const {
  const Gauge region(*center_, half_extents_);
  const Gauge around(*center_, HalfExtents(reach_));
  Member* const first =
      RoomFor(resting_.size() + layout.awake.rows.size(), scratch.found);
  Member* next = first;
  const auto measure = [&, radius = radius_ * radius_, reach = reach_ * reach_](
                           const ColliderBounds& bounds, uint32_t row) {
    const double gap = region.SquaredGapTo(bounds);
    *next = {bounds.body, row, gap <= radius};
    next += gap <= reach;
  };
  for (const Resting& resting : resting_) measure(resting.bounds, resting.row);
  Member* const awake = next;
  layout.awake_index.ForEachNear(around.low(), around.high(), [&](size_t i) {
    measure(layout.awake.bounds[i], layout.awake.rows[i]);
  });
  Member* const merged = RoomFor(next - first, scratch.merged);
  return {merged, std::ranges::merge(first, awake, awake, next, merged, {},
                                     &Member::id, &Member::id)
                      .out};
}

// The old members and the candidates are both in order of id, and mostly equal.
void RegionTracker::UpdateMembers(std::span<const Member> candidates,
                                  Scratch& scratch,
                                  const ChangedBodies& changed,
                                  bool unchanged_stay) {
  Member* const first =
      RoomFor(members_.size() + candidates.size(), scratch.found);
  Member* next = first;
  auto old = members_.cbegin();
  const auto old_end = members_.cend();
  const auto pass_old = [&] {
    if (unchanged_stay && changed.Find(old->id) == ChangedBodies::kNoRow) {
      *next++ = {old->id, ChangedBodies::kNoRow, old->inside};
    } else {
      went_.insert(old->id);
    }
  };
  for (const Member& candidate : candidates) {
    for (; old != old_end && old->id < candidate.id; ++old) pass_old();
    if (old != old_end && old->id == candidate.id) {
      ++old;
      *next++ = candidate;
    } else if (candidate.inside &&
               (next == first || next[-1].id != candidate.id)) {
      came_.insert(candidate.id);
      *next++ = candidate;
    }
  }
  for (; old != old_end; ++old) pass_old();
  members_.assign(first, next);
}

}  // namespace physd::server
