#ifndef PHYSD_CORE_GEOMETRY_MESH_H_
#define PHYSD_CORE_GEOMETRY_MESH_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/geometry/bvh.h"
#include "core/math/linear.h"

namespace physd::internal {

// The surface round a vertex.
struct Flatness {
  // The greatest angle between its triangles' normals, in radians, if small.
  float slope = kHuge;
  // The distance from the vertex to the nearest triangle that it is not in.
  float radius = 0;
};

// Triangles, or a polyline's segments, with what is needed to tell a real edge
// from a seam. Vertices at one position are welded.
class Mesh {
 public:
  // A segment repeats its second vertex.
  using Element = std::array<uint32_t, 3>;

  // Elements with no area (planar: no length), and repeats, keep their index,
  // but are left out of the tree.
  Mesh(std::vector<Vec3> vertices, std::vector<Element> elements, bool planar);

  // A segment repeats its second corner.
  std::array<Vec3, 3> Corners(uint32_t element) const {
    const auto& [a, b, c] = elements_[element];
    return {vertices_[a], vertices_[b], vertices_[c]};
  }

  // These append at least the elements that meet a region, in an order that
  // depends on the mesh alone.
  void FindElements(const Bounds& bounds, std::vector<uint32_t>& found) const;
  void FindElements(const SweptBounds& swept,
                    std::vector<uint32_t>& found) const;
  // The region is what the two boxes share.
  void FindElements(const Bounds& bounds, const OrientedBounds& box,
                    std::vector<uint32_t>& found) const;

  std::span<const Vec3> vertices() const { return vertices_; }
  std::span<const Element> elements() const { return elements_; }
  const Bvh& tree() const { return tree_; }
  bool planar() const { return planar_; }
  const Bounds& bounds() const { return bounds_; }

  // For a closed surface, 1 if it is wound counter-clockwise seen from outside
  // and -1 if clockwise. Otherwise 0.
  float winding() const { return winding_; }

  // The mean of the elements' widths along the axes.
  float element_size() const { return element_size_; }
  // How flat the surface is at the worst of an element's corners.
  Flatness FlatnessAt(uint32_t element) const {
    const auto& [a, b, c] = elements_[element];
    return {
        std::max({flatness_[a].slope, flatness_[b].slope, flatness_[c].slope}),
        std::min(
            {flatness_[a].radius, flatness_[b].radius, flatness_[c].radius})};
  }

  // Whether `normal` can be a normal of the surface at the vertex or edge of
  // `element` that the bits of `corner_mask` name: nothing attached there may
  // reach farther along it. False at a seam or in a crease.
  bool IsExposed(uint32_t element, uint32_t corner_mask, Vec3 normal) const;

 private:
  void Weld();
  float FindWinding() const;
  bool IsDegenerate(const Element& element) const;
  std::vector<bool> FindRepeats() const;
  void ListElementsAtVertices(const std::vector<bool>& repeated);
  Flatness FindFlatness(uint32_t vertex) const;

  bool planar_;
  std::vector<Vec3> vertices_;
  std::vector<Element> elements_;
  // Those at vertex v are from first_at_vertex_[v] to first_at_vertex_[v + 1].
  std::vector<uint32_t> first_at_vertex_;
  std::vector<uint32_t> elements_at_vertex_;
  std::vector<Flatness> flatness_;
  Bvh tree_;
  Bounds bounds_;
  float winding_ = 0;
  float element_size_ = 0;
};

// The elements that one search finds. They lie in a list that belongs to the
// thread, so that a search seldom allocates. Searches may nest.
class FoundElements {
 public:
  template <typename... Region>
  explicit FoundElements(const Mesh& mesh, const Region&... region)
      : list_(ListOfThread()), begin_(list_.size()) {
    mesh.FindElements(region..., list_);
  }
  FoundElements(const FoundElements&) = delete;
  FoundElements& operator=(const FoundElements&) = delete;
  ~FoundElements();

  bool empty() const { return list_.size() == begin_; }

  template <typename Visit>
  void ForEach(Visit visit) const {
    // A nested search may move the list.
    for (size_t i = begin_, end = list_.size(); i < end; ++i) visit(list_[i]);
  }

 private:
  static std::vector<uint32_t>& ListOfThread();

  std::vector<uint32_t>& list_;
  size_t begin_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_MESH_H_
