// Triangles, or a polyline's segments, as indices of shared vertices.
#ifndef PHYSD_CORE_GEOMETRY_INDEXED_MESH_H_
#define PHYSD_CORE_GEOMETRY_INDEXED_MESH_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/geometry/fans.h"
#include "core/geometry/flatness.h"
#include "core/geometry/mesh_leaf.h"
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
  std::array<Vec3, 3> CornersOfIndex(uint32_t index) const {
    const auto& [a, b, c] = elements_[index];
    return {vertices_[a], vertices_[b], vertices_[c]};
  }
  uint32_t IndexOf(uint32_t element) const { return tree_.EntryOf(element); }
  std::array<Vec3, 3> Corners(uint32_t element) const {
    return LeafOf(element).Corners(QuantizedBvh::SlotOf(element));
  }
  Flatness FlatnessAt(uint32_t element) const {
    return LeafOf(element).FlatnessAt(QuantizedBvh::SlotOf(element));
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
  Flatness FindFlatness(uint32_t fan) const;
  void BuildTree(std::vector<QuantizedBvh::Entry> entries,
                 std::span<const uint32_t> fan_of_vertex);
  const MeshLeaf& LeafOf(uint32_t element) const {
    return MeshLeaf::In(tree_.RecordOf(element));
  }

  bool planar_;
  std::vector<Vec3> vertices_;
  std::vector<Element> elements_;
  Fans fans_;
  QuantizedBvh tree_;
  Bounds bounds_;
  float element_size_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_INDEXED_MESH_H_
