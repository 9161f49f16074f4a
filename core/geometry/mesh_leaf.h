// The record that follows each leaf of an IndexedMesh's tree. It has a copy of
// all that collision and rays read of the leaf's elements, so that they follow
// no index into the mesh's large arrays.
#ifndef PHYSD_CORE_GEOMETRY_MESH_LEAF_H_
#define PHYSD_CORE_GEOMETRY_MESH_LEAF_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/geometry/flatness.h"
#include "core/geometry/quantized_bvh.h"
#include "core/math/linear.h"

namespace physd::internal {

// In the tree, it ends after the last vertex that is in use.
class MeshLeaf {
 public:
  class Writer;

  static const MeshLeaf& In(const std::byte* record) {
    return *reinterpret_cast<const MeshLeaf*>(record);
  }

  std::array<Vec3, 3> Corners(uint32_t slot) const {
    const auto& [a, b, c] = corners_[slot];
    return {VertexAt(a), VertexAt(b), VertexAt(c)};
  }
  uint32_t FanAt(uint32_t slot, int corner) const {
    return vertices_[corners_[slot][corner]][3];
  }
  Flatness FlatnessAt(uint32_t slot) const {
    return {std::bit_cast<float>(flatness_[slot] & 0xFFFF0000),
            std::bit_cast<float>(flatness_[slot] << 16)};
  }

 private:
  static constexpr size_t kSlots = QuantizedBvh::kWidth;

  // As a float, a fan's number would be denormal, which is slow to compute
  // with.
  Vec3 VertexAt(uint8_t place) const {
    return Vec3(FromBits(vertices_[place] & Int4{-1, -1, -1, 0}));
  }

  // The upper halves of the slope's bits and of the radius's, rounded so that
  // the surface never seems flatter than it is.
  std::array<uint32_t, kSlots> flatness_;
  // Places in `vertices_`.
  std::array<std::array<uint8_t, 3>, kSlots> corners_;
  // The bits of a position, and then the number of the vertex's fan.
  std::array<Int4, 3 * kSlots> vertices_;
};

class MeshLeaf::Writer {
 public:
  // All three are by the mesh's vertex.
  Writer(std::span<const Vec3> positions, std::span<const uint32_t> fans,
         std::span<const Flatness> flatness)
      : positions_(positions), fans_(fans), flatness_(flatness) {}

  void Clear() { slots_ = count_ = 0; }
  void Add(const std::array<uint32_t, 3>& element);
  std::span<const std::byte> bytes() const;

 private:
  uint8_t AddVertex(uint32_t vertex);

  std::span<const Vec3> positions_;
  std::span<const uint32_t> fans_;
  std::span<const Flatness> flatness_;
  MeshLeaf leaf_ = {};
  size_t slots_ = 0;
  // The vertices that the leaf has so far.
  std::array<uint32_t, 3 * kSlots> known_;
  size_t count_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_MESH_LEAF_H_
