#include "core/geometry/clipping.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "core/base/tolerances.h"
#include "core/geometry/faces.h"
#include "core/math/vec3x4.h"

namespace physd::internal {
namespace {

// Four edges of a feature, from its corner `first` on. Spare lanes repeat the
// last edge.
struct FourEdges {
  FourEdges(const Feature& feature, int first) {
    const auto corner = [&](int lane) {
      return std::min(first + lane, feature.count - 1);
    };
    const auto start = [&](int lane) { return feature.points[corner(lane)]; };
    const auto end = [&](int lane) {
      return feature
          .points[corner(lane) + 1 < feature.count ? corner(lane) + 1 : 0];
    };
    from = Vec3x4::From(start(0), start(1), start(2), start(3));
    to = Vec3x4::From(end(0), end(1), end(2), end(3));
  }

  Vec3x4 from;
  Vec3x4 to;
};

// The sides of the prism that a feature casts along a normal. Inside each is
// what has dot(position, outward) <= offset.
class Prism {
 public:
  // The face runs counter-clockwise about `normal`. Its sides move out by
  // `slack`.
  void SetFace(const Feature& face, Vec3 normal, float slack) {
    count_ = face.count;
    for (int first = 0; first < count_; first += 4) {
      const FourEdges edges(face, first);
      const Vec3x4 outward = (edges.to - edges.from).Cross(normal);
      sides_[first / 4] = {outward, outward.Dot(edges.from) +
                                        slack * Sqrt4(outward.Dot(outward))};
    }
  }

  void SetSegment(const Feature& segment, Vec3 along, float slack) {
    count_ = 2;
    const float room = slack * length(along);
    sides_[0] = {Vec3x4::From(-along, along, along, along),
                 Float4{room - dot(along, segment.points[0]),
                        room + dot(along, segment.points[1])}};
  }

  // The shares of each edge at which it enters and leaves (Liang and Barsky,
  // 1984). The first is the greater for one that misses.
  std::pair<Float4, Float4> Clip(const FourEdges& edges) const {
    Float4 enter = Splat4(0);
    Float4 leave = Splat4(1);
    for (int side = 0; side < count_; ++side) {
      const Float4 start = Excess(side, edges.from);
      const Float4 end = Excess(side, edges.to);
      const Float4 share = start / (start - end);
      enter = start > 0 ? (end > 0 ? Splat4(2) : Max4(share, enter)) : enter;
      leave = end > 0 ? Min4(share, leave) : leave;
    }
    return {enter, leave};
  }

  // A bit for each of the points that lies inside.
  unsigned Holds(const Vec3x4& points) const {
    Float4 most = Excess(0, points);
    for (int side = 1; side < count_; ++side)
      most = Max4(most, Excess(side, points));
    return LanesOf(most < 0);
  }

 private:
  struct FourSides {
    Vec3x4 outward;
    Float4 offset;
  };

  Float4 Excess(int side, const Vec3x4& points) const {
    const auto& [outward, offset] = sides_[side / 4];
    const int lane = side % 4;
    return points.x * outward.x[lane] + points.y * outward.y[lane] +
           points.z * outward.z[lane] - offset[lane];
  }

  int count_ = 0;
  std::array<FourSides, Feature::kMostPoints / 4> sides_;
};

// Sets the prism of a segment that runs beside the incident one, and returns
// the normal of a plane through it; zero if the two cross instead.
Vec3 PrismOfSegment(const Feature& reference, const Feature& incident,
                    Vec3 normal, float slack, Prism& prism) {
  const Vec3 span = reference.points[1] - reference.points[0];
  const Vec3 along = Across(span, normal);
  const Vec3 other =
      Across(incident.points[incident.count - 1] - incident.points[0], normal);
  if (LengthSquared(cross(along, other)) >
      Square(kParallelSine) * LengthSquared(along) * LengthSquared(other))
    return Vec3(0);
  prism.SetSegment(reference, along, slack);
  return NormalizeOr(Across(normal, NormalizeOr(span, normal)), Vec3(0));
}

// A bit for each of the first `count` lanes.
unsigned FirstLanes(int count) { return (1U << std::min(count, 4)) - 1; }

// The corners of the region that two features share, seen along the normal, are
// the ends of the incident edges within the reference's prism, and the
// reference's corners within the incident's. Gaps here are between the cores.
class Clipper {
 public:
  struct Terms {
    // Out of the reference.
    Vec3 outward;
    // A point's gap is its dot product with this, less that of the reference.
    Vec3 gradient;
    float widest_gap;
    // A point of the patch lies at its incident point, plus `shift`, plus
    // `shift_per_gap` times its gap.
    Vec3 shift;
    Vec3 shift_per_gap;
    float radii;
    uint32_t features;
  };

  Clipper(const Feature& reference, const Feature& incident, const Terms& terms,
          Patch& patch)
      : reference_(reference),
        incident_(incident),
        terms_(terms),
        patch_(patch) {}

  // Returns whether any edge was cut, or left out.
  bool AddEdges(const Prism& prism) {
    const int count = incident_.count == 2 ? 1 : incident_.count;
    const float level = dot(reference_.points[0], terms_.gradient);
    bool cut = false;
    for (int first = 0; first < count; first += 4) {
      const FourEdges edges(incident_, first);
      const auto [enter, leave] = prism.Clip(edges);
      const Float4 start = edges.from.Dot(terms_.gradient) - level;
      const Float4 rise = edges.to.Dot(terms_.gradient) - level - start;
      const unsigned kept = LanesOf(enter <= leave) & FirstLanes(count - first);
      // An end that is not cut is the next edge's start.
      const unsigned ends = incident_.count == 2 ? 1 : LanesOf(leave < 1);
      AddEnds(first, kept, enter, start + rise * enter, 0);
      AddEnds(first, kept & ends, leave, start + rise * leave, 1);
      cut |= LanesOf((enter > 0) | (leave < 1)) != 0;
    }
    return cut;
  }

  // A corner that is within `slack` of an incident edge has that edge's point.
  void AddCorners(float slack) {
    const Vec3 gradient =
        incident_.normal / dot(incident_.normal, terms_.outward);
    const float level = dot(incident_.points[0], gradient);
    Prism prism;
    bool has_prism = false;
    for (int first = 0; first < reference_.count; first += 4) {
      const Vec3x4 corners = FourEdges(reference_, first).from;
      const Float4 gaps = level - corners.Dot(gradient);
      unsigned lanes = LanesOf(gaps <= terms_.widest_gap) &
                       FirstLanes(reference_.count - first);
      if (lanes == 0) continue;
      if (!std::exchange(has_prism, true))
        prism.SetFace(incident_, -terms_.outward, -slack);
      for (lanes &= prism.Holds(corners); lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        Add(reference_.points[first + lane] + terms_.outward * gaps[lane],
            gaps[lane], 0x200 | (first + lane));
      }
    }
  }

 private:
  void AddEnds(int first, unsigned lanes, Float4 shares, Float4 gaps,
               uint32_t leaves) {
    for (lanes &= LanesOf(gaps <= terms_.widest_gap); lanes != 0;
         lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      const int corner = first + lane;
      const Vec3 next =
          incident_.points[corner + 1 < incident_.count ? corner + 1 : 0];
      Add(mix(incident_.points[corner], next, shares[lane]), gaps[lane],
          corner << 1 | leaves);
    }
  }

  void Add(Vec3 position, float gap, uint32_t id) {
    // Rounding could make a few more than there are. One place is BuildPatch's.
    if (patch_.points.size() + 1 >= patch_.points.capacity()) return;
    patch_.points.push_back(
        {position + terms_.shift + terms_.shift_per_gap * gap,
         gap - terms_.radii, terms_.features | id});
  }

  const Feature& reference_;
  const Feature& incident_;
  const Terms& terms_;
  Patch& patch_;
};

// How squarely the feature faces `direction`; faces rank above edges.
float Squareness(const Feature& feature, Vec3 direction) {
  if (feature.count > 2) return dot(feature.normal, direction);
  const Vec3 span = feature.points[1] - feature.points[0];
  return -std::abs(dot(NormalizeOr(span, direction), direction));
}

// Whether the feature is a flat face whose normal is `outward`.
bool IsFace(const Convex& convex, const Feature& feature, Vec3 outward) {
  if (convex.radius > 0) return false;
  return convex.kind == ConvexKind::kSegment
             ? IsFaceNormal(convex, outward)
             : dot(feature.normal, outward) > kSameCosine;
}

}  // namespace

void ClipAlong(const Convex& a, const Convex& b, Vec3 normal, float margin,
               Patch& patch) {
  Feature of_a;
  Feature of_b;
  a.FindFeature(normal, of_a);
  b.FindFeature(-normal, of_b);
  patch.Reset(normal, of_a.rolling_radius, of_b.rolling_radius,
              (IsFace(a, of_a, normal) ? Patch::kFaceOfA : 0) |
                  (IsFace(b, of_b, -normal) ? Patch::kFaceOfB : 0));
  if (of_a.count == 1 && of_b.count == 1) return;
  const bool on_a =
      of_b.count == 1 ||
      (of_a.count > 1 &&
       Squareness(of_a, normal) + kSquarenessTie >= Squareness(of_b, -normal));
  const Feature& reference = on_a ? of_a : of_b;
  const Feature& incident = on_a ? of_b : of_a;
  const Vec3 outward = on_a ? normal : -normal;
  const float slack =
      kSideSlackShare * std::min(a.inner_radius, b.inner_radius);
  Prism prism;
  if (reference.count > 2) prism.SetFace(reference, outward, slack);
  const Vec3 plane =
      reference.count > 2
          ? reference.normal
          : PrismOfSegment(reference, incident, outward, slack, prism);
  const float alignment = dot(plane, outward);
  if (alignment < kLeastClipCosine) return;
  const Clipper::Terms terms = {
      .outward = outward,
      .gradient = plane / alignment,
      .widest_gap = margin + a.radius + b.radius,
      .shift = normal * -b.radius,
      .shift_per_gap = on_a ? Vec3(0) : normal,
      .radii = a.radius + b.radius,
      .features = (of_a.id * 251 + of_b.id) << 16 | (on_a ? 1 << 15 : 0)};
  Clipper clipper(reference, incident, terms, patch);
  if (clipper.AddEdges(prism) && incident.count > 2) clipper.AddCorners(slack);
}

void BuildPatch(const Convex& a, const Convex& b, const Separation& separation,
                float margin, Patch& patch) {
  if (a.kind == ConvexKind::kPoint || b.kind == ConvexKind::kPoint) {
    patch.Reset(
        separation.normal, a.RollingRadius(separation.normal),
        b.RollingRadius(-separation.normal),
        (IsFaceNormal(a, separation.normal) ? Patch::kFaceOfA : 0) |
            (IsFaceNormal(b, -separation.normal) ? Patch::kFaceOfB : 0));
    patch.points.push_back(
        {separation.point, separation.distance, PatchPoint::kNearestId});
    return;
  }
  ClipAlong(a, b, separation.normal, margin, patch);
  // Clipping misses the rim of a round cap, and corners that face each other.
  const float slack =
      2 * kSideSlackShare * std::min(a.inner_radius, b.inner_radius);
  if (patch.LeastSeparation() > separation.distance + slack) {
    patch.points.push_back(
        {separation.point, separation.distance, PatchPoint::kNearestId});
  }
  for (PatchPoint& point : patch.points) {
    point.separation = std::max(point.separation, separation.distance);
  }
}

}  // namespace physd::internal
