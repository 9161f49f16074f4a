#ifndef PHYSD_CORE_GEOMETRY_SHAPE_DATA_H_
#define PHYSD_CORE_GEOMETRY_SHAPE_DATA_H_

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "core/geometry/convex.h"
#include "core/geometry/mass.h"
#include "core/geometry/mesh.h"
#include "core/geometry/mesh_volume.h"
#include "core/geometry/polytope.h"
#include "core/math/bounds.h"
#include "core/math/linear.h"

namespace physd::internal {

enum class ShapeKind : uint8_t { kConvex, kMesh, kPlane };

struct Surface;

// What a Shape holds. It never moves, since `convex` points into it.
class ShapeData {
 public:
  // The farthest that the surface lies from `point`, less any radius that
  // rounds it: turning about `point` moves the surface by this per radian.
  float SpinReach(Vec3 point) const;

  bool HasMaterials() const {
    return kind == ShapeKind::kMesh && mesh->has_materials();
  }

  ShapeKind kind = ShapeKind::kConvex;
  // For a mesh or plane, only `planar` and `inner_radius` are set.
  Convex convex;
  std::optional<Polytope> polytope;
  std::optional<Mesh> mesh;
  // A plane's is up, or down if it is mirrored.
  float plane_side = 1;
  bool approximated = false;
  Bounds bounds;
  MassMoments moments;
  // What the guard keeps from passing through the level. A plane has none.
  InnerPoint inner;
  // Of a convex shape: the half extents of a box about its centre that lies
  // deep inside it, and the farthest that the surface is from that box. A
  // slab's is flat, a plank's a line, and a ball's a point.
  Vec3 spine{0};
  float spine_reach = 0;
  // The farthest that the surface of a core with vertices is from its centre.
  float outer_radius = 0;

  // Few shapes ever meet water, air or a blast, so SurfaceOf makes this on
  // first use.
  mutable std::once_flag surface_made;
  mutable std::shared_ptr<const Surface> surface;
};

// A convex part of a shape: all of it, an element of a mesh, or a slab of a
// plane.
struct Piece {
  Convex convex;
  const Mesh* mesh = nullptr;
  uint32_t element = 0;
};

// A shape in a frame near the work at hand. Its position is a double, so that
// the near triangles of a wide mesh keep their precision.
struct PlacedShape {
  Piece Whole() const {
    Piece piece = {shape->convex};
    // A shape's own frame is the identity, so there is nothing to multiply.
    Convex& convex = piece.convex;
    const Transform frame = {rotation, position};
    convex.center = frame.Apply(convex.center);
    if (convex.kind > ConvexKind::kTriangle) {
      convex.frame = frame;
    } else {
      convex.corners[0] = frame.Apply(convex.corners[0]);
      convex.corners[1] = convex.corners[2] = frame.Apply(convex.corners[1]);
    }
    return piece;
  }
  // The frame's origin, seen from the shape.
  DVec3 LocalOrigin() const { return -(position * rotation.Precise()); }
  // The number of the element that is nearest to `point`, if the shape has
  // materials.
  std::optional<uint8_t> MaterialNear(Vec3 point) const;

  // Whether a solid or a closed mesh surrounds the point.
  bool Contains(Vec3 point) const;

  // Enough of a plane to stand for it within `region`.
  Piece Slab(const Bounds& region) const;
  Bounds GetBounds() const;
  Bounds BoundsOfPlane() const;
  // `region` in the shape's own frame.
  Bounds ToLocal(const Bounds& region) const;

  // Calls visit(piece) for at least the pieces within `region`.
  template <typename Visit>
  void ForEachPiece(const Bounds& region, Visit visit) const;
  // The same along a path.
  template <typename Visit>
  void ForEachPieceAlong(const SweptBounds& region, Visit visit) const;

  const ShapeData* shape;
  Mat3 rotation;
  DVec3 position;
};

// A point in a mesh's frame, from which the near vertices of a wide mesh keep
// their precision in floats. Seen from it, a vertex v is at
// rotation * (v - rounded - remainder) + residue.
struct MeshOrigin {
  // `offset` is from the mesh's position to the point.
  static MeshOrigin At(const DVec3& offset, const Mat3& rotation) {
    const DMat3 precise = rotation.Precise();
    const DVec3 local = offset * precise;
    const Vec3 rounded = local;
    return {rounded, local - DVec3(rounded), precise * local - offset};
  }

  Vec3 rounded;
  Vec3 remainder;
  // The rotation is not quite orthogonal.
  Vec3 residue;
};

// Places a mesh's elements, one at a time.
class MeshView {
 public:
  explicit MeshView(const PlacedShape& placed);

  std::array<Vec3, 3> Corners(uint32_t element) const {
    std::array<Vec3, 3> corners = piece_.mesh->Corners(element);
    for (Vec3& corner : corners) {
      corner = piece_.convex.frame.rotation *
                   (corner - origin_.rounded - origin_.remainder) +
               origin_.residue;
    }
    return corners;
  }
  // Lasts until the next call.
  const Piece& Element(uint32_t element) {
    piece_.element = element;
    piece_.convex.corners = Corners(element);
    return piece_;
  }

 private:
  Piece piece_;
  MeshOrigin origin_;
};

template <typename Visit>
void PlacedShape::ForEachPiece(const Bounds& region, Visit visit) const {
  if (shape->kind != ShapeKind::kMesh) {
    visit(shape->kind == ShapeKind::kConvex ? Whole() : Slab(region));
    return;
  }
  MeshView view(*this);
  FoundElements(*shape->mesh, ToLocal(region)).ForEach([&](uint32_t element) {
    visit(view.Element(element));
  });
}

template <typename Visit>
void PlacedShape::ForEachPieceAlong(const SweptBounds& region,
                                    Visit visit) const {
  if (shape->kind != ShapeKind::kMesh)
    return ForEachPiece(region.Total(), visit);
  MeshView view(*this);
  FoundElements(*shape->mesh,
                SweptBounds{ToLocal(region.start), region.travel * rotation})
      .ForEach([&](uint32_t element) { visit(view.Element(element)); });
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_SHAPE_DATA_H_
