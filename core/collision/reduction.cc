#include "core/collision/reduction.h"

#include <algorithm>
#include <utility>

#include "core/base/assert.h"
#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

// The slope of the plane that fits the points' gaps best, by least squares. A
// little damping gives points in a row no slope across it.
Vec3 FitSlope(const Patch& patch) {
  Vec3 mean(0);
  for (const PatchPoint& point : patch.points) mean += point.position;
  mean = mean / static_cast<float>(patch.points.size());
  const Vec3 tangent = Perpendicular(patch.normal);
  const Mat3 axes(tangent, cross(patch.normal, tangent), Vec3(0));
  Vec3 with_u(0);
  Vec3 with_v(0);
  for (const PatchPoint& point : patch.points) {
    const Vec3 sample =
        ((point.position - mean) * axes).With(2, point.separation);
    with_u += sample * sample.x();
    with_v += sample * sample.y();
  }
  const float damping = kFitDamping * (with_u.x() + with_v.y());
  const float uu = with_u.x() + damping;
  const float vv = with_v.y() + damping;
  const float uv = with_u.y();
  const float determinant = uu * vv - uv * uv;
  if (!(determinant > 0)) return Vec3(0);
  return axes *
         Vec3(vv * with_u.z() - uv * with_v.z(),
              uu * with_v.z() - uv * with_u.z(), 0) /
         determinant;
}

// A direction across the normal along which a box's corners do not tie.
Vec3 Askew(Vec3 normal) {
  const Vec3 tangent = Perpendicular(normal);
  return 0.8F * tangent + 0.6F * cross(normal, tangent);
}

// Orders two points as PointPicker would, or keeps the deeper if they are one.
void ReducePair(float spacing, Patch& patch) {
  PatchPoint& first = patch.points[0];
  PatchPoint& second = patch.points[1];
  const Vec3 span = Across(second.position - first.position, patch.normal);
  const bool apart = LengthSquared(span) > Square(spacing);
  if (apart ? dot(span, Askew(patch.normal)) > 0
            : second.separation < first.separation)
    std::swap(first, second);
  if (!apart) patch.points.pop_back();
}

// Picks up to four of a patch's points, so that they span much area.
//
// Between flat faces the gaps are linear, and the outline is all that matters.
// On rough ground only the peaks bear load. So a point counts half if it is
// `scale` shallower than the deepest, both as they lie and with the patch's
// tilt removed.
class PointPicker {
 public:
  using Points = BoundedVector<PatchPoint, 4>;

  PointPicker(const Patch& patch, float spacing, float scale)
      : patch_(patch), spacing_(spacing) {
    weights_.resize(patch.points.size());
    if (patch.points.size() <= 4) {
      std::fill_n(weights_.data(), 4, 1.0F);
      return;
    }
    const Vec3 slope = FitSlope(patch);
    const auto level = [&](const PatchPoint& point) {
      return point.separation - dot(point.position, slope);
    };
    const float deepest = patch.LeastSeparation();
    const float lowest = level(std::ranges::min(patch.points, {}, level));
    for (size_t i = 0; i < weights_.size(); ++i) {
      const PatchPoint& point = patch.points[i];
      weights_[i] = scale / (scale + std::min(point.separation - deepest,
                                              level(point) - lowest));
    }
  }

  // Of the points that count and whose gaps are at most `limit`, one on the
  // outline.
  const PatchPoint& Corner(float limit) const {
    const Vec3 askew = Askew(patch_.normal);
    return *std::ranges::max_element(
        patch_.points, {}, [&](const PatchPoint& point) {
          const bool counts = weights_[&point - patch_.points.data()] > 0.75F;
          return counts && point.separation <= limit
                     ? dot(point.position, askew)
                     : -kHuge;
        });
  }

  // Adds the farthest from `first`, the one that makes the largest triangle
  // with those, and the one that adds most to the triangle.
  Points PickFrom(const PatchPoint& first) const {
    const Vec3 normal = patch_.normal;
    const Vec3 a = first.position;
    Points kept;
    kept.push_back(first);
    if (!AddBest(Square(spacing_), kept,
                 [&](Vec3 p) { return LengthSquared(Across(p - a, normal)); }))
      return kept;
    const Vec3 b = kept[1].position;
    const Vec3 left = cross(normal, b - a);
    const float least = spacing_ * length(left);
    if (!AddBest(least, kept,
                 [&](Vec3 p) { return std::abs(dot(p - a, left)); }))
      return kept;
    const Vec3 c = kept[2].position;
    const bool on_left = dot(c - a, left) > 0;
    const Vec3 up = on_left ? normal : -normal;
    const Mat3 outward(cross(b - a, up), cross(c - b, up), cross(a - c, up));
    const Vec3 levels(dot(a, outward[0]), dot(b, outward[1]),
                      dot(c, outward[2]));
    // The solver takes them in order, which must not turn on a tie of areas.
    if (AddBest(least, kept,
                [&](Vec3 p) { return MaxComponent(p * outward - levels); }) &&
        !on_left)
      std::swap(kept[2], kept[3]);
    return kept;
  }

 private:
  // Adds the best of the points for which measure(position) exceeds `least`.
  template <typename Measure>
  bool AddBest(float least, Points& kept, Measure measure) const {
    const PatchPoint* best = nullptr;
    float highest = 0;
    for (size_t i = 0; i < weights_.size(); ++i) {
      const float size = measure(patch_.points[i].position);
      const float score = size > least ? size * weights_[i] : 0;
      best = score > highest ? &patch_.points[i] : best;
      highest = std::max(highest, score);
    }
    if (best != nullptr) kept.push_back(*best);
    return best != nullptr;
  }

  const Patch& patch_;
  float spacing_;
  BoundedVector<float, decltype(Patch::points)::capacity()> weights_;
};

}  // namespace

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
void PatchReducer::Merge(Patch& from, Patch& into) const {
  if (from.points.size() + into.points.size() > into.points.capacity()) {
    ReducePoints(into);
    ReducePoints(from);
  }
  if (from.LeastSeparation() < into.LeastSeparation()) {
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
}

void PatchReducer::AddNext() {
  Patch& patch = Next();
  if (patch.points.empty()) return;
  for (Patch& other : patches_) {
    if (dot(other.normal, patch.normal) >= kMergeCosine)
      return Merge(patch, other);
  }
  patches_.resize(patches_.size() + 1);
  if (patches_.size() > kMostPatches) DropOnePatch();
}

// Starting from a corner gives a resting pair the same points in every step,
// but the deepest must be among them.
void PatchReducer::ReducePoints(Patch& patch) const {
  if (patch.points.size() < 2) return;
  const float spacing = kPointSpacingShare * query_.Size();
  const float scale = kNearGap * query_.length_unit;
  const float deep = patch.LeastSeparation() + 0.25F * scale;
  if (patch.points.size() == 2) return ReducePair(spacing, patch);
  const PointPicker picker(patch, spacing, scale);
  PointPicker::Points kept = picker.PickFrom(picker.Corner(kHuge));
  if (std::ranges::none_of(kept, [&](const PatchPoint& point) {
        return point.separation <= deep;
      }))
    kept = picker.PickFrom(picker.Corner(deep));
  patch.points.clear();
  for (const PatchPoint& point : kept) patch.points.push_back(point);
}

void PatchReducer::Finish() {
  for (Patch& patch : patches_) {
    ReducePoints(patch);
    PHYSD_ASSERT(!patch.points.empty() && patch.points.size() <= 4);
  }
}

}  // namespace physd::internal
