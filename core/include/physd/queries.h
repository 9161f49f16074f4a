#ifndef PHYSD_QUERIES_H_
#define PHYSD_QUERIES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "physd/ids.h"
#include "physd/shape.h"
#include "physd/vector.h"

namespace physd {

struct QueryFilter {
  // Colliders whose layers share no bit with this are passed over.
  uint32_t mask = UINT32_MAX;
  bool include_sensors = false;
  bool exclude_static = false;
  bool exclude_kinematic = false;
  bool exclude_dynamic = false;
  std::vector<BodyId> excluded_bodies;
  // Values of BodyProperties::group.
  std::vector<uint32_t> excluded_groups;
  // Passes over this body, and those that it never meets because of its group,
  // ignored bodies, attachments or joints, as those are now.
  BodyId as_body{};
};

// A ray that starts inside a solid shape hits it at distance zero.
struct RayCast {
  Vector3 origin;
  // Of any length but zero.
  Vector3 direction;
  // Absent is unbounded.
  std::optional<double> max_distance;
  // The nearest this many colliders are returned.
  int max_hits = 1;
  QueryFilter filter;
};

// Moves a convex shape along a line, without turning it.
struct ShapeCast {
  Shape shape;
  Pose pose;
  Vector3 direction;
  std::optional<double> max_distance;
  int max_hits = 1;
  QueryFilter filter;
};

// Finds the colliders that overlap a convex shape, deepest first.
struct Overlap {
  Shape shape;
  Pose pose;
  int max_hits = 1024;
  QueryFilter filter;
};

// Finds the colliders nearest to a point.
struct ClosestPoint {
  Vector3 point;
  std::optional<double> max_distance;
  int max_hits = 1;
  QueryFilter filter;
};

// One for each collider, in order of distance and then of collider id.
struct QueryHit {
  BodyId body{};
  ColliderId collider{};
  // On the collider's surface, and pointing out of it.
  Vector3 point;
  Vector3 normal;
  // A cast's length of travel; otherwise the gap, negative when overlapping.
  double distance = 0;
  // Of a mesh or height field, or the segment of a polyline.
  std::optional<uint32_t> triangle;
  // That one's number, if the shape has `materials`.
  std::optional<uint8_t> material;
};

}  // namespace physd

#endif  // PHYSD_QUERIES_H_
