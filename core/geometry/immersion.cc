#include "core/geometry/immersion.h"

#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/geometry/surface.h"

namespace physd::internal {
namespace {

float LocalExtent(const ShapeData& shape, Vec3 direction) {
  if (shape.kind == ShapeKind::kConvex) return shape.convex.Extent(direction);
  return dot(shape.bounds.center(), direction) +
         dot(shape.bounds.half_extents(), abs(direction));
}

// Calls keep(triangle) for what is inside, and cap(triangle) for this
// triangle's share of the cut. The caps fan out from `apex`, which lies on the
// plane, and close the surface again.
template <typename Keep, typename Cap>
void CutTriangle(const Triangle& triangle, const HalfSpace& space, Vec3 apex,
                 Keep keep, Cap cap) {
  const Vec3 heights =
      space.normal * Mat3(triangle[0], triangle[1], triangle[2]) -
      Vec3(space.level);
  const unsigned outside = AxesAbove(heights, Vec3(0));
  if (outside == 0) keep(triangle);
  if (outside == 0 || outside == 7) return;
  std::array<Vec3, 4> kept;
  int count = 0;
  Triangle lid = {apex, apex, apex};
  for (int i = 0; i < 3; ++i) {
    const int next = (i + 1) % 3;
    const bool inside = (outside >> i & 1) == 0;
    if (inside) kept[count++] = triangle[i];
    if (inside != ((outside >> next & 1) == 0))
      lid[inside ? 2 : 1] = kept[count++] =
          mix(triangle[i], triangle[next],
              heights[i] / (heights[i] - heights[next]));
  }
  for (int i = 2; i < count; ++i) keep({kept[0], kept[i - 1], kept[i]});
  cap(lid);
}

Vec3 ApexOn(const HalfSpace& space, Vec3 near) {
  return near + space.normal * (space.level - dot(space.normal, near));
}

// Each triangle makes a tetrahedron with the apex. Those of the last cut are
// flat.
Immersion ImmerseSurface(const Surface& surface,
                         std::span<const HalfSpace> spaces) {
  std::vector<Triangle> clipped;
  std::span<const Triangle> triangles = surface.triangles;
  for (const HalfSpace& space : spaces.first(spaces.size() - 1)) {
    std::vector<Triangle> inside;
    const auto keep = [&](const Triangle& triangle) {
      inside.push_back(triangle);
    };
    for (const Triangle& triangle : triangles)
      CutTriangle(triangle, space, ApexOn(space, surface.centroid), keep, keep);
    triangles = clipped = std::move(inside);
  }
  const Vec3 apex = ApexOn(spaces.back(), surface.centroid);
  Immersion sum;
  const auto add_volume = [&](const Triangle& corners) {
    const float volume =
        dot(corners[0] - apex, cross(corners[1] - apex, corners[2] - apex)) / 6;
    sum.volume += volume;
    sum.centroid +=
        (corners[0] + corners[1] + corners[2] - 3 * apex) * (volume / 4);
  };
  const auto add_area = [&](const Triangle& lid) {
    sum.cut_area +=
        dot(cross(lid[1] - apex, lid[2] - apex), spaces.back().normal) / 2;
  };
  for (const Triangle& triangle : triangles)
    CutTriangle(triangle, spaces.back(), apex, add_volume, add_area);
  if (!(sum.volume > 0)) return {};
  return {sum.volume * surface.volume_scale, apex + sum.centroid / sum.volume,
          sum.cut_area};
}

// A spherical cap, so that a ball floats at any rotation alike.
Immersion ImmerseBall(const Convex& ball, const HalfSpace& space) {
  constexpr float kHalfTurn = kPi;
  const float radius = ball.radius;
  const float depth = space.level - dot(space.normal, ball.center) + radius;
  const float rest = 3 * radius - depth;
  return {
      kHalfTurn * Square(depth) * rest / 3,
      ball.center - space.normal * (0.75F * Square(2 * radius - depth) / rest),
      kHalfTurn * depth * (2 * radius - depth)};
}

}  // namespace

Immersion Immerse(const PlacedShape& placed,
                  std::span<const HalfSpace> spaces) {
  const ShapeData& shape = *placed.shape;
  const Vec3 position = placed.position;
  absl::InlinedVector<HalfSpace, 4> cutting;
  bool last_cuts = false;
  for (const HalfSpace& space : spaces) {
    const HalfSpace local = {space.normal * placed.rotation,
                             space.level - dot(space.normal, position)};
    if (-LocalExtent(shape, -local.normal) >= local.level) return {};
    last_cuts = LocalExtent(shape, local.normal) > local.level;
    if (last_cuts) cutting.push_back(local);
  }
  const Surface& surface = SurfaceOf(shape);
  const bool ball = !shape.mesh && shape.convex.kind == ConvexKind::kPoint &&
                    !shape.convex.planar;
  const Immersion local =
      cutting.empty() ? Immersion{surface.volume, surface.centroid}
      : ball && cutting.size() == 1 ? ImmerseBall(shape.convex, cutting[0])
                                    : ImmerseSurface(surface, cutting);
  return {local.volume, placed.rotation * local.centroid + position,
          last_cuts ? local.cut_area : 0};
}

float ExtentAlong(const PlacedShape& placed, Vec3 direction) {
  return LocalExtent(*placed.shape, direction * placed.rotation) +
         static_cast<float>(dot(placed.position, DVec3(direction)));
}

}  // namespace physd::internal
