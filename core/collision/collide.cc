#include "core/collision/collide.h"

#include <algorithm>
#include <optional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "core/base/tolerances.h"
#include "core/collision/curved_support.h"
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
  const std::optional<float> gap =
      HasDirectPatch(query.a.shape->convex, query.b.shape->convex)
          ? PatchFinder(query, query.motion).FindDirectly(result.hint, patch)
          : std::nullopt;
  result.clearance = gap.value_or(0);
  result.reusable = true;
  if (!gap) FindByGjk(query, result, patch);
  if (!patch.points.empty() && query.motion.reach > 0 &&
      patch.rolling_radius_a > query.motion.reach &&
      FollowCurvedSupport(query.a.Whole().convex, query.b.Whole().convex,
                          query.motion, query.length_unit, patch))
    result.reusable = false;
  reducer.AddNext();
}

// One piece of b against all of a, where either is a mesh or a plane.
class PieceCollider {
 public:
  PieceCollider(const CollisionQuery& query, const SweptPiece& b,
                PatchReducer& reducer, Collision& result)
      : query_(query),
        b_(b),
        finder_(query, b.motion()),
        reducer_(reducer),
        result_(result) {}

  // The elements that are near now go first, since a face that b rests on makes
  // most of those ahead needless.
  void Run() {
    absl::InlinedVector<uint32_t, 64> ahead;
    b_.ForEachPieceOf(query_.a, query_.least_margin, [&](const Piece& a) {
      const Nearness nearness =
          a.mesh == nullptr
              ? Nearness::kNear
              : b_.Classify(a.convex, query_.least_margin,
                            kLookAheadShare * query_.least_margin);
      if (nearness == Nearness::kNear) Add(a);
      if (nearness == Nearness::kAhead) ahead.push_back(a.element);
    });
    if (!ahead.empty()) AddAhead(ahead);
    result_.reusable &= !finder_.has_cast();
  }

 private:
  // A face that holds b for the whole step, so that b stays in front of it.
  struct Floor {
    Vec3 normal;
    float level;
  };

  void Add(const Piece& a) {
    SeparationHint own_hint;
    const bool whole = a.mesh == nullptr && b_.piece().mesh == nullptr;
    Patch& patch = reducer_.Next();
    const float gap =
        finder_.Find(a, b_.piece(), whole ? result_.hint : own_hint, patch);
    result_.clearance = std::min(result_.clearance, gap);
    for (PatchPoint& point : patch.points)
      point.id += a.element * 0x9E3779B1 + b_.piece().element * 0x85EBCA77;
    if (!floor_ && !patch.points.empty() && (patch.faces & Patch::kSupportsB))
      floor_ = {patch.normal, a.convex.Extent(patch.normal)};
    reducer_.AddNext();
  }

  // A body that tips may bring another part down past the face's plane.
  bool TipsPast(const Floor& floor) const {
    const float lowest = b_.LowestAtStart(floor.normal);
    const float fall = std::min(0.0F, dot(b_.motion().Travel(), floor.normal));
    return b_.LowestEver(floor.normal, lowest) - fall <
           lowest - query_.least_margin;
  }

  void AddAhead(std::span<const uint32_t> elements) {
    const bool held = floor_ && !TipsPast(*floor_);
    const Floor floor = held ? *floor_ : Floor{Vec3(0), -kHuge};
    const float tolerance = kNearGap * query_.length_unit;
    MeshView view(query_.a);
    for (const uint32_t element : elements) {
      const Piece& a = view.Element(element);
      if (a.convex.Extent(floor.normal) > floor.level + tolerance) Add(a);
    }
  }

  const CollisionQuery& query_;
  const SweptPiece& b_;
  PatchFinder finder_;
  PatchReducer& reducer_;
  Collision& result_;
  std::optional<Floor> floor_;
};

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
                      PieceCollider(query, piece, reducer, result).Run();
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
