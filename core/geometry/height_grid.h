// The triangles of a height field. A sample costs its height, a byte for its
// flatness and a third of a byte for the tree. Corners, neighbours and the rest
// of the tree follow from its column and row.
//
// The tree is a pyramid. A leaf is 4 x 2 cells, which is sixteen triangles, and
// their boxes are worked out when it is opened. A node above is 4 x 4 of the
// level below, and stores the range of each child's heights in two bytes.
#ifndef PHYSD_CORE_GEOMETRY_HEIGHT_GRID_H_
#define PHYSD_CORE_GEOMETRY_HEIGHT_GRID_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/geometry/flatness.h"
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

  HeightGrid(const HeightField& field, Vec3 scale);

  // Before scaling.
  std::span<const float> heights() const {
    return std::span(heights_).first(slopes_.size());
  }

  // See Mesh.
  uint32_t size() const { return 2 * (columns_ - 1) * (rows_ - 1); }
  const Bounds& bounds() const { return bounds_; }
  float element_size() const { return element_size_; }
  uint32_t IndexOf(uint32_t element) const;
  std::array<Vec3, 3> CornersOfIndex(uint32_t index) const;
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
  // Writes at most kWidth nodes that together cover a region, as low in the
  // tree as may be, and returns their number.
  size_t Cover(const Bounds& region, uint32_t* nodes) const;

 private:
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
    return level << kLevelShift | z << column_bits_ | x;
  }
  struct Place {
    uint32_t level;
    uint32_t x;
    uint32_t z;
  };
  Place PlaceOf(uint32_t node) const;

  // An element's number holds its cell's row and column, and a last bit for the
  // cell's second triangle. Taking it apart needs no division.
  uint32_t ElementAt(uint32_t column, uint32_t row) const {
    return 2 * (row << column_bits_ | column);
  }
  Sample CellOf(uint32_t element) const;
  std::array<Sample, 3> SamplesOf(uint32_t element) const;
  uint32_t OffsetOf(Sample sample) const {
    return sample.row * columns_ + sample.column;
  }
  Vec3 VertexAt(Sample sample) const;
  bool Contains(Sample sample) const;
  float FindSlope(Sample sample) const;

  void SetFootprints(Place place, Node& node) const;
  void OpenLeaf(Place place, Node& node) const;
  void OpenBranch(Place place, Node& node) const;
  Bounds Summarize(uint32_t node, double& sizes);

  uint32_t columns_;
  uint32_t rows_;
  int column_bits_;
  Vec3 scale_;
  // By sample, and a few more, so that a leaf may read past the last.
  std::vector<float> heights_;
  // By sample, its Flatness::slope in a byte.
  std::vector<uint8_t> slopes_;
  // The least Flatness::radius of any sample, which is that of level ground.
  float flat_radius_;
  // From level 1 up.
  std::vector<Level> levels_;
  Bounds bounds_;
  float element_size_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_HEIGHT_GRID_H_
