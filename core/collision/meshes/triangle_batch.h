// Collides a convex core with many triangles at once, one in each SIMD lane.
//
// Where a mesh has no sharp edge, nearly every contact is along a triangle's
// own normal. Seen along that, the core's gap from the triangle is a convex
// function, so it is least at one of three kinds of place:
//
//   - a vertex of the core that lies over the triangle;
//   - an edge of the core, where it crosses a side of the triangle;
//   - a corner of the triangle that lies under a face of the core.
//
// Those are the points of its patch, and finding them needs no search. At the
// last two kinds, the true normal leans away from the triangle's. If it leans
// more than the mesh bends there, a neighbour is nearer and the triangle's own
// normal serves, as in internal_edges.h. Otherwise the point may be on a real
// ridge or peak, and is marked for the caller to settle.
//
// The vertices of a fast polytope are cast along their paths, and count for the
// triangle that they hit. GJK is left with the triangles that are sharp or
// deep, and with the ridges under a round core.
#ifndef PHYSD_CORE_COLLISION_MESHES_TRIANGLE_BATCH_H_
#define PHYSD_CORE_COLLISION_MESHES_TRIANGLE_BATCH_H_

#include <array>
#include <cstdint>
#include <span>

#include "core/base/bounded_vector.h"
#include "core/geometry/patch.h"
#include "core/geometry/shape_data.h"

namespace physd::internal {

// All that is the same for each triangle of a pair. The mesh's frame has its
// own axes, and its origin at the core's.
struct BulkQuery {
  const Mesh* mesh;
  // Its residue is in the mesh's axes here, so no rotation is needed.
  MeshOrigin origin;
  // The core's axes, in the mesh's frame.
  Mat3 axes;

  // The rest is in the core's frame. A ball has one vertex, and a capsule two.
  std::span<const Vec3> vertices;
  std::span<const Polytope::Edge> edges;
  std::span<const Polytope::Face> faces;
  Bounds bounds;
  Vec3 center;
  float radius;
  // See ShapeData::spine.
  Vec3 spine;
  float spine_reach;
  // See kSideSlackShare and kShallowShare.
  float slack;
  float most_depth;

  // As in PatchFinder.
  Vec3 travel;
  float swing;
  float least_margin;
  float margin_limit;
  float resting_gap;
  bool fast;
  // A triangle's plane stands for the mesh along the path if the mesh bends by
  // less than this angle, and is no sharper within `path_length`.
  float most_path_slope;
  float path_length;
  // Whether vertices are cast. If so, `path` moves the core to where it is
  // halfway through the step, and at its end.
  bool casts;
  std::array<Transform, 2> path;
};

// The bits of a point's id. The lowest byte is the index of the core's vertex,
// edge or face.
struct BulkPointId {
  static constexpr uint32_t kIndex = 0xFF;
  // Two bits from here hold the triangle's side or corner.
  static constexpr int kPartShift = 8;
  static constexpr uint32_t kCrossing = 1 << 10;
  static constexpr uint32_t kCorner = 1 << 11;
  static constexpr uint32_t kMayBeRidge = 1 << 12;
  // It meets the plane beyond the triangle, so it counts only if it is on a
  // ridge.
  static constexpr uint32_t kPasses = 1 << 13;
};

// What was found for one triangle.
struct BulkResult {
  // In the mesh's axes.
  Vec3 normal;
  // From the triangle's plane to the core's surface: its lowest point, and the
  // lowest that is over the triangle.
  float plane_gap;
  float gap;
  // When the first point reaches the plane, if vertices are cast. It is over 1
  // if none does.
  float time;
  // On the core, in its frame. A point that two triangles share is given by
  // one.
  BoundedVector<PatchPoint, 8> points;
};

struct TriangleBatch {
  static constexpr size_t kSize = 16;

  BoundedVector<uint32_t, kSize> elements;
  // A bit for each element that has a result, and for each that is left to GJK.
  // The others cannot be touched.
  uint32_t found = 0;
  uint32_t left = 0;
  std::array<BulkResult, kSize> results;
};

// No result depends on the other triangles of the batch, or on the SIMD width.
void CollideInBulk(const BulkQuery& query, TriangleBatch& batch);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_MESHES_TRIANGLE_BATCH_H_
