#include "core/geometry/mesh_volume.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/base/sort.h"
#include "core/base/tolerances.h"
#include "core/geometry/faces.h"
#include "core/geometry/separation.h"

namespace physd::internal {

namespace {

// A ray through an edge must hit at least one of the triangles there.
constexpr double kOverhang = 1e-9;

Convex ElementOf(const Mesh& mesh, uint32_t index) {
  Convex convex = {
      .kind = mesh.planar() ? ConvexKind::kSegment : ConvexKind::kTriangle,
      .planar = mesh.planar()};
  convex.corners = mesh.Corners(index);
  const auto& [a, b, c] = convex.corners;
  convex.center = mesh.planar() ? 0.5F * (a + b) : (a + b + c) / 3;
  return convex;
}

// Halfway from an element to the next surface behind it, and likewise in front.
void AddMidpoints(const Mesh& mesh, const Convex& element,
                  std::vector<Vec3>& points) {
  const float least = kLeastCornerWeight * length(mesh.bounds().half_extents());
  for (const float side : {-1.0F, 1.0F}) {
    const Vec3 way = FaceNormal(element, UnitAlong(1)) * side;
    const std::vector<Crossing> crossings =
        FindCrossings(mesh, element.center + way * least, way);
    if (!crossings.empty())
      points.push_back(
          element.center +
          way * static_cast<float>(least + crossings[0].distance / 2));
  }
}

}  // namespace

std::pair<uint32_t, float> FindNearestElement(const Mesh& mesh, Vec3 point) {
  const Convex probe = Convex::Point(point, mesh.planar(), 0);
  std::pair<uint32_t, float> nearest(0, kHuge);
  mesh.FindNearest({point, point}, nearest.second, [&](const NearItems& near) {
    near.ForEach(nearest.second, [&](uint32_t index, float /*bound*/) {
      const float distance =
          FindSeparation(ElementOf(mesh, index), probe).distance;
      if (distance < nearest.second) nearest = {index, distance};
    });
  });
  return nearest;
}

// Solves origin + t direction = a + u (b - a) + v (c - a) by Cramer's rule
// (Moller and Trumbore, 1997). A segment is drawn out along z.
std::optional<Crossing> CrossElement(const Mesh& mesh, uint32_t element,
                                     const DVec3& origin,
                                     const DVec3& direction, double overhang) {
  const std::array<Vec3, 3> corners = mesh.Corners(element);
  const DVec3 a = corners[0];
  const DVec3 first = DVec3(corners[1]) - a;
  const DVec3 second = mesh.planar() ? DVec3(0, 0, 1) : DVec3(corners[2]) - a;
  const DVec3 normal = cross(first, second);
  const double facing = dot(normal, direction);
  if (facing == 0) return std::nullopt;
  const DVec3 moment = cross(a - origin, direction);
  const double u = dot(second, moment) / facing;
  const double v = mesh.planar() ? 0 : -dot(first, moment) / facing;
  const double distance = dot(a - origin, normal) / facing;
  if (std::min({u, v, 1 - u - v}) < -overhang || distance < 0)
    return std::nullopt;
  return Crossing{distance, facing > 0, normal};
}

std::vector<Crossing> FindCrossings(const Mesh& mesh, const DVec3& origin,
                                    const DVec3& direction) {
  const Bounds& bounds = mesh.bounds();
  const float reach =
      bounds.DistanceTo(origin) + 2 * length(bounds.half_extents());
  const Vec3 rounding =
      Vec3(4 * kRoundingShare * (reach + length(Vec3(origin))));
  std::vector<Crossing> crossings;
  FoundElements(mesh, SweptBounds{Bounds::Around(origin, rounding),
                                  Vec3(direction) * reach})
      .ForEach([&](uint32_t index) {
        if (const auto crossing =
                CrossElement(mesh, index, origin, direction, kOverhang))
          crossings.push_back(*crossing);
      });
  Sort(crossings, {}, [](const Crossing& crossing) {
    return std::pair(crossing.distance, crossing.leaves);
  });
  const auto repeats =
      std::ranges::unique(crossings, [&](const Crossing& a, const Crossing& b) {
        return a.leaves == b.leaves &&
               std::abs(b.distance - a.distance) <= rounding.x();
      });
  crossings.erase(repeats.begin(), repeats.end());
  return crossings;
}

// A ray from inside leaves more often than it enters, or the reverse. Where the
// winding is mixed, it crosses an odd number of times. Rays go all round, so
// that an open surface encloses nothing, and askew, so that they run along no
// face.
bool Encloses(const Mesh& mesh, const DVec3& point) {
  constexpr std::array kDirections = {
      Vec3(0.13F, 0.98F, 0.17F),   Vec3(-0.19F, -0.97F, 0.11F),
      Vec3(0.97F, -0.15F, -0.21F), Vec3(-0.98F, 0.12F, -0.16F),
      Vec3(0.22F, 0.14F, 0.96F),   Vec3(-0.18F, 0.23F, -0.95F)};
  if (!mesh.bounds().Contains({point, point})) return false;
  return std::ranges::all_of(kDirections, [&](Vec3 direction) {
    const std::vector<Crossing> crossings = FindCrossings(
        mesh, point, normalize(direction * Vec3(1, 1, mesh.planar() ? 0 : 1)));
    return mesh.winding() == 0
               ? crossings.size() % 2 == 1
               : 2 * std::ranges::count(crossings, true, &Crossing::leaves) !=
                     std::ssize(crossings);
  });
}

InnerPoint FindInnerPoint(const Mesh& mesh, Vec3 center) {
  const Convex nearest =
      ElementOf(mesh, FindNearestElement(mesh, center).first);
  std::vector<Vec3> candidates = {center};
  AddMidpoints(mesh, nearest, candidates);
  InnerPoint best = {nearest.center};
  for (const Vec3 candidate : candidates) {
    if (!Encloses(mesh, candidate)) continue;
    const float depth = FindNearestElement(mesh, candidate).second;
    if (depth > best.depth) best = {candidate, depth};
  }
  return best;
}

}  // namespace physd::internal
