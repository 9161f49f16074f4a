#include "core/geometry/surface.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>

#include "core/math/rotation.h"

namespace physd::internal {
namespace {

// Points of a round shape's surface, on rings about y or on one about z. Its
// flat faces get their own corners.
std::vector<DVec3> SampleRound(const Convex& convex) {
  const int rings = convex.planar ? 32 : 12;
  const int sectors = convex.planar ? 2 : 24;
  std::vector<DVec3> points;
  for (int i = 0; i <= rings; ++i) {
    const auto [height, width] = CosineAndSine(kPi * i / rings);
    for (int j = 0; j < sectors; ++j) {
      const auto [x, z] = CosineAndSine(2 * kPi * j / sectors);
      const Vec3 out(width * x, height, convex.planar ? 0 : width * z);
      points.emplace_back(convex.Support(out) + out * convex.radius);
    }
  }
  if (convex.polytope == nullptr) return points;
  for (const Polytope::Face& face : convex.polytope->faces()) {
    for (const uint32_t corner : convex.polytope->corners(face))
      points.emplace_back(convex.polytope->vertices()[corner] +
                          face.normal * convex.radius);
  }
  return points;
}

std::vector<DVec3> SampleMesh(const Mesh& mesh) {
  constexpr uint32_t kMostElements = 1000;
  std::vector<DVec3> points;
  for (uint32_t index = 0; index < mesh.size();
       index += mesh.size() / kMostElements + 1) {
    for (const Vec3 corner : mesh.CornersOfIndex(index))
      points.emplace_back(corner);
  }
  return points;
}

// The wall over a counter-clockwise edge, and its share of the two ends.
void AddWall(Vec3 from, Vec3 to, Vec3 center,
             std::vector<Triangle>& triangles) {
  const Vec3 z(0, 0, 0.5F);
  triangles.insert(triangles.end(), {{from - z, to - z, to + z},
                                     {from - z, to + z, from + z},
                                     {center + z, from + z, to + z},
                                     {center - z, to - z, from - z}});
}

std::vector<Triangle> TrianglesOf(const Polytope& polytope, bool planar) {
  const auto vertices = polytope.vertices();
  std::vector<Triangle> triangles;
  for (const Polytope::Face& face : polytope.faces()) {
    const auto corners = polytope.corners(face);
    const Vec3 a = vertices[corners[0]];
    const Vec3 b = vertices[corners[1]];
    const bool forwards = cross(face.normal, b - a).z() > 0;
    if (planar)
      AddWall(forwards ? a : b, forwards ? b : a, vertices[0], triangles);
    for (size_t i = 2; i < corners.size(); ++i)
      triangles.push_back({a, vertices[corners[i - 1]], vertices[corners[i]]});
  }
  return triangles;
}

std::vector<Triangle> TrianglesOf(const Mesh& closed) {
  std::vector<Triangle> triangles;
  for (uint32_t index = 0; index < closed.size(); ++index) {
    Triangle corners = closed.CornersOfIndex(index);
    if (closed.winding() < 0) std::swap(corners[0], corners[1]);
    closed.planar()
        ? AddWall(corners[0], corners[1], closed.bounds().center(), triangles)
        : triangles.push_back(corners);
  }
  return triangles;
}

std::vector<Triangle> TrianglesOf(const ShapeData& shape) {
  const Convex& convex = shape.convex;
  if (shape.kind == ShapeKind::kPlane) return {};
  if (shape.mesh && shape.mesh->winding() != 0) return TrianglesOf(*shape.mesh);
  if (shape.polytope && convex.radius == 0)
    return TrianglesOf(*shape.polytope, convex.planar);
  const std::optional<Polytope> hull = Polytope::FromPoints(
      shape.mesh ? SampleMesh(*shape.mesh) : SampleRound(convex),
      convex.planar);
  return hull ? TrianglesOf(*hull, convex.planar) : std::vector<Triangle>();
}

// The front and the back of a closed surface have the same shadow.
float ShadowOf(const ShapeData& shape, const Surface& surface, Vec3 direction) {
  const Convex& convex = shape.convex;
  if (shape.kind == ShapeKind::kConvex && convex.kind == ConvexKind::kPoint)
    return convex.planar ? 2 * convex.radius : kPi * Square(convex.radius);
  if (surface.triangles.empty() && shape.mesh) {
    const Vec3 size =
        2 * shape.bounds.half_extents() + Vec3(0, 0, convex.planar ? 1 : 0);
    return dot(abs(direction),
               {size.y() * size.z(), size.x() * size.z(), size.x() * size.y()});
  }
  float sum = 0;
  for (const auto& [a, b, c] : surface.triangles)
    sum += std::abs(dot(cross(b - a, c - a), direction));
  // An area grows by two thirds as much as a volume does.
  return sum / 4 * (1 + 2 * surface.volume_scale) / 3;
}

Surface MakeSurface(const ShapeData& shape) {
  Surface surface = {TrianglesOf(shape)};
  const Vec3 apex = shape.bounds.center();
  Vec3 moment(0);
  for (const auto& [a, b, c] : surface.triangles) {
    const float volume = dot(a - apex, cross(b - apex, c - apex)) / 6;
    surface.volume += volume;
    moment += (a + b + c - 3 * apex) * (volume / 4);
  }
  if (surface.volume > 0) {
    surface.centroid =
        shape.mesh ? apex + moment / surface.volume : shape.convex.center;
    if (!shape.mesh) surface.volume_scale = shape.moments.mass / surface.volume;
    surface.volume *= surface.volume_scale;
  }
  for (int axis = 0; axis < 3; ++axis)
    surface.facing_areas = surface.facing_areas.With(
        axis, ShadowOf(shape, surface, UnitAlong(axis)));
  return surface;
}

}  // namespace

const Surface& SurfaceOf(const ShapeData& shape) {
  std::call_once(shape.surface_made, [&] {
    shape.surface = std::make_shared<const Surface>(MakeSurface(shape));
  });
  return *shape.surface;
}

float FacingArea(const ShapeData& shape, Vec3 direction) {
  return ShadowOf(shape, SurfaceOf(shape), direction);
}

}  // namespace physd::internal
