#include "core/collision/meshes/piece_collider.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "core/base/tolerances.h"
#include "core/collision/meshes/bulk_patches.h"
#include "core/collision/meshes/triangle_batch.h"
#include "core/collision/speculation.h"

namespace physd::internal {

namespace {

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
    std::optional<BulkPatches> patches;
    TriangleBatch batch;
    const auto flush = [&] {
      if (!patches) patches.emplace(query_, b_, finder_);
      CollideInBulk(patches->bulk(), batch);
      AddBatch(*patches, batch);
      batch.elements.clear();
    };
    b_.ForEachElementOf(query_.a, query_.least_margin, [&](uint32_t element) {
      batch.elements.push_back(element);
      if (batch.elements.size() == TriangleBatch::kSize) flush();
    });
    if (!batch.elements.empty()) flush();
  }

  void AddBatch(const BulkPatches& patches, TriangleBatch& batch) {
    result_.reusable &= !patches.bulk().casts;
    for (uint32_t found = batch.found; found != 0; found &= found - 1) {
      const int lane = std::countr_zero(found);
      AddFound(patches, batch.elements[lane], batch.results[lane]);
    }
    if (batch.left == 0) return;
    MeshView view(query_.a);
    for (uint32_t left = batch.left; left != 0; left &= left - 1)
      Sort(view.Element(batch.elements[std::countr_zero(left)]));
  }

  void AddFound(const BulkPatches& patches, uint32_t element,
                BulkResult& found) {
    result_.clearance = std::min(result_.clearance, found.gap);
    if (patches.Misses(found)) return;
    found.points.EraseIf([&](const PatchPoint& point) {
      const bool on_ridge =
          patches.MakeRidgePatch(element, found, point, reducer_.Next());
      if (on_ridge) reducer_.AddNext();
      return on_ridge || (point.id & BulkPointId::kPasses) != 0;
    });
    if (found.points.empty()) return;
    Patch& patch = reducer_.Next();
    patches.MakeFacePatch(element, found, patch);
    if ((patch.faces & Patch::kSupportsB) && !floor_) {
      const Vec3 normal = query_.a.rotation * found.normal;
      floor_ = {normal, b_.LowestAtStart(normal) - found.plane_gap};
    }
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
