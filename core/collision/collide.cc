#include "core/collision/collide.h"

#include <algorithm>
#include <optional>
#include <span>

#include "core/base/tolerances.h"
#include "core/collision/curved_support.h"
#include "core/collision/meshes/piece_collider.h"
#include "core/collision/reduction.h"
#include "core/collision/speculation.h"
#include "core/geometry/direct/direct_patch.h"
#include "core/geometry/piece_pairs.h"

namespace physd::internal {

namespace {

// Tells a cylinder how it turns, and returns whether its axis tilts.
bool NoteTurn(Vec3 turn, Convex& convex) {
  if (convex.kind != ConvexKind::kCylinder) return false;
  convex.turn = turn;
  return length(Across(turn, convex.frame.rotation[1])) > kRestingTurn;
}

// For a pair that no closed form settles.
void FindByGjk(const CollisionQuery& query, Collision& result, Patch& patch) {
  Piece a = query.a.Whole();
  Piece b = query.b.Whole();
  const Vec3 turn = query.motion.b.turn - query.motion.a.turn;
  const bool a_tilts = NoteTurn(-turn, a.convex);
  const bool b_tilts = NoteTurn(turn, b.convex);
  PairMotion motion = query.motion;
  if (motion.reach > 0) motion.reach = ReachAboutAxis(b.convex, motion);
  PatchFinder finder(query, motion);
  result.clearance = finder.Find(a, b, result.hint, patch);
  result.reusable = !finder.has_cast() && !a_tilts && !b_tilts;
}

void CollideConvex(const CollisionQuery& query, PatchReducer& reducer,
                   Collision& result) {
  Patch& patch = reducer.Next();
  PatchFinder finder(query, query.motion);
  if (const OptionalGap gap = finder.FindDirectly(result.hint, patch)) {
    result.clearance = *gap;
    result.reusable = !finder.has_cast();
  } else {
    FindByGjk(query, result, patch);
  }
  if (!patch.points.empty() && query.motion.reach > 0 &&
      patch.rolling_radius_a > query.motion.reach &&
      FollowCurvedSupport(query.a.Whole().convex, query.b.Whole().convex,
                          query.motion, query.length_unit, patch))
    result.reusable = false;
  reducer.AddNext();
}

void CollidePieces(const CollisionQuery& query, PatchReducer& reducer,
                   Collision& result) {
  const bool mesh_a = query.a.shape->kind == ShapeKind::kMesh;
  const bool mesh_b = query.b.shape->kind == ShapeKind::kMesh;
  const float skin = mesh_a && mesh_b ? std::min(kMeshSkin * query.length_unit,
                                                 kMeshSkinShare * query.Size())
                                      : 0;
  result.reusable = true;
  result.clearance = mesh_a || mesh_b ? query.least_margin : kHuge;
  ForEachSweptPiece(query.a, query.b, query.motion, query.least_margin + skin,
                    [&](SweptPiece& piece) {
                      piece.convex().radius += skin;
                      result.reusable &=
                          !NoteTurn(query.motion.b.turn - query.motion.a.turn,
                                    piece.convex());
                      CollidePiece(query, piece, reducer, result);
                    });
}

}  // namespace

void Collide(const CollisionQuery& query, Collision& result) {
  PatchReducer reducer(query, result.patches);
  const bool convex = query.a.shape->kind == ShapeKind::kConvex &&
                      query.b.shape->kind == ShapeKind::kConvex;
  convex ? CollideConvex(query, reducer, result)
         : CollidePieces(query, reducer, result);
  reducer.Finish();
}

}  // namespace physd::internal
