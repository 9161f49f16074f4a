#include "core/geometry/mesh_leaf.h"

#include <algorithm>

namespace physd::internal {

uint8_t MeshLeaf::Writer::AddVertex(uint32_t vertex) {
  const size_t place =
      std::find(known_.begin(), known_.begin() + count_, vertex) -
      known_.begin();
  if (place == count_) {
    known_[count_++] = vertex;
    leaf_.vertices_[place] = BitsOf(positions_[vertex].lanes);
    leaf_.vertices_[place][3] = static_cast<int>(fans_[vertex]);
  }
  return place;
}

void MeshLeaf::Writer::Add(const std::array<uint32_t, 3>& element) {
  Flatness worst = {0, kHuge};
  for (int corner = 0; corner < 3; ++corner) {
    leaf_.corners_[slots_][corner] = AddVertex(element[corner]);
    worst = {std::max(worst.slope, flatness_[element[corner]].slope),
             std::min(worst.radius, flatness_[element[corner]].radius)};
  }
  // Halving a sharp corner's slope keeps it from being rounded to infinity.
  const float slope = std::min(worst.slope, kHuge / 2);
  leaf_.flatness_[slots_++] =
      ((std::bit_cast<uint32_t>(slope) + 0xFFFF) & 0xFFFF0000) |
      std::bit_cast<uint32_t>(worst.radius) >> 16;
}

std::span<const std::byte> MeshLeaf::Writer::bytes() const {
  return std::as_bytes(std::span(&leaf_, 1))
      .first(offsetof(MeshLeaf, vertices_) + count_ * sizeof(Int4));
}

}  // namespace physd::internal
