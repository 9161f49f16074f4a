#include "core/collision/meshes/piece_collider.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "core/base/tolerances.h"
#include "core/collision/meshes/triangle_batch.h"
#include "core/collision/speculation.h"

namespace physd::internal {

namespace {

bool SuitsBulk(const CollisionQuery& query) {
  const Convex& convex = query.b.shape->convex;
  return query.a.shape->kind == ShapeKind::kMesh &&
         query.b.shape->kind == ShapeKind::kConvex && !convex.planar &&
         (convex.polytope != nullptr ? !convex.polytope->edges().empty()
                                     : convex.HasVertices());
}

void SetCore(const ShapeData& shape, BulkQuery& bulk) {
  static constexpr std::array<Polytope::Edge, 1> kAxis = {{{0, 1}}};
  const Convex& convex = shape.convex;
  bulk.bounds = shape.bounds;
  bulk.center = convex.center;
  bulk.radius = convex.radius;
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

// A plane may be off along the path by as much as a recycled manifold may
// drift.
void SetMotion(const CollisionQuery& query, const PairMotion& motion,
               const PatchFinder& finder, BulkQuery& bulk) {
  const float travel = length(finder.travel());
  bulk.travel = finder.travel() * query.b.rotation;
  bulk.swing = finder.swing();
  bulk.least_margin = query.least_margin;
  bulk.margin_limit = query.margin_limit;
  bulk.resting_gap = kRestingGap * query.length_unit;
  bulk.fast = finder.IsFast();
  bulk.path_length = travel + bulk.swing;
  const float tolerance =
      std::max(kNearGap * query.length_unit,
               std::min(kRecycleShare * query.Size(),
                        kRecycleDriftShare * query.least_margin));
  const bool whirls =
      !(LengthSquared(motion.b.turn - motion.a.turn) < Square(kSmoothTurn));
  bulk.most_path_slope =
      whirls ? 0 : tolerance / std::max({travel, bulk.swing, tolerance});
}

// The frame is made as MeshView makes its own, which keeps the precision of the
// near triangles of a wide mesh.
BulkQuery BulkQueryOf(const CollisionQuery& query, const PairMotion& motion,
                      const PatchFinder& finder) {
  const DMat3 rotation = query.a.rotation.Precise();
  const DVec3 offset = query.b.position - query.a.position;
  const DVec3 origin = offset * rotation;
  BulkQuery bulk = {.mesh = &*query.a.shape->mesh, .origin = origin};
  bulk.remainder = origin - DVec3(bulk.origin);
  bulk.residue = Vec3(rotation * origin - offset) * query.a.rotation;
  bulk.axes = transpose(query.a.rotation) * query.b.rotation;
  SetCore(*query.b.shape, bulk);
  SetMotion(query, motion, finder, bulk);
  return bulk;
}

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
    if (SuitsBulk(query_)) {
      AddInBulk();
    } else {
      b_.ForEachPieceOf(query_.a, query_.least_margin,
                        [&](const Piece& a) { Sort(a); });
    }
    if (!ahead_.empty()) AddAhead();
    result_.reusable &= !finder_.has_cast();
  }

 private:
  // A face that holds b for the whole step, so that b stays in front of it.
  struct Floor {
    Vec3 normal;
    float level;
  };

  void Sort(const Piece& a) {
    const Nearness nearness =
        a.mesh == nullptr ? Nearness::kNear
                          : b_.Classify(a.convex, query_.least_margin,
                                        kLookAheadShare * query_.least_margin);
    if (nearness == Nearness::kNear) Add(a);
    if (nearness == Nearness::kAhead) ahead_.push_back(a.element);
  }

  void AddInBulk() {
    std::optional<BulkQuery> bulk;
    TriangleBatch batch;
    const auto flush = [&] {
      if (!bulk) bulk = BulkQueryOf(query_, b_.motion(), finder_);
      CollideInBulk(*bulk, batch);
      AddBatch(batch);
      batch.elements.clear();
    };
    b_.ForEachElementOf(query_.a, query_.least_margin, [&](uint32_t element) {
      batch.elements.push_back(element);
      if (batch.elements.size() == TriangleBatch::kSize) flush();
    });
    if (!batch.elements.empty()) flush();
  }

  void AddBatch(const TriangleBatch& batch) {
    for (uint32_t found = batch.found; found != 0; found &= found - 1)
      AddFound(batch.results[std::countr_zero(found)]);
    if (batch.left == 0) return;
    MeshView view(query_.a);
    for (uint32_t left = batch.left; left != 0; left &= left - 1)
      Sort(view.Element(batch.elements[std::countr_zero(left)]));
  }

  void AddFound(const BulkResult& found) {
    result_.clearance = std::min(result_.clearance, found.gap);
    if (found.points.empty()) return;
    const float radius = b_.piece().convex.radius;
    const bool supports =
        found.plane_gap > found.gap - kNearGap * query_.length_unit;
    Patch& patch = reducer_.Next();
    patch.Reset(query_.a.rotation * found.normal, 0, radius,
                Patch::kFaceOfA | (supports ? Patch::kSupportsB : 0));
    const Transform to_surface = {
        query_.b.rotation, Vec3(query_.b.position) - patch.normal * radius};
    for (const PatchPoint& point : found.points)
      patch.points.push_back(
          {to_surface.Apply(point.position), point.separation, point.id});
    if (supports && !floor_)
      floor_ = {patch.normal, dot(patch.points[0].position, patch.normal) -
                                  patch.points[0].separation};
    reducer_.AddNext();
  }

  void Add(const Piece& a) {
    SeparationHint own_hint;
    const bool whole = a.mesh == nullptr && b_.piece().mesh == nullptr;
    Patch& patch = reducer_.Next();
    const float gap =
        finder_.Find(a, b_.piece(), whole ? result_.hint : own_hint, patch);
    result_.clearance = std::min(result_.clearance, gap);
    for (PatchPoint& point : patch.points)
      point.id +=
          a.element * kElementIdFactor + b_.piece().element * 0x85EBCA77;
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

  void AddAhead() {
    const bool held = floor_ && !TipsPast(*floor_);
    const Floor floor = held ? *floor_ : Floor{Vec3(0), -kHuge};
    const float tolerance = kNearGap * query_.length_unit;
    MeshView view(query_.a);
    for (const uint32_t element : ahead_) {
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
  absl::InlinedVector<uint32_t, 64> ahead_;
};

}  // namespace

void CollidePiece(const CollisionQuery& query, const SweptPiece& b,
                  PatchReducer& reducer, Collision& result) {
  PieceCollider(query, b, reducer, result).Run();
}

}  // namespace physd::internal
