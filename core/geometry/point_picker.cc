#include "core/geometry/point_picker.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/tolerances.h"
#include "core/math/vec3x4.h"

namespace physd::internal {

namespace {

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

// Works on four points at a time, in coordinates u and v of the patch's plane.
class PointPicker {
 public:
  using Places = BoundedVector<int, 4>;

  PointPicker(const Patch& patch, float spacing, float scale)
      : spacing_(spacing) {
    const size_t count = patch.points.size();
    const Vec3 askew = Askew(patch.normal);
    const Vec3 across = cross(patch.normal, askew);
    for (size_t first = 0; first < count; first += 4) {
      const auto point = [&](size_t lane) -> const PatchPoint& {
        return patch.points[first + lane < count ? first + lane : 0];
      };
      const Vec3x4 positions =
          Vec3x4::From(point(0).position, point(1).position, point(2).position,
                       point(3).position);
      const Int4 used = Int4{0, 1, 2, 3} < static_cast<int>(count - first);
      groups_.push_back({positions.Dot(askew), positions.Dot(across),
                         Float4{point(0).separation, point(1).separation,
                                point(2).separation, point(3).separation},
                         used ? Splat4(1) : Splat4(0)});
    }
    if (count > 4) Weigh(static_cast<float>(count), scale);
  }

  // Of the points that count and whose gaps are at most `limit`, one on the
  // outline.
  int Corner(float limit) const {
    ArgMax best;
    for (const Group& group : groups_)
      best.Add(((group.weight > 0.75F) & (group.gap <= limit))
                   ? group.u
                   : Splat4(-kHuge));
    return best.place();
  }

  // Adds the farthest from `first`, the one that makes the largest triangle
  // with those, and the one that adds most to the triangle.
  Places PickFrom(int first) const {
    Places kept;
    kept.push_back(first);
    const Point a = At(first);
    if (!AddBest(Square(spacing_), kept, [&](const Group& p) {
          return (p.u - a.u) * (p.u - a.u) + (p.v - a.v) * (p.v - a.v);
        }))
      return kept;
    const Point b = At(kept[1]);
    const float least =
        spacing_ * std::sqrt(Square(b.u - a.u) + Square(b.v - a.v));
    if (!AddBest(least, kept,
                 [&](const Group& p) { return Abs4(LeftOf(a, b, p)); }))
      return kept;
    const Point c = At(kept[2]);
    const bool on_left = LeftOf(a, b, c) > 0;
    const float outward = on_left ? -1 : 1;
    const bool four = AddBest(least, kept, [&](const Group& p) {
      return Max4(Max4(outward * LeftOf(a, b, p), outward * LeftOf(b, c, p)),
                  outward * LeftOf(c, a, p));
    });
    // The solver takes them in order, which must not turn on a tie of areas.
    if (four && !on_left) std::swap(kept[2], kept[3]);
    return kept;
  }

 private:
  struct Point {
    float u, v;
  };
  // Spare lanes repeat the first point, with no weight.
  struct Group {
    Float4 u, v, gap, weight;
  };

  Point At(int place) const {
    return {groups_[place / 4].u[place % 4], groups_[place / 4].v[place % 4]};
  }

  // Twice the area of the triangle, which is positive if p is left of the line.
  template <typename Points>
  static auto LeftOf(Point from, Point to, const Points& p) -> decltype(p.u) {
    return (to.u - from.u) * (p.v - from.v) - (to.v - from.v) * (p.u - from.u);
  }

  // The slope of the plane that fits the gaps best, by least squares. A little
  // damping gives points in a row no slope across it.
  Point FitSlope(float count) const {
    Float4 sum_u = {};
    Float4 sum_v = {};
    for (const Group& group : groups_) {
      sum_u += group.weight * group.u;
      sum_v += group.weight * group.v;
    }
    const Point mean = {SumOfLanes(sum_u) / count, SumOfLanes(sum_v) / count};
    std::array<Float4, 5> sums = {};
    for (const Group& group : groups_) {
      const Float4 u = group.weight * (group.u - mean.u);
      const Float4 v = group.weight * (group.v - mean.v);
      sums = {sums[0] + u * u, sums[1] + v * v, sums[2] + u * v,
              sums[3] + u * group.gap, sums[4] + v * group.gap};
    }
    const float damping = kFitDamping * SumOfLanes(sums[0] + sums[1]);
    const float uu = SumOfLanes(sums[0]) + damping;
    const float vv = SumOfLanes(sums[1]) + damping;
    const float uv = SumOfLanes(sums[2]);
    const Point rise = {SumOfLanes(sums[3]), SumOfLanes(sums[4])};
    const float determinant = uu * vv - uv * uv;
    if (!(determinant > 0)) return {0, 0};
    return {(vv * rise.u - uv * rise.v) / determinant,
            (uu * rise.v - uv * rise.u) / determinant};
  }

  void Weigh(float count, float scale) {
    const Point slope = FitSlope(count);
    const auto level = [&](const Group& group) {
      return group.gap - (group.u * slope.u + group.v * slope.v);
    };
    Float4 deepest = Splat4(kHuge);
    Float4 lowest = Splat4(kHuge);
    for (const Group& group : groups_) {
      deepest = Min4(deepest, group.gap);
      lowest = Min4(lowest, level(group));
    }
    deepest = -MaxOfLanes(-deepest);
    lowest = -MaxOfLanes(-lowest);
    for (Group& group : groups_)
      group.weight *=
          scale / (scale + Min4(group.gap - deepest, level(group) - lowest));
  }

  // Adds the best of the points for which measure(group) exceeds `least`.
  template <typename Measure>
  bool AddBest(float least, Places& kept, Measure measure) const {
    ArgMax best;
    for (const Group& group : groups_) {
      const Float4 size = measure(group);
      best.Add(size > least ? size * group.weight : Splat4(0));
    }
    if (!(best.value() > 0)) return false;
    kept.push_back(best.place());
    return true;
  }

  float spacing_;
  BoundedVector<Group, decltype(Patch::points)::capacity() / 4> groups_;
};

}  // namespace

// Starting from a corner gives a resting pair the same points in every step,
// but the deepest must be among them.
void PickPoints(float spacing, float scale, Patch& patch) {
  if (patch.points.size() == 2) return ReducePair(spacing, patch);
  const float deep = patch.LeastSeparation() + 0.25F * scale;
  const PointPicker picker(patch, spacing, scale);
  PointPicker::Places places = picker.PickFrom(picker.Corner(kHuge));
  if (std::ranges::none_of(places, [&](int place) {
        return patch.points[place].separation <= deep;
      }))
    places = picker.PickFrom(picker.Corner(deep));
  std::array<PatchPoint, 4> kept;
  for (size_t i = 0; i < places.size(); ++i) kept[i] = patch.points[places[i]];
  patch.points.resize(places.size());
  std::copy_n(kept.begin(), places.size(), patch.points.begin());
}

}  // namespace physd::internal
