// The mid phase: finds the pieces of two shapes that come near each other
// during a motion. The cost follows what is near each piece's own path, so a
// mesh that turns above another, or a log on a fine one, leaves most triangles
// unread.
#ifndef PHYSD_CORE_GEOMETRY_PIECE_PAIRS_H_
#define PHYSD_CORE_GEOMETRY_PIECE_PAIRS_H_

#include <cstdint>
#include <optional>

#include "core/geometry/pair_motion.h"
#include "core/geometry/shape_data.h"

namespace physd::internal {

enum class Nearness : uint8_t {
  kClear,
  // Beyond the margin at the start, but perhaps not later.
  kAhead,
  kNear,
};

// A piece of b over the whole motion, as seen from a.
class SweptPiece {
 public:
  // `end` is motion.SeenFromA(1).
  SweptPiece(const Piece& piece, const PairMotion& motion,
             const Transform& end);

  const Piece& piece() const { return piece_; }
  // With the reach of this piece.
  const PairMotion& motion() const { return motion_; }
  const Transform& end() const { return end_; }
  Convex& convex() { return piece_.convex; }

  // The height along the unit `direction` of its lowest point, at the start.
  float LowestAtStart(Vec3 direction) const {
    return -piece_.convex.Extent(-direction);
  }
  // A bound on that over the whole motion.
  float LowestEver(Vec3 direction, float at_start) const;

  // How it lies to an element of a mesh, by two separating axes. It is kClear
  // if the gap is over `margin` at the start, and stays over `later_margin`.
  Nearness Classify(const Convex& element, float margin,
                    float later_margin) const;

  // Calls visit(piece_a) for at least the pieces that come within `margin`.
  template <typename Visit>
  void ForEachPieceOf(const PlacedShape& a, float margin, Visit visit) const {
    if (a.shape->kind != ShapeKind::kMesh)
      return a.ForEachPiece(BoundsAlong(Mat3(1)).Total().Grown(margin), visit);
    MeshView view(a);
    ForEachElementOf(a, margin,
                     [&](uint32_t element) { visit(view.Element(element)); });
  }

  // The same for a mesh, with the elements' numbers.
  template <typename Visit>
  void ForEachElementOf(const PlacedShape& a, float margin, Visit visit) const {
    const Mesh& mesh = *a.shape->mesh;
    const SweptBounds bounds = BoundsInMesh(a, margin);
    if (const auto box = TighterBox(a, bounds, margin))
      return FoundElements(mesh, bounds.Total(), *box).ForEach(visit);
    FoundElements(mesh, bounds).ForEach(visit);
  }

 private:
  SweptBounds BoundsAlong(const Mat3& axes) const;
  SweptBounds BoundsInMesh(const PlacedShape& mesh, float margin) const;
  std::optional<OrientedBounds> TighterBox(const PlacedShape& mesh,
                                           const SweptBounds& bounds,
                                           float margin) const;
  Vec3 SideAxis(const Convex& element) const;

  Piece piece_;
  PairMotion motion_;
  Curvature curvature_;
  const Transform& end_;
};

// Calls visit(SweptPiece&) for the pieces of b that may come within `margin` of
// a's bounds.
template <typename Visit>
void ForEachSweptPiece(const PlacedShape& a, const PlacedShape& b,
                       const PairMotion& motion, float margin, Visit visit) {
  const Transform end = motion.SeenFromA(1);
  const auto visit_swept = [&](const Piece& piece) {
    SweptPiece swept(piece, motion, end);
    visit(swept);
  };
  if (b.shape->kind == ShapeKind::kConvex) return visit_swept(b.Whole());
  const Bounds shared = a.GetBounds()
                            .Swept(-motion.Travel())
                            .Grown(margin + motion.Swing())
                            .Clipped(b.GetBounds());
  const bool both_planes =
      a.shape->kind == ShapeKind::kPlane && b.shape->kind == ShapeKind::kPlane;
  if (!shared.empty() && !both_planes) b.ForEachPiece(shared, visit_swept);
}

// Calls visit(piece_a, piece_b) for the pieces that may come within `margin` of
// each other.
template <typename Visit>
void ForEachPiecePair(const PlacedShape& a, const PlacedShape& b,
                      const PairMotion& motion, float margin, Visit visit) {
  if (a.shape->kind == ShapeKind::kConvex &&
      b.shape->kind == ShapeKind::kConvex)
    return visit(a.Whole(), b.Whole());
  ForEachSweptPiece(a, b, motion, margin, [&](const SweptPiece& swept) {
    swept.ForEachPieceOf(a, margin, [&](const Piece& piece) {
      if (piece.mesh == nullptr ||
          swept.Classify(piece.convex, margin, margin) != Nearness::kClear)
        visit(piece, swept.piece());
    });
  });
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_PIECE_PAIRS_H_
