#include <algorithm>
#include <array>

#include "core/base/tolerances.h"
#include "core/geometry/direct/direct_patch.h"
#include "core/math/vec3x4.h"

namespace physd::internal {

namespace {

// A core's outline in the pair's frame. A capsule's is a polygon of two edges.
class Polygon {
 public:
  static constexpr size_t kMostEdges = 16;

  static bool Fits(const Convex& convex) {
    return convex.polytope == nullptr ||
           convex.polytope->faces().size() <= kMostEdges;
  }

  explicit Polygon(const PlacedShape& placed) {
    const Convex& convex = placed.shape->convex;
    const Vec3 position = placed.position;
    if (convex.polytope == nullptr) {
      const float half = convex.size.y();
      count_ = 2;
      Place({Float4{}, Float4{half, -half, half, half}, Float4{-1, 1, -1, -1},
             Float4{}},
            placed.rotation[0], position, edges_[0]);
      return;
    }
    count_ = static_cast<int>(convex.polytope->faces().size());
    for (int i = 0; 4 * i < count_; ++i)
      Place(convex.polytope->ring()[i], placed.rotation[0], position,
            edges_[i]);
  }

  int Next(int edge) const { return edge + 1 < count_ ? edge + 1 : 0; }
  int Previous(int edge) const { return (edge > 0 ? edge : count_) - 1; }
  // Where an edge starts.
  Vec3 Vertex(int edge) const {
    return {edges_[edge >> 2].x[edge & 3], edges_[edge >> 2].y[edge & 3], 0};
  }
  Vec3 Normal(int edge) const {
    return {edges_[edge >> 2].normal_x[edge & 3],
            edges_[edge >> 2].normal_y[edge & 3], 0};
  }

  // The separating axis test: the edge that all of `other` lies farthest
  // outside.
  ArgMax FindBestEdge(const Polygon& other) const {
    ArgMax best;
    for (int i = 0; 4 * i < count_; ++i) {
      const Polytope::FourEdges& own = edges_[i];
      Float4 least = Splat4(kHuge);
      for (int j = 0; 4 * j < other.count_; ++j) {
        const Float4 x = other.edges_[j].x;
        const Float4 y = other.edges_[j].y;
        for (int lane = 0; lane < 4; ++lane)
          least = Min4(least, own.normal_x * x[lane] + own.normal_y * y[lane]);
      }
      best.Add(least - (own.normal_x * own.x + own.normal_y * own.y));
    }
    return best;
  }

  ArgMax FindFarthestVertex(Vec3 direction) const {
    ArgMax best;
    for (int i = 0; 4 * i < count_; ++i)
      best.Add(edges_[i].x * direction.x() + edges_[i].y * direction.y());
    return best;
  }

  // Of the two edges at the farthest vertex, the one that faces `direction`
  // best.
  int FindFacingEdge(Vec3 direction) const {
    const int after = FindFarthestVertex(direction).place();
    const int before = Previous(after);
    return dot(Normal(before), direction) > dot(Normal(after), direction)
               ? before
               : after;
  }

 private:
  // `axis` is the cosine and the sine of the turn.
  static void Place(const Polytope::FourEdges& local, Vec3 axis, Vec3 position,
                    Polytope::FourEdges& placed) {
    const Float4 cosine = Broadcast<0>(axis.lanes);
    const Float4 sine = Broadcast<1>(axis.lanes);
    placed = {cosine * local.x - sine * local.y + position.x(),
              sine * local.x + cosine * local.y + position.y(),
              cosine * local.normal_x - sine * local.normal_y,
              sine * local.normal_x + cosine * local.normal_y};
  }

  int count_;
  std::array<Polytope::FourEdges, kMostEdges / 4> edges_;
};

// The best separating edge, and the edge of the other polygon that faces it.
class FacingEdges {
 public:
  FacingEdges(const Polygon& reference, int edge, const Polygon& incident)
      : normal_(reference.Normal(edge)),
        along_(-normal_.y(), normal_.x(), 0),
        incident_edge_(incident.FindFacingEdge(-normal_)),
        reference_{reference.Vertex(edge),
                   reference.Vertex(reference.Next(edge))},
        incident_{incident.Vertex(incident_edge_),
                  incident.Vertex(incident.Next(incident_edge_))} {}

  int incident_edge() const { return incident_edge_; }
  float GapAt(Vec3 point) const { return dot(point - reference_[0], normal_); }

  // The ends of the part of the incident edge that lies over the other, which
  // runs the opposite way.
  std::optional<std::array<Vec3, 2>> Clip(float slack) const {
    const float low = dot(reference_[0], along_) - slack;
    const float high = dot(reference_[1], along_) + slack;
    const float start = dot(incident_[0], along_);
    const float end = dot(incident_[1], along_);
    if (!(start >= low && end <= high && start > end)) return std::nullopt;
    const Vec3 slope = (incident_[1] - incident_[0]) / (start - end);
    return std::array{incident_[0] + slope * std::max(0.0F, start - high),
                      incident_[1] - slope * std::max(0.0F, low - end)};
  }

  // How far a point is from the nearer end of the reference edge.
  float RoomAt(Vec3 point) const {
    return std::min(dot(point - reference_[0], along_),
                    dot(reference_[1] - point, along_));
  }

  // The nearest pair of ends: that of the reference, and then the incident one.
  std::pair<Vec3, Vec3> NearestEnds() const {
    const Float4 dx = Float4{incident_[0].x(), incident_[0].x(),
                             incident_[1].x(), incident_[1].x()} -
                      Float4{reference_[0].x(), reference_[1].x(),
                             reference_[0].x(), reference_[1].x()};
    const Float4 dy = Float4{incident_[0].y(), incident_[0].y(),
                             incident_[1].y(), incident_[1].y()} -
                      Float4{reference_[0].y(), reference_[1].y(),
                             reference_[0].y(), reference_[1].y()};
    ArgMax nearest;
    nearest.Add(-(dx * dx + dy * dy));
    return {reference_[nearest.place() & 1], incident_[nearest.place() >> 1]};
  }

 private:
  Vec3 normal_;
  Vec3 along_;
  int incident_edge_;
  std::array<Vec3, 2> reference_;
  std::array<Vec3, 2> incident_;
};

class PolygonCollider {
 public:
  PolygonCollider(const PlacedShape& a, const PlacedShape& b, Patch& patch)
      : a_(a),
        b_(b),
        radius_a_(a.shape->convex.radius),
        radius_b_(b.shape->convex.radius),
        size_(std::min(a.shape->convex.inner_radius,
                       b.shape->convex.inner_radius)),
        patch_(patch) {}

  // Side a wins a near tie, so that a resting pair keeps its points' ids.
  OptionalGap Run(float margin) {
    const float radii = radius_a_ + radius_b_;
    const ArgMax of_a = a_.FindBestEdge(b_);
    const ArgMax of_b = b_.FindBestEdge(a_);
    const bool on_a = of_a.value() + kSatTieShare * size_ >= of_b.value();
    const int edge = (on_a ? of_a : of_b).place();
    const float gap = (on_a ? of_a : of_b).value();
    patch_.Reset(on_a ? a_.Normal(edge) : -b_.Normal(edge), radius_a_,
                 radius_b_, 0);
    if (gap - radii > margin) return gap - radii;
    const FacingEdges edges(on_a ? a_ : b_, edge, on_a ? b_ : a_);
    const auto ends = edges.Clip(kSideSlackShare * size_);
    if (!ends || std::min(edges.GapAt((*ends)[0]), edges.GapAt((*ends)[1])) >
                     gap + 2 * kSatTieShare * size_)
      return FindCorners(edges, on_a);
    const uint32_t features =
        (edge * 251 + edges.incident_edge()) << 16 | (on_a ? 1 << 15 : 0);
    for (uint32_t i = 0; i < 2; ++i) {
      const float own_gap = edges.GapAt((*ends)[i]);
      patch_.points.push_back(
          {(*ends)[i] + patch_.normal * ((on_a ? 0 : own_gap) - radius_b_),
           own_gap - radii, features | i});
    }
    patch_.face_room = edges.RoomAt(
        (*ends)[patch_.points[1].separation < patch_.points[0].separation ? 1
                                                                          : 0]);
    NoteFaces(a_.Normal(on_a ? edge : edges.incident_edge()),
              b_.Normal(on_a ? edges.incident_edge() : edge));
    return gap - radii;
  }

 private:
  // The patch holds each side's lowest point, so a face supports the other.
  void NoteFaces(Vec3 of_a, Vec3 of_b) {
    if (radius_a_ == 0 && dot(of_a, patch_.normal) > kSameCosine)
      patch_.faces |= Patch::kFaceOfA | Patch::kSupportsB;
    if (radius_b_ == 0 && dot(of_b, patch_.normal) < -kSameCosine)
      patch_.faces |= Patch::kFaceOfB | Patch::kSupportsA;
  }

  // Two corners are the nearest points if no others reach past them.
  OptionalGap FindCorners(const FacingEdges& edges, bool on_a) {
    auto [corner_a, corner_b] = edges.NearestEnds();
    if (!on_a) std::swap(corner_a, corner_b);
    const float distance = length(corner_b - corner_a);
    const Vec3 normal = (corner_b - corner_a) / distance;
    const float gap = -b_.FindFarthestVertex(-normal).value() -
                      a_.FindFarthestVertex(normal).value();
    if (!(gap >
          std::max(kLiftShare * size_, distance - kLeastCoreGapShare * size_)))
      return std::nullopt;
    patch_.normal = normal;
    patch_.points.push_back({corner_b - normal * radius_b_,
                             gap - radius_a_ - radius_b_,
                             PatchPoint::kNearestId});
    return patch_.points[0].separation;
  }

  Polygon a_;
  Polygon b_;
  float radius_a_;
  float radius_b_;
  float size_;
  Patch& patch_;
};

}  // namespace

OptionalGap FindPolygonsPatch(const PlacedShape& a, const PlacedShape& b,
                              float margin, Patch& patch) {
  if (!Polygon::Fits(a.shape->convex) || !Polygon::Fits(b.shape->convex))
    return std::nullopt;
  return PolygonCollider(a, b, patch).Run(margin);
}

}  // namespace physd::internal
