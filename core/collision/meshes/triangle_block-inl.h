// Triangles as planes in the frame of a convex core, one in each lane: see
// triangle_batch.h. Included once for each SIMD target.
#if defined(PHYSD_CORE_COLLISION_MESHES_TRIANGLE_BLOCK_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_COLLISION_MESHES_TRIANGLE_BLOCK_INL_H_
#undef PHYSD_CORE_COLLISION_MESHES_TRIANGLE_BLOCK_INL_H_
#else
#define PHYSD_CORE_COLLISION_MESHES_TRIANGLE_BLOCK_INL_H_
#endif

#include <array>
#include <span>

#include "core/base/tolerances.h"
#include "core/collision/meshes/triangle_batch.h"
#include "core/math/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

HWY_INLINE WideVector Normalized(const WideVector& v) {
  return v * Reciprocal(hn::Sqrt(Dot(v, v)));
}

// The dot products with the columns.
HWY_INLINE WideVector InAxes(const WideVector& v, const Mat3& axes) {
  return {Dot(v, SplatVector(axes[0])), Dot(v, SplatVector(axes[1])),
          Dot(v, SplatVector(axes[2]))};
}

struct WidePlane {
  HWY_INLINE Wide HeightOf(const WideVector& point) const {
    return Fused(normal.x, point.x,
                 Fused(normal.y, point.y, Fused(normal.z, point.z, level)));
  }

  // As it is seen by what `move` has moved.
  HWY_INLINE WidePlane SeenAfter(const Transform& move) const {
    return {InAxes(normal, move.rotation),
            HeightOf(SplatVector(move.position))};
  }

  WideVector normal;
  // The height of the origin.
  Wide level;
};

// This says which side of a triangle the core is on. A wide slab's centre would
// not: it can be behind the plane of a sloping triangle that is under its rim.
HWY_INLINE WideVector NearestOfSpine(const BulkQuery& query,
                                     const WideVector& point) {
  const WideVector low = SplatVector(query.center - query.spine);
  const WideVector high = SplatVector(query.center + query.spine);
  return {Smaller(Larger(point.x, low.x), high.x),
          Smaller(Larger(point.y, low.y), high.y),
          Smaller(Larger(point.z, low.z), high.z)};
}

// Planes are made in the mesh's axes, and only their normals are turned. The
// corners of a large triangle would lose too much in being turned.
struct TriangleBlock {
  // Spare lanes repeat the last element.
  HWY_INLINE void LoadFaces(const BulkQuery& query,
                            std::span<const uint32_t> elements) {
    std::array<std::array<Vec3, 3>, kLanes> loaded;
    for (size_t lane = 0; lane < elements.size(); ++lane)
      loaded[lane] = query.mesh->Corners(elements[lane]);
    for (int i = 0; i < 3; ++i) {
      const WideQuad corner = LoadQuads([&](size_t lane) HWY_ATTR {
        return &loaded[std::min(lane, elements.size() - 1)][i];
      });
      corners[i] = corner.xyz - SplatVector(query.origin.rounded) -
                   SplatVector(query.origin.remainder) +
                   SplatVector(query.origin.residue);
    }
    front = Normalized(Cross(corners[1] - corners[0], corners[2] - corners[0]));
    const WideVector normal = InAxes(front, query.axes);
    const Wide level = Dot(front, corners[0]);
    const Wide height =
        Dot(normal, NearestOfSpine(query, InAxes(corners[0], query.axes))) -
        level;
    const Wide side = hn::IfThenElse(height < Zeros(), Splat(-1), Splat(1));
    spine_height = height * side;
    mesh_normal = front * side;
    // Heights above it are those of the surface, and not of the core.
    face = {normal * side, hn::Neg(level * side) - Splat(query.radius)};
  }

  // Side i runs from corner i to the next. It is moved out by the slack.
  HWY_INLINE void LoadSides(const BulkQuery& query) {
    for (int i = 0; i < 3; ++i) {
      const WideVector outward =
          Normalized(Cross(corners[(i + 1) % 3] - corners[i], front));
      sides[i] = {InAxes(outward, query.axes),
                  hn::Neg(Dot(outward, corners[i])) - Splat(query.slack)};
    }
  }

  // How far a point lies outside the triangle's prism.
  HWY_INLINE Wide Outside(const WideVector& point) const {
    return Larger(Larger(sides[0].HeightOf(point), sides[1].HeightOf(point)),
                  sides[2].HeightOf(point));
  }

  // The lanes that have no bit count as sharp.
  HWY_INLINE void LoadFlatness(const Mesh& mesh,
                               std::span<const uint32_t> elements,
                               uint32_t lanes) {
    HWY_ALIGN float slopes[kLanes];
    HWY_ALIGN float radii[kLanes];
    hn::Store(Splat(kHuge), Tag(), slopes);
    hn::Store(Zeros(), Tag(), radii);
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      const Flatness flatness = mesh.FlatnessAt(elements[lane]);
      slopes[lane] = flatness.slope;
      radii[lane] = flatness.radius;
    }
    slope = hn::Load(Tag(), slopes);
    flat_radius = hn::Load(Tag(), radii);
  }

  // These are in the mesh's axes. The corners run counter-clockwise about
  // `front`, and `mesh_normal` faces the core.
  std::array<WideVector, 3> corners;
  WideVector front;
  WideVector mesh_normal;
  // These are in the core's frame.
  WidePlane face;
  std::array<WidePlane, 3> sides;
  // How far in front of the face the core's spine is.
  Wide spine_height;
  // See Flatness.
  Wide slope;
  Wide flat_radius;
};

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
