#include "core/geometry/rounding.h"

#include <cmath>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/math/rotation.h"

namespace physd::internal {
namespace {

// The sum over the edges of their length times the angle between their faces'
// normals.
double EdgeBending(const Polytope& polytope) {
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, Vec3> normal_at_edge;
  double sum = 0;
  for (const Polytope::Face& face : polytope.faces()) {
    uint32_t from = polytope.corners(face).back();
    for (const uint32_t to : polytope.corners(face)) {
      const auto [entry, is_first] = normal_at_edge.try_emplace(
          {std::min(from, to), std::max(from, to)}, face.normal);
      if (!is_first)
        sum += length(polytope.vertices()[to] - polytope.vertices()[from]) *
               AngleBetween(face.normal, entry->second);
      from = to;
    }
  }
  return sum;
}

// In a plane, the perimeter.
double SurfaceArea(const Polytope& polytope, bool planar) {
  const auto vertices = polytope.vertices();
  double area = 0;
  for (const Polytope::Face& face : polytope.faces()) {
    const auto corners = polytope.corners(face);
    const auto arm = [&](size_t i) {
      return vertices[corners[i]] - vertices[corners[0]];
    };
    if (planar) area += length(arm(1));
    for (size_t i = 2; i < corners.size(); ++i)
      area += length(cross(arm(i - 1), arm(i))) / 2;
  }
  return area;
}

}  // namespace

// The plane n . x = d about the centre is the point n / d of the dual polytope,
// and the faces of that one's hull are the vertices that are wanted.
std::optional<Polytope> Shrink(const Polytope& polytope, Vec3 center,
                               float radius, bool planar) {
  std::vector<DVec3> points;
  for (const Polytope::Face& face : polytope.faces())
    points.push_back(DVec3(face.normal) /
                     double{face.offset - dot(face.normal, center) - radius});
  const std::optional<Polytope> dual = Polytope::FromPoints(points, planar);
  if (!dual) return std::nullopt;
  points.clear();
  for (const Polytope::Face& face : dual->faces())
    points.emplace_back(center + face.normal / face.offset);
  return Polytope::FromPoints(points, planar);
}

// By Steiner's formula, a radius r adds a slab on each face, a wedge of a
// cylinder on each edge, and one ball in all at the vertices.
MassMoments RoundedMoments(const MassMoments& sharp, const Polytope& core,
                           double radius, bool planar) {
  const Convex convex = {
      .kind = ConvexKind::kPolytope, .planar = planar, .polytope = &core};
  const double rounds =
      planar ? kPi : EdgeBending(core) / 2 + 4 * kPi * radius / 3;
  const double volume = MomentsOf(convex).mass +
                        radius * (SurfaceArea(core, planar) + radius * rounds);
  const double share = volume / sharp.mass;
  // The square of the scale is share^(2/3) in space, here by two Newton steps.
  double squared_scale = share;
  for (int i = 0; i < 2 && !planar; ++i)
    squared_scale =
        (2 * squared_scale + share * share / (squared_scale * squared_scale)) /
        3;
  const DVec3 center = sharp.Center();
  const DMat3 spread = sharp.Transformed(DMat3(1), -center).second;
  return MassMoments{volume, DVec3(0), spread * (share * squared_scale)}
      .Transformed(DMat3(1), center);
}

}  // namespace physd::internal
