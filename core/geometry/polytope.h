#ifndef PHYSD_CORE_GEOMETRY_POLYTOPE_H_
#define PHYSD_CORE_GEOMETRY_POLYTOPE_H_

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/math/bounds.h"
#include "core/math/linear.h"
#include "core/math/vec3x4.h"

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

  // A search looks at this many vertices, and climbs from the best.
  static constexpr size_t kMostSampled = 64;

  using Edge = std::array<uint8_t, 2>;

  // Spare lanes repeat the first face.
  struct FourPlanes {
    Vec3x4 normal;
    Float4 offset;
    Int4 face;
  };

  // Edges of a polygon, each from its vertex to the next one's. Spare lanes
  // repeat the first edge.
  struct FourEdges {
    Float4 x, y, normal_x, normal_y;
  };

  // The hull of `points`, or nothing if it has no volume (planar: no area).
  static std::optional<Polytope> FromPoints(std::span<const DVec3> points,
                                            bool planar);
  static Polytope FromBox(Vec3 half_extents);

  std::span<const Vec3> vertices() const { return vertices_; }
  std::span<const Face> faces() const { return faces_; }
  // The vertices in fours, padded with the first. Of a large polytope, a
  // sample.
  std::span<const Vec3x4> packed() const { return packed_; }
  // Indices of vertices, counter-clockwise seen from outside.
  std::span<const uint32_t> corners(const Face& face) const {
    return std::span(corners_).subspan(face.first_corner, face.corner_count);
  }

  // Pairs of vertices. Empty for a polygon, and beyond kMostSampled vertices.
  std::span<const Edge> edges() const { return edges_; }
  // Of a large polytope, a sample of the faces.
  std::span<const FourPlanes> planes() const { return planes_; }
  // A polygon's edges, counter-clockwise. Empty for a polyhedron.
  std::span<const FourEdges> ring() const { return ring_; }

  // The index of the vertex farthest along `direction`.
  uint32_t SupportIndex(Vec3 direction) const;
  // Of the faces at that vertex, the one that faces `direction` best.
  int SupportingFace(Vec3 direction) const;

  // The face whose plane all three points lie farthest outside of. Of a large
  // polytope, only a sample of the faces is tried.
  uint32_t SeparatingFace(const std::array<Vec3, 3>& points) const;
  // The least and the greatest dot product of a vertex with `direction`.
  std::pair<float, float> RangeAlong(Vec3 direction) const;
  // The farthest that a vertex lies from the line through `point` along the
  // unit vector `axis`. Infinite for a large polytope.
  float ReachAbout(Vec3 point, Vec3 axis) const;
  Bounds GetBounds(const Transform& frame) const;

 private:
  struct FaceAtVertex {
    Packed3 normal;
    uint32_t face;
  };

  std::span<const FaceAtVertex> FacesAt(uint32_t vertex) const {
    return std::span(faces_at_vertex_)
        .subspan(first_at_vertex_[vertex],
                 first_at_vertex_[vertex + 1] - first_at_vertex_[vertex]);
  }
  void ListFacesAtVertices();
  void ListEdges();
  void PackRing();
  void PackPlanes();
  void AddFace(Vec3 normal, std::vector<uint32_t> corners);
  void BuildLookups();
  uint32_t Climb(uint32_t start, Vec3 direction) const;

  std::vector<Vec3> vertices_;
  // Every `stride_`th vertex, padded with the first.
  std::vector<Vec3x4> packed_;
  uint32_t stride_ = 1;
  std::vector<Face> faces_;
  std::vector<FourPlanes> planes_;
  std::vector<uint32_t> corners_;
  std::vector<Edge> edges_;
  std::vector<FourEdges> ring_;
  // Those at vertex v are from first_at_vertex_[v] to first_at_vertex_[v + 1].
  std::vector<uint32_t> first_at_vertex_;
  std::vector<FaceAtVertex> faces_at_vertex_;
};

inline uint32_t Polytope::SupportIndex(Vec3 direction) const {
  ArgMax farthest;
  for (const Vec3x4& four : packed_) farthest.Add(four.Dot(direction));
  // A spare lane never wins, since the first vertex wins a tie with it.
  const uint32_t index = farthest.place();
  return stride_ == 1 ? index : Climb(index * stride_, direction);
}

inline std::pair<float, float> Polytope::RangeAlong(Vec3 direction) const {
  if (stride_ > 1)
    return {dot(vertices_[SupportIndex(-direction)], direction),
            dot(vertices_[SupportIndex(direction)], direction)};
  Float4 least = Splat4(kHuge);
  Float4 most = Splat4(-kHuge);
  for (const Vec3x4& four : packed_) {
    const Float4 reaches = four.Dot(direction);
    least = Min4(least, reaches);
    most = Max4(most, reaches);
  }
  return {-MaxOfLanes(-least)[0], MaxOfLanes(most)[0]};
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_POLYTOPE_H_
