#include "core/collision/reduction.h"

#include <algorithm>
#include <utility>

#include "core/base/assert.h"
#include "core/base/tolerances.h"
#include "core/geometry/point_picker.h"

namespace physd::internal {

float LeastGapInStep(const Patch& patch, const PairMotion& motion) {
  const Vec3 travel = motion.Travel();
  const Vec3 turn = motion.b.turn - motion.a.turn;
  float least = patch.LeastSeparation();
  for (const PatchPoint& point : patch.points)
    least = std::min(
        least, point.separation +
                   dot(travel + cross(turn, point.position), patch.normal));
  return least;
}

// The deeper of the two gives the normal.
void PatchReducer::Merge(Patch& from, Patch& into) {
  if (from.points.size() + into.points.size() > into.points.capacity()) {
    ReducePoints(into);
    ReducePoints(from);
  }
  float& least = least_gaps_[&into - patches_.data()];
  if (const float gap = from.LeastSeparation(); gap < least) {
    least = gap;
    into.normal = from.normal;
    into.rolling_radius_a = from.rolling_radius_a;
    into.rolling_radius_b = from.rolling_radius_b;
    into.shift_on_a = from.shift_on_a;
  }
  for (const PatchPoint& point : from.points) into.points.push_back(point);
  into.faces |= from.faces;
}

// A patch that the step will not reach goes first. Otherwise the two that are
// most alike make do with one, so that no direction is left open.
void PatchReducer::DropOnePatch() {
  const auto urgency = [&](const Patch& patch) {
    return LeastGapInStep(patch, query_.motion);
  };
  Patch* dropped = std::ranges::max_element(patches_, {}, urgency);
  if (urgency(*dropped) < kNearGap * query_.length_unit) {
    Patch* kept = patches_.begin();
    float cosine = -kHuge;
    for (Patch* i = patches_.begin(); i != patches_.end(); ++i) {
      for (Patch* j = patches_.begin(); j != i; ++j) {
        if (!(dot(i->normal, j->normal) > cosine)) continue;
        cosine = dot(i->normal, j->normal);
        kept = j;
        dropped = i;
      }
    }
    if (urgency(*dropped) < urgency(*kept)) std::swap(kept, dropped);
    if (cosine > kForcedMergeCosine) Merge(*dropped, *kept);
  }
  std::copy(dropped + 1, patches_.end(), dropped);
  patches_.pop_back();
  for (size_t i = 0; i < patches_.size(); ++i)
    least_gaps_[i] = patches_[i].LeastSeparation();
}

void PatchReducer::AddNext() {
  Patch& patch = Next();
  if (patch.points.empty()) return;
  for (Patch& other : patches_) {
    if (dot(other.normal, patch.normal) >= kMergeCosine)
      return Merge(patch, other);
  }
  least_gaps_[patches_.size()] = patch.LeastSeparation();
  patches_.resize(patches_.size() + 1);
  if (patches_.size() > kMostPatches) DropOnePatch();
}

void PatchReducer::ReducePoints(Patch& patch) const {
  if (patch.points.size() > 1)
    PickPoints(kPointSpacingShare * query_.Size(),
               kNearGap * query_.length_unit, patch);
}

void PatchReducer::Finish() {
  for (Patch& patch : patches_) {
    ReducePoints(patch);
    PHYSD_ASSERT(!patch.points.empty() && patch.points.size() <= 4);
  }
}

}  // namespace physd::internal
