#include "core/geometry/shape_data.h"

#include <algorithm>
#include <cmath>

#include "core/base/tolerances.h"
#include "core/geometry/separation.h"

namespace physd::internal {

float ShapeData::SpinReach(Vec3 point) const {
  if (polytope) {
    float farthest = 0;
    for (Vec3 vertex : polytope->vertices()) {
      farthest = std::max(farthest, LengthSquared(vertex - point));
    }
    return std::sqrt(farthest);
  }
  const Vec3 half = bounds.half_extents() - Vec3(convex.radius);
  return length(abs(point - bounds.center()) + half);
}

MeshView::MeshView(const PlacedShape& placed)
    : piece_{placed.shape->convex, &*placed.shape->mesh},
      origin_(MeshOrigin::At(-placed.position, placed.rotation)) {
  Convex& convex = piece_.convex;
  convex.kind = convex.planar ? ConvexKind::kSegment : ConvexKind::kTriangle;
  convex.frame.rotation = placed.rotation;
  convex.center =
      placed.rotation * piece_.mesh->bounds().center() + Vec3(placed.position);
}

Piece PlacedShape::Slab(const Bounds& region) const {
  const Vec3 up = rotation[1] * shape->plane_side;
  const auto height =
      static_cast<float>(dot(DVec3(region.center()) - position, DVec3(up)));
  // Wide and deep enough that the way out of it is always upward.
  const float half = 4 * length(region.half_extents()) +
                     2 * std::max(0.0F, -height) + 1e-3F * std::abs(height) +
                     1e-3F;
  Piece piece = {shape->convex};
  piece.convex.center = region.center() - up * (height + half);
  piece.convex.inner_radius = half;
  piece.convex.kind = ConvexKind::kBox;
  piece.convex.size = {half, half, piece.convex.planar ? 0 : half};
  piece.convex.frame = {rotation, piece.convex.center};
  return piece;
}

// A plane's own bounds are so large that a float could not add its position.
// Only one that is square to an axis has a side at all.
Bounds PlacedShape::BoundsOfPlane() const {
  const Vec3 up = rotation[1] * shape->plane_side;
  Bounds bounds = Bounds::Around(Vec3(0), 2 * shape->bounds.half_extents());
  const int axis = LargestAxis(abs(up));
  if (up.With(axis, 0) != Vec3(0)) return bounds;
  const auto level = static_cast<float>(position[axis]);
  Vec3& side = up[axis] > 0 ? bounds.high : bounds.low;
  side = side.With(axis, level + up[axis] * kRoundingShare * std::abs(level));
  return bounds;
}

Bounds PlacedShape::GetBounds() const {
  if (shape->kind == ShapeKind::kPlane) return BoundsOfPlane();
  if (shape->kind == ShapeKind::kConvex && shape->convex.radius > 0) {
    return Whole().convex.GetBounds();
  }
  return shape->bounds.Transformed(rotation, position);
}

std::optional<uint8_t> PlacedShape::MaterialNear(Vec3 point) const {
  if (!shape->HasMaterials()) return std::nullopt;
  const Mesh& mesh = *shape->mesh;
  const Vec3 local = (DVec3(point) - position) * rotation.Precise();
  return mesh.MaterialOfIndex(
      mesh.IndexOf(FindNearestElement(mesh, local).first));
}

bool PlacedShape::Contains(Vec3 point) const {
  const DVec3 local = (DVec3(point) - position) * rotation.Precise();
  if (shape->kind == ShapeKind::kPlane) return local.y * shape->plane_side <= 0;
  if (shape->mesh) return Encloses(*shape->mesh, local);
  const Convex& convex = shape->convex;
  return FindSeparation(
             convex, Convex::Point(local, convex.planar, convex.inner_radius),
             0)
             .distance <= 0;
}

Bounds PlacedShape::ToLocal(const Bounds& region) const {
  const Bounds local = region.Transformed(transpose(rotation), LocalOrigin());
  return local.Grown(1e-6F * abs(local.center()));
}

}  // namespace physd::internal
