#include "core/mechanics/characters/move_cast.h"

#include <bit>
#include <utility>

#include "core/base/tolerances.h"
#include "core/geometry/time_of_impact.h"

namespace physd::internal {

void MoveCast::Against(const Obstacle& obstacle, const Convex& part,
                       const SweptBounds& path) {
  if (obstacle.shape.shape->mesh) return AgainstMesh(obstacle, part, path);
  obstacle.shape.ForEachPiece(path.Total(), [&](const Piece& piece) {
    AgainstPiece(obstacle, piece, part);
  });
}

// A long path is searched from near to far, and no farther than the first hit.
void MoveCast::AgainstMesh(const Obstacle& obstacle, const Convex& part,
                           const SweptBounds& path) {
  const PlacedShape& shape = obstacle.shape;
  const Mesh& mesh = *shape.shape->mesh;
  MeshView view(shape);
  const auto visit = [&](const CapsuleBatch& batch) {
    AgainstBatch(obstacle, batch, view, part);
  };
  if (AxesAbove(abs(path.travel), 2 * path.start.half_extents()) == 0)
    return ForEachBatch(
        FoundElements(mesh, RegionOf(part, path.Total(), shape)), view, visit);
  mesh.Cast({shape.ToLocal(path.start), path.travel * shape.rotation}, share_,
            [&](const NearItems& near) { visit(CapsuleBatch(near, view)); });
}

// The kernels do what AgainstPiece does, for the triangles that start clear.
void MoveCast::AgainstBatch(const Obstacle& obstacle, const CapsuleBatch& batch,
                            MeshView& view, const Convex& part) {
  const CapsuleKernels& kernels = CapsuleKernels::Best();
  const Vec3 move = motion_.b.travel;
  CapsuleGaps gaps;
  uint32_t lanes = 0;
  ForEachNearTriangle(
      part, batch, length(move) + skin_, gaps, [&](int lane, bool measured) {
        if (measured) {
          lanes |= Approaches(gaps.At(lane)) << lane;
        } else {
          AgainstPiece(obstacle, view.Element(batch.elements[lane]), part);
        }
      });
  if (lanes == 0) return;
  const float tolerance = kCharacterCastShare * skin_;
  CapsuleGaps onward = gaps;
  lanes = kernels.advance(
      part, batch, {move, 1, kBlockingShare * skin_, tolerance}, lanes, onward);
  lanes =
      kernels.advance(part, batch, {move, 1, skin_, tolerance}, lanes, gaps);
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    Offer(obstacle, gaps.time[lane], gaps.At(lane));
  }
}

void MoveCast::AgainstPiece(const Obstacle& obstacle, const Piece& piece,
                            const Convex& part) {
  const float limit = length(motion_.b.travel) + skin_;
  const float tolerance = kCharacterCastShare * skin_;
  const Separation start = obstacle.Measure(piece.convex, part, limit);
  if (start.distance > limit || !Approaches(start) ||
      !Cast(piece.convex, part, motion_, start, kBlockingShare * skin_,
            tolerance))
    return;
  if (const auto hit =
          Cast(piece.convex, part, motion_, start, skin_, tolerance))
    Offer(obstacle, hit->time, hit->separation);
}

bool MoveCast::Approaches(const Separation& start) const {
  const Vec3 move = motion_.b.travel;
  return dot(move, start.normal) < -kLeastCornerWeight * length(move);
}

// In a tie, a face is nearer than its neighbours' edges.
void MoveCast::Offer(const Obstacle& obstacle, float time,
                     const Separation& found) {
  if (!obstacle.Holds(found) ||
      std::pair(share_, distance_) <= std::pair(time, found.distance))
    return;
  share_ = time;
  distance_ = found.distance;
  first_ = {time, found.normal, obstacle.collider};
}

}  // namespace physd::internal
