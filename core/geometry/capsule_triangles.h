// Measures and casts a capsule or a sphere against sixteen triangles at once.
// The results are the same on every SIMD target.
#ifndef PHYSD_CORE_GEOMETRY_CAPSULE_TRIANGLES_H_
#define PHYSD_CORE_GEOMETRY_CAPSULE_TRIANGLES_H_

#include <array>
#include <bit>
#include <cstdint>

#include "core/geometry/convex.h"
#include "core/geometry/separation.h"
#include "core/geometry/shape_data.h"

namespace physd::internal {

struct CapsuleBatch {
  static constexpr int kMost = 16;

  CapsuleBatch() = default;
  CapsuleBatch(const NearItems& near, const MeshView& view) {
    for (uint32_t left = near.slots; left != 0; left &= left - 1) {
      const uint32_t element = near.items[std::countr_zero(left)];
      Add(element, view.Corners(element));
    }
  }

  // Whether the kernels can stand in for FindSeparation and Cast.
  static bool Suits(const Convex& convex) {
    return convex.kind <= ConvexKind::kSegment && convex.radius > 0 &&
           !convex.planar;
  }
  // Their normals are offsets about a radius long, between points that are
  // rounded as the corners are. So the corners must not be too far away.
  bool Resolves(const Convex& capsule) const {
    constexpr float kMostRadii = 1000;
    return MaxComponent(reach) < kMostRadii * capsule.radius;
  }

  void Add(uint32_t element, const std::array<Vec3, 3>& triangle) {
    for (int i = 0; i < 3; ++i) {
      corners[i][count] = triangle[i];
      reach = max(reach, abs(triangle[i]));
    }
    elements[count++] = element;
  }
  // A bit for each triangle.
  uint32_t lanes() const { return (1U << count) - 1; }

  int count = 0;
  // The greatest size of any coordinate.
  Vec3 reach{0};
  std::array<uint32_t, kMost> elements;
  std::array<std::array<Vec3, kMost>, 3> corners;
};

// A region of a mesh, in its frame, that holds a convex shape within `bounds`.
// The shape's radius rounds its corners, which leaves out most of the ground
// under a capsule.
inline RoundedBounds RegionOf(const Convex& convex, const Bounds& bounds,
                              const PlacedShape& mesh) {
  return {mesh.ToLocal(bounds.Grown(-convex.radius)), convex.radius};
}

// Calls visit(batch) for the elements that have been found, as `view` places
// them.
template <typename Visit>
void ForEachBatch(const FoundElements& found, const MeshView& view,
                  Visit visit) {
  CapsuleBatch batch;
  found.ForEach([&](uint32_t element) {
    batch.Add(element, view.Corners(element));
    if (batch.count < CapsuleBatch::kMost) return;
    visit(batch);
    batch.count = 0;
    batch.reach = Vec3(0);
  });
  if (batch.count > 0) visit(batch);
}

// How a capsule lies to each triangle, at a time of that triangle's own. Where
// its axis touches one, the normal means nothing.
struct CapsuleGaps {
  using Lanes = std::array<float, CapsuleBatch::kMost>;

  // From the triangle to the capsule.
  Separation At(int lane) const {
    return {{normal[0][lane], normal[1][lane], normal[2][lane]},
            distance[lane],
            {point[0][lane], point[1][lane], point[2][lane]}};
  }

  alignas(64) Lanes time;
  Lanes distance;
  std::array<Lanes, 3> normal;
  std::array<Lanes, 3> point;
};

struct CapsuleCast {
  // In one unit of time.
  Vec3 travel;
  float last_time;
  // It stops at a distance within `tolerance` above `target`.
  float target;
  float tolerance;
};

struct CapsuleKernels {
  // For the widest vectors that this processor has.
  static const CapsuleKernels& Best();

  // Fills in the gaps at time zero. Returns the lanes within `limit`.
  uint32_t (*measure)(const Convex& capsule, const CapsuleBatch& batch,
                      float limit, CapsuleGaps& gaps);
  // Goes on from the gaps of `lanes`. Returns those that reach the target.
  uint32_t (*advance)(const Convex& capsule, const CapsuleBatch& batch,
                      const CapsuleCast& cast, uint32_t lanes,
                      CapsuleGaps& gaps);
};

// Calls visit(lane, measured) for each triangle that may be within `limit` of
// `convex`. If it is measured, then it is clear and `gaps` has its separation.
// The others are for GJK.
template <typename Visit>
void ForEachNearTriangle(const Convex& convex, const CapsuleBatch& batch,
                         float limit, CapsuleGaps& gaps, Visit visit) {
  const bool direct = CapsuleBatch::Suits(convex) && batch.Resolves(convex);
  for (uint32_t near =
           direct ? CapsuleKernels::Best().measure(convex, batch, limit, gaps)
                  : batch.lanes();
       near != 0; near &= near - 1) {
    const int lane = std::countr_zero(near);
    visit(lane, direct && gaps.distance[lane] >= 0);
  }
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_CAPSULE_TRIANGLES_H_
