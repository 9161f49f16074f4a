#include "core/narrow_phase/simplex.h"

#include <cmath>

namespace physd::internal {
namespace {

DifferencePoint ReduceSegment(Simplex& simplex) {
  const DifferencePoint a = simplex.points[0];
  const DifferencePoint b = simplex.points[1];
  const Vec3 edge = b.position - a.position;
  const float along = -dot(a.position, edge);
  const float squared = LengthSquared(edge);
  if (along <= 0 || along >= squared) {
    simplex.count = 1;
    return simplex.points[0] = along <= 0 ? a : b;
  }
  // The second projection removes what rounding left along the edge.
  Vec3 nearest = a.position + edge * (along / squared);
  nearest -= edge * (dot(nearest, edge) / squared);
  return {nearest, mix(a.on_b, b.on_b, along / squared)};
}

// Keeps the nearest of the sides that lie opposite the corners in `candidates`.
DifferencePoint ReduceToSide(Simplex& simplex, int candidates) {
  const Simplex whole = simplex;
  DifferencePoint best = whole.points[0];
  float least = std::numeric_limits<float>::infinity();
  for (int omitted = 0; omitted < whole.count; ++omitted) {
    if ((candidates >> omitted & 1) == 0) continue;
    Simplex side = whole;
    side.points[omitted] = side.points[--side.count];
    const DifferencePoint nearest = side.ReduceToNearest();
    if (!(LengthSquared(nearest.position) < least)) continue;
    least = LengthSquared(nearest.position);
    best = nearest;
    simplex = side;
  }
  return best;
}

DifferencePoint ReduceTriangle(Simplex& simplex) {
  const auto& [a, b, c, unused] = simplex.points;
  const Vec3 weights = OriginWeights(a.position, b.position, c.position);
  const int outside = (weights.x > 0 ? 0 : 1) | (weights.y > 0 ? 0 : 2) |
                      (weights.z > 0 ? 0 : 4);
  if (outside != 0) return ReduceToSide(simplex, outside);
  const Vec3 normal = cross(b.position - a.position, c.position - a.position);
  return {
      normal * (dot(normal, a.position) / LengthSquared(normal)),
      a.on_b + weights.y * (b.on_b - a.on_b) + weights.z * (c.on_b - a.on_b)};
}

DifferencePoint ReduceTetrahedron(Simplex& simplex) {
  const Vec3 apex = simplex.points[3].position;
  const Vec3 a = simplex.points[0].position - apex;
  const Vec3 b = simplex.points[1].position - apex;
  const Vec3 c = simplex.points[2].position - apex;
  const Mat3 normals(cross(b, c), cross(c, a), cross(a, b));
  const float volume = dot(a, normals[0]);
  const bool flat =
      Square(volume) <= 1e-10F * LengthSquared(a) * LengthSquared(normals[0]);
  if (flat) return ReduceToSide(simplex, 7);
  // The apex was found on the origin's side of the other three.
  const Vec3 weights = (-apex * normals) * SignOf(volume);
  const int outside = (weights.x < 0 ? 1 : 0) | (weights.y < 0 ? 2 : 0) |
                      (weights.z < 0 ? 4 : 0);
  if (outside != 0) return ReduceToSide(simplex, outside);
  return {Vec3(0), simplex.points[3].on_b};
}

}  // namespace

Vec3 OriginWeights(const Vec3& a, const Vec3& b, const Vec3& c) {
  const Vec3 normal = cross(b - a, c - a);
  const float squared = LengthSquared(normal);
  if (squared <= 1e-12F * LengthSquared(b - a) * LengthSquared(c - a)) {
    return Vec3(0);
  }
  return Vec3(dot(cross(b, c - b), normal), dot(cross(c, a - c), normal),
              dot(cross(a, b - a), normal)) /
         squared;
}

DifferencePoint Simplex::ReduceToNearest() {
  switch (count) {
    case 1:
      return points[0];
    case 2:
      return ReduceSegment(*this);
    case 3:
      return ReduceTriangle(*this);
    default:
      return ReduceTetrahedron(*this);
  }
}

DifferencePoint FindNearest(const Difference& difference, const Vec3& guess,
                            float tolerance, float limit, Simplex& simplex) {
  DifferencePoint nearest = difference.Support(-guess);
  simplex.points[0] = nearest;
  simplex.count = 1;
  for (int iteration = 0; iteration < 48; ++iteration) {
    const float distance = length(nearest.position);
    if (distance <= tolerance) break;
    const Vec3 direction = nearest.position / distance;
    const DifferencePoint next = difference.Support(-direction);
    const float bound = dot(next.position, direction);
    if (bound > limit) return {direction * bound, next.on_b};
    if (distance - bound <= tolerance) break;
    Simplex grown = simplex;
    grown.points[grown.count++] = next;
    const DifferencePoint nearer = grown.ReduceToNearest();
    if (!(LengthSquared(nearer.position) < LengthSquared(nearest.position))) {
      break;
    }
    simplex = grown;
    nearest = nearer;
  }
  return nearest;
}

}  // namespace physd::internal
