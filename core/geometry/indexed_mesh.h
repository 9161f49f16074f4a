// Triangles, or a polyline's segments, as indices of shared vertices.
#ifndef PHYSD_CORE_GEOMETRY_INDEXED_MESH_H_
#define PHYSD_CORE_GEOMETRY_INDEXED_MESH_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/geometry/flatness.h"
#include "core/geometry/quantized_bvh.h"
#include "core/math/bounds.h"

namespace physd::internal {

class IndexedMesh {
 public:
  // A segment repeats its second vertex.
  using Element = std::array<uint32_t, 3>;

  // Vertices at one position are welded. Elements with no area (planar: no
  // length), and repeats, keep their index, but are left out of the tree.
  IndexedMesh(std::vector<Vec3> vertices, std::vector<Element> elements,
              bool planar);

  // See Mesh.
  uint32_t size() const { return elements_.size(); }
  const Bounds& bounds() const { return bounds_; }
  float element_size() const { return element_size_; }
  std::array<Vec3, 3> Corners(uint32_t element) const {
    const auto& [a, b, c] = elements_[element];
    return {vertices_[a], vertices_[b], vertices_[c]};
  }
  Flatness FlatnessAt(uint32_t element) const {
    const auto& [a, b, c] = elements_[element];
    return {
        std::max({flatness_[a].slope, flatness_[b].slope, flatness_[c].slope}),
        std::min(
            {flatness_[a].radius, flatness_[b].radius, flatness_[c].radius})};
  }
  // Whether `holds` is true of any other corner of the elements that have both
  // of these corners.
  bool AnyCornerAround(uint32_t element, int first, int last,
                       absl::FunctionRef<bool(Vec3)> holds) const;
  const QuantizedBvh& tree() const { return tree_; }

  bool planar() const { return planar_; }
  float FindWinding() const;

 private:
  void Weld();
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
  QuantizedBvh tree_;
  Bounds bounds_;
  float element_size_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_INDEXED_MESH_H_
