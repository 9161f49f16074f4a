#ifndef PHYSD_CORE_SHAPES_POLYTOPE_H_
#define PHYSD_CORE_SHAPES_POLYTOPE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/math/linear.h"

namespace physd::internal {

// A convex polyhedron, or a polygon in the xy plane whose faces are its edges.
class Polytope {
 public:
  struct Face {
    Vec3 normal;
    float offset;
    uint32_t first_corner;
    uint32_t corner_count;
  };

  // The hull of `points`, or nothing if it has no volume (planar: no area).
  static std::optional<Polytope> FromPoints(std::span<const DVec3> points,
                                            bool planar);
  static Polytope FromBox(const Vec3& half_extents);

  std::span<const Vec3> vertices() const { return vertices_; }
  std::span<const Face> faces() const { return faces_; }
  // Indices of vertices, counter-clockwise seen from outside.
  std::span<const uint32_t> corners(const Face& face) const {
    return std::span(corners_).subspan(face.first_corner, face.corner_count);
  }

  // The index of the vertex farthest along `direction`.
  int SupportIndex(const Vec3& direction) const;
  // Of the faces at that vertex, the one that faces `direction` best.
  int SupportingFace(const Vec3& direction) const;

 private:
  struct FourVertices {
    Float4 x, y, z;
  };

  void AddFace(const Vec3& normal, std::vector<uint32_t> corners);
  void BuildLookups();

  std::vector<Vec3> vertices_;
  std::vector<FourVertices> packed_;
  std::vector<Face> faces_;
  std::vector<uint32_t> corners_;
  std::vector<std::vector<uint32_t>> faces_at_vertex_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_SHAPES_POLYTOPE_H_
