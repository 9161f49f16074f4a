#include "core/collision/meshes/bulk_patches.h"

#include <algorithm>
#include <array>
#include <span>

#include "core/base/tolerances.h"

namespace physd::internal {
namespace {

void SetCore(const ShapeData& shape, BulkQuery& bulk) {
  static constexpr std::array<Polytope::Edge, 1> kAxis = {{{0, 1}}};
  const Convex& convex = shape.convex;
  bulk.bounds = shape.bounds;
  bulk.center = convex.center;
  bulk.radius = convex.radius;
  bulk.spine = shape.spine;
  bulk.spine_reach = shape.spine_reach;
  bulk.slack = kSideSlackShare * convex.inner_radius;
  bulk.most_depth = kShallowShare * convex.inner_radius;
  if (convex.polytope != nullptr) {
    bulk.vertices = convex.polytope->vertices();
    bulk.edges = convex.polytope->edges();
    bulk.faces = convex.polytope->faces();
    return;
  }
  const size_t edges = convex.kind == ConvexKind::kSegment ? 1 : 0;
  bulk.vertices = std::span(convex.corners).first(1 + edges);
  bulk.edges = std::span(kAxis).first(edges);
}

float TurnSquared(const PairMotion& motion) {
  return LengthSquared(motion.b.turn - motion.a.turn);
}

// A motion in the pair's frame, as it moves points in the frame of `shape`.
Transform InFrameOf(const PlacedShape& shape, const Transform& move) {
  const Vec3 position = shape.position;
  return {transpose(shape.rotation) * (move.rotation * shape.rotation),
          (move.Apply(position) - position) * shape.rotation};
}

// A plane may be off along the path by as much as a recycled manifold may
// drift. Where vertices are cast, it stands in only for the ridges between
// them, which on a mesh that bends by an angle s rise by at most s / 2 of the
// core's reach.
float MostPathSlope(const CollisionQuery& query, const PairMotion& motion,
                    const BulkQuery& bulk) {
  const float tolerance =
      std::max(kNearGap * query.length_unit,
               std::min(kRecycleShare * query.Size(),
                        kRecycleDriftShare * query.least_margin));
  const float way = std::max({length(bulk.travel), bulk.swing, tolerance});
  if (!bulk.casts)
    return TurnSquared(motion) < Square(kSmoothTurn) ? tolerance / way : 0;
  return std::max(tolerance, kCastShare * query.b.shape->convex.inner_radius) /
         std::min(way, 0.5F * length(bulk.bounds.half_extents()));
}

void SetMotion(const CollisionQuery& query, const SweptPiece& b,
               const PatchFinder& finder, BulkQuery& bulk) {
  bulk.travel = finder.travel() * query.b.rotation;
  bulk.swing = finder.swing();
  bulk.least_margin = query.least_margin;
  bulk.margin_limit = query.margin_limit;
  bulk.resting_gap = kRestingGap * query.length_unit;
  bulk.fast = finder.IsFast();
  bulk.path_length = length(finder.travel()) + bulk.swing;
  bulk.casts = bulk.fast && bulk.radius == 0 &&
               TurnSquared(b.motion()) < Square(kBulkTurn);
  bulk.most_path_slope = MostPathSlope(query, b.motion(), bulk);
  if (bulk.casts)
    bulk.path = {InFrameOf(query.b, b.motion().SeenFromA(0.5F)),
                 InFrameOf(query.b, b.end())};
}

}  // namespace

bool SuitsBulk(const CollisionQuery& query) {
  const Convex& convex = query.b.shape->convex;
  return query.a.shape->kind == ShapeKind::kMesh &&
         query.b.shape->kind == ShapeKind::kConvex && !convex.planar &&
         convex.HasFewVertices() && !convex.IsRoundedPolytope();
}

BulkPatches::BulkPatches(const CollisionQuery& query, const SweptPiece& b,
                         const PatchFinder& finder)
    : query_(query), b_(b), finder_(finder) {
  bulk_.mesh = &*query.a.shape->mesh;
  bulk_.origin =
      MeshOrigin::At(query.b.position - query.a.position, query.a.rotation);
  bulk_.origin.residue = bulk_.origin.residue * query.a.rotation;
  bulk_.axes = transpose(query.a.rotation) * query.b.rotation;
  SetCore(*query.b.shape, bulk_);
  SetMotion(query, b, finder, bulk_);
}

// The true normal is that of the core's face, or is square to both edges. It
// counts if neither the core nor the mesh reaches past the point along it.
bool BulkPatches::MakeRidgePatch(uint32_t element, const BulkResult& found,
                                 const PatchPoint& point, Patch& patch) const {
  if ((point.id & BulkPointId::kMayBeRidge) == 0 || bulk_.radius > 0)
    return false;
  const uint32_t index = point.id & BulkPointId::kIndex;
  const uint32_t part = point.id >> BulkPointId::kPartShift & 3;
  const bool on_face = (point.id & BulkPointId::kCorner) != 0;
  const uint32_t other = on_face ? part : (part + 1) % 3;
  Vec3 normal;
  if (on_face) {
    normal = bulk_.axes * -bulk_.faces[index].normal;
  } else {
    const auto corners = bulk_.mesh->Corners(element);
    const auto [first, second] = bulk_.edges[index];
    normal = NormalizeOr(
        cross(bulk_.axes * (bulk_.vertices[second] - bulk_.vertices[first]),
              corners[other] - corners[part]),
        found.normal);
    normal *= SignOf(dot(normal, found.normal));
    const Vec3 local = normal * bulk_.axes;
    if (b_.piece().convex.polytope->RangeAlong(local).first <
        dot(point.position, local) - bulk_.slack)
      return false;
  }
  // IsExposed also accepts the seam between two triangles in one plane, if the
  // normal is theirs. That must not stop a point that meets the plane only
  // beyond the triangle.
  const bool passes_seam =
      (point.id & BulkPointId::kPasses) != 0 &&
      LengthSquared(normal - found.normal) < Square(kFaceSnapAngle);
  if (passes_seam ||
      !bulk_.mesh->IsExposed(element, 1U << part | 1U << other, normal))
    return false;
  patch.Reset(query_.a.rotation * normal, 0, 0, on_face ? Patch::kFaceOfB : 0);
  patch.points.push_back(
      {query_.b.rotation * point.position + Vec3(query_.b.position),
       point.separation * dot(normal, found.normal),
       (point.id & ~BulkPointId::kPasses) + element * kElementIdFactor});
  return true;
}

void BulkPatches::MoveToHit(float time, Patch& patch) const {
  const Transform move = b_.motion().SeenFromA(time);
  const float start = patch.LeastSeparation();
  for (PatchPoint& point : patch.points) {
    const Vec3 moved = move.Apply(point.position);
    point.separation += dot(moved - point.position, patch.normal);
    point.position = moved;
  }
  finder_.RewindToStart(time, start, patch);
}

void BulkPatches::MakeFacePatch(uint32_t element, const BulkResult& found,
                                Patch& patch) const {
  const bool supports =
      found.plane_gap > found.gap - kNearGap * query_.length_unit;
  patch.Reset(query_.a.rotation * found.normal, 0, bulk_.radius,
              Patch::kFaceOfA | (supports ? Patch::kSupportsB : 0));
  const Transform to_surface = {
      query_.b.rotation, Vec3(query_.b.position) - patch.normal * bulk_.radius};
  for (const PatchPoint& point : found.points) {
    // The id of a vertex is the same over any triangle.
    const uint32_t id = point.id <= BulkPointId::kIndex
                            ? point.id
                            : point.id + element * kElementIdFactor;
    patch.points.push_back(
        {to_surface.Apply(point.position), point.separation, id});
  }
  // A core that turns far hits with other arms than it starts with.
  if (found.time > 0 && found.time <= 1 &&
      TurnSquared(b_.motion()) > Square(kSmoothTurn))
    MoveToHit(found.time, patch);
}

}  // namespace physd::internal
