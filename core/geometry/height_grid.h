// The triangles of a height field. Only the heights are stored: corners,
// neighbours and most of the tree follow from a sample's column and row.
//
// The tree is a pyramid. A leaf is 4 x 2 cells, which is sixteen triangles, and
// their boxes are worked out when it is opened. A node above is 4 x 4 of the
// level below, and stores the range of each child's heights in two bytes.
#ifndef PHYSD_CORE_GEOMETRY_HEIGHT_GRID_H_
#define PHYSD_CORE_GEOMETRY_HEIGHT_GRID_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/geometry/flatness.h"
#include "core/geometry/packed_floats.h"
#include "core/math/bounds.h"
#include "physd/shape.h"

namespace physd::internal {

class HeightGrid {
 public:
  static constexpr int kWidth = 16;

  // The slots are four rows of four.
  struct alignas(64) Node {
    bool is_leaf() const { return leaf; }
    uint32_t used() const { return used_slots; }
    Bounds Get(int slot) const;

    Float4 low[3][4];
    Float4 high[3][4];
    std::array<uint32_t, kWidth> children;
    uint32_t used_slots;
    bool leaf;
  };

  HeightGrid(const HeightField& field, const DVec3& scale);

  // Before scaling.
  std::vector<float> Heights() const;

  // See Mesh.
  uint32_t size() const { return 2 * (columns_ - 1) * (rows_ - 1); }
  const Bounds& bounds() const { return bounds_; }
  float element_size() const { return element_size_; }
  std::array<Vec3, 3> Corners(uint32_t element) const;
  Flatness FlatnessAt(uint32_t element) const;
  // Whether `holds` is true of any other corner of the triangles that have both
  // of these corners.
  bool AnyCornerAround(uint32_t element, int first, int last,
                       absl::FunctionRef<bool(Vec3)> holds) const;

  // What TreeSearches needs.
  static bool empty() { return false; }
  uint32_t root() const { return NodeAt(levels_.size(), 0, 0); }
  Node Open(uint32_t node) const;
  static void Prepare(uint32_t /*node*/) {}

 private:
  // A column and a row.
  struct Sample {
    bool operator==(const Sample&) const = default;

    int column;
    int row;
  };

  // The children's heights, as planes of a Quantizer.
  struct Ranges {
    float origin;
    float step;
    std::array<uint8_t, kWidth> low;
    std::array<uint8_t, kWidth> high;
  };

  // Nodes of one size, row by row.
  struct Level {
    uint32_t across;
    std::vector<Ranges> nodes;
  };

  // A node's number holds its level, and its place in that. Leaves are level 0.
  static constexpr int kLevelShift = 28;
  uint32_t NodeAt(uint32_t level, uint32_t x, uint32_t z) const {
    return level << kLevelShift | z << x_bits_ | x;
  }
  struct Place {
    uint32_t level;
    uint32_t x;
    uint32_t z;
  };
  Place PlaceOf(uint32_t node) const;

  float HeightAt(uint32_t index) const {
    return static_cast<float>(scale_.y * heights_[index]);
  }
  Vec3 VertexAt(Sample sample) const;
  bool Contains(Sample sample) const;
  std::array<Sample, 3> SamplesOf(uint32_t element) const;
  uint32_t SetColumns(uint32_t first, uint32_t width, Node& node) const;
  void SetRow(int slot_row, uint32_t first, uint32_t depth,
              uint32_t used_columns, Node& node) const;
  void OpenLeaf(Place place, Node& node) const;
  void OpenBranch(Place place, Node& node) const;
  Bounds Summarize(uint32_t node, double& sizes);

  uint32_t columns_;
  uint32_t rows_;
  DVec3 scale_;
  // Before scaling.
  PackedFloats heights_;
  int x_bits_;
  // From level 1 up.
  std::vector<Level> levels_;
  Bounds bounds_;
  float element_size_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_HEIGHT_GRID_H_
