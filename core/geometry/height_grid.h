// The triangles of a height field. A sample costs its height, a byte for its
// flatness and a third of a byte for the tree. Corners, neighbours and the rest
// of the tree follow from its column and row. Materials add a byte for each
// cell.
//
// The tree is a pyramid. A leaf is 4 x 2 cells, which is sixteen triangles, and
// their boxes are worked out when it is opened. A node above is 4 x 4 of the
// level below, and stores the range of each child's heights in two bytes.
#ifndef PHYSD_CORE_GEOMETRY_HEIGHT_GRID_H_
#define PHYSD_CORE_GEOMETRY_HEIGHT_GRID_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/shared_rows.h"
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

  // Both must have been checked. A copy shares all that an edit leaves alone.
  void Apply(const HeightFieldEdit& edit);
  std::vector<float> Heights(const GridRectangle& samples) const;
  std::vector<uint8_t> Materials(const GridRectangle& cells) const;

  GridLayout layout() const { return {columns_, rows_, !materials_.empty()}; }
  Vec3 Vertex(uint32_t column, uint32_t row) const;

  // See Mesh.
  uint32_t size() const { return 2 * (columns_ - 1) * (rows_ - 1); }
  const Bounds& bounds() const { return bounds_; }
  float element_size() const { return element_size_; }
  uint32_t IndexOf(uint32_t element) const;
  uint8_t MaterialOfIndex(uint32_t index) const {
    return materials_[index / 2 / (columns_ - 1)][index / 2 % (columns_ - 1)];
  }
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

  // Of the triangles below a node: the range of their heights, and the sum of
  // their widths.
  struct Summary {
    float low = kHuge;
    float high = -kHuge;
    float sizes = 0;
  };

  // The children's heights, as planes of a Quantizer.
  struct Ranges {
    float origin;
    float step;
    std::array<uint8_t, kWidth> low;
    std::array<uint8_t, kWidth> high;
    Summary summary;
  };

  // The samples from `first` to `last`.
  struct Window {
    Sample first;
    Sample last;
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
  Vec3 VertexAt(Sample sample) const;
  bool Contains(Sample sample) const;
  float FindSlope(Sample sample) const;
  bool IsHole(Sample cell) const;
  bool HasTriangle(Sample sample, int turn) const;

  void SetFootprints(Place place, Node& node) const;
  void OpenLeaf(Place place, Node& node) const;
  void OpenBranch(Place place, Node& node) const;
  void MaskHoles(Place place, Node& node) const;
  Summary SummarizeLeaf(Place place) const;
  Summary Summarize(Place place, const Window& changed);
  void Refresh(const Window& changed);

  uint32_t columns_;
  uint32_t rows_;
  int column_bits_;
  Vec3 scale_;
  // By sample: its height before scaling, and its Flatness::slope in a byte.
  SharedRows<float> heights_;
  SharedRows<uint8_t> slopes_;
  // By cell, or empty.
  SharedRows<uint8_t> materials_;
  // The least Flatness::radius of any sample, which is that of level ground.
  float flat_radius_;
  // From level 1 up.
  std::vector<SharedRows<Ranges>> levels_;
  Bounds bounds_;
  float element_size_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_HEIGHT_GRID_H_
