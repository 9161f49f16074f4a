#include "core/geometry/height_grid.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/geometry/quantizer.h"

namespace physd::internal {

namespace {

// The cells of a leaf.
constexpr uint32_t kLeafColumns = 4;
constexpr uint32_t kLeafRows = 2;

// The steps in column and row to a sample's neighbours. It makes a triangle
// with each two that follow each other.
constexpr int kRing[6][2] = {{1, 0},  {0, 1},  {-1, 1},
                             {-1, 0}, {0, -1}, {1, -1}};

uint32_t GroupsOf(uint32_t size, uint32_t count) {
  return (count + size - 1) / size;
}

Float4 Least(Float4 a, Float4 b) { return min(Vec3(a), Vec3(b)).lanes; }
Float4 Most(Float4 a, Float4 b) { return max(Vec3(a), Vec3(b)).lanes; }
Float4 Roots(Float4 a) {
  return Float4{std::sqrt(a[0]), std::sqrt(a[1]), std::sqrt(a[2]),
                std::sqrt(a[3])};
}

Float4 FromBytes(const uint8_t* bytes) {
  return __builtin_convertvector(Int4{bytes[0], bytes[1], bytes[2], bytes[3]},
                                 Float4);
}

// The worst of three vertices, one in each lane, given how far their neighbours
// are above them.
Flatness FlatnessOfRings(const std::array<Vec3, 6>& rises, Vec3 scale) {
  std::array<Bounds, 3> normals;
  Vec3 squared_radius(kHuge);
#pragma GCC unroll 6
  for (int i = 0; i < 6; ++i) {
    const int next = (i + 1) % 6;
    const Vec3 a = scale * Vec3(kRing[i][0], 0, kRing[i][1]);
    const Vec3 b = scale * Vec3(kRing[next][0], 0, kRing[next][1]);
    const Vec3 x = rises[i] * b.z() - rises[next] * a.z();
    const Vec3 y(cross(a, b).y());
    const Vec3 z = rises[next] * a.x() - rises[i] * b.x();
    const Vec3 squared_area = x * x + y * y + z * z;
    const Vec3 inverse(1 / Roots(squared_area.lanes));
    normals[0].Add(x * inverse);
    normals[1].Add(y * inverse);
    normals[2].Add(z * inverse);
    const Vec3 climb = rises[next] - rises[i];
    const Vec3 squared_edge = climb * climb + Vec3(LengthSquared(b - a));
    squared_radius =
        min(squared_radius, Vec3(squared_area.lanes / squared_edge.lanes));
  }
  Vec3 squared_slope(0);
  for (const Bounds& part : normals)
    squared_slope += (part.high - part.low) * (part.high - part.low);
  return {std::sqrt(MaxComponent(squared_slope)),
          std::sqrt(MinComponent(squared_radius))};
}

void SetChildren(int slot_row, uint32_t first, int stride,
                 HeightGrid::Node& node) {
  for (int i = 0; i < 4; ++i)
    node.children[4 * slot_row + i] = first + i * stride;
}

}  // namespace

Bounds HeightGrid::Node::Get(int slot) const {
  const int row = slot >> 2;
  const int lane = slot & 3;
  return {{low[0][row][lane], low[1][row][lane], low[2][row][lane]},
          {high[0][row][lane], high[1][row][lane], high[2][row][lane]}};
}

HeightGrid::HeightGrid(const HeightField& field, const DVec3& scale)
    : columns_(field.columns),
      rows_(field.rows),
      scale_(scale),
      heights_(field.heights) {
  uint32_t across = GroupsOf(kLeafColumns, columns_ - 1);
  uint32_t down = GroupsOf(kLeafRows, rows_ - 1);
  x_bits_ = std::bit_width(across);
  while (across > 1 || down > 1) {
    across = GroupsOf(4, across);
    down = GroupsOf(4, down);
    levels_.push_back({across, std::vector<Ranges>(size_t{across} * down)});
  }
  double sizes = 0;
  bounds_ = Summarize(root(), sizes);
  element_size_ = static_cast<float>(sizes / size());
}

std::vector<float> HeightGrid::Heights() const {
  std::vector<float> heights(size_t{columns_} * rows_);
  for (uint32_t i = 0; i < heights.size(); ++i) heights[i] = heights_[i];
  return heights;
}

// Fills in the ranges at and below a node, and returns its bounds.
Bounds HeightGrid::Summarize(uint32_t node, double& sizes) {
  const Node open = Open(node);
  std::array<Bounds, kWidth> children;
  Bounds total;
  for (uint32_t left = open.used(); left != 0; left &= left - 1) {
    const int slot = std::countr_zero(left);
    children[slot] =
        open.leaf ? open.Get(slot) : Summarize(open.children[slot], sizes);
    total.Add(children[slot]);
    if (open.leaf) sizes += 2 * MaxComponent(children[slot].half_extents());
  }
  if (open.leaf) return total;
  const Place place = PlaceOf(node);
  Level& level = levels_[place.level - 1];
  Ranges& ranges = level.nodes[place.z * level.across + place.x];
  const Quantizer grid(total);
  ranges.origin = grid.origin().y();
  ranges.step = grid.step().y();
  for (uint32_t left = open.used(); left != 0; left &= left - 1) {
    const int slot = std::countr_zero(left);
    ranges.low[slot] = grid.Below(children[slot].low)[1];
    ranges.high[slot] = grid.Above(children[slot].high)[1];
  }
  return total;
}

inline HeightGrid::Place HeightGrid::PlaceOf(uint32_t node) const {
  const uint32_t both = node & ((1U << kLevelShift) - 1);
  return {node >> kLevelShift, both & ((1U << x_bits_) - 1), both >> x_bits_};
}

// Gives each row four slots of `width` cells. Returns which are in the field.
inline uint32_t HeightGrid::SetColumns(uint32_t first, uint32_t width,
                                       Node& node) const {
  const auto edge = [&](uint32_t i) {
    return static_cast<float>(scale_.x *
                              std::min(first + i * width, columns_ - 1));
  };
  const Float4 from = {edge(0), edge(1), edge(2), edge(3)};
  const Float4 to = {edge(1), edge(2), edge(3), edge(4)};
  std::ranges::fill(node.low[0], Least(from, to));
  std::ranges::fill(node.high[0], Most(from, to));
  return LanesOf(Int4{0, 1, 2, 3} * static_cast<int>(width) <
                 static_cast<int>(columns_ - 1 - first));
}

inline void HeightGrid::SetRow(int slot_row, uint32_t first, uint32_t depth,
                               uint32_t used_columns, Node& node) const {
  const Vec3 from(static_cast<float>(scale_.z * first));
  const Vec3 to(
      static_cast<float>(scale_.z * std::min(first + depth, rows_ - 1)));
  node.low[2][slot_row] = min(from, to).lanes;
  node.high[2][slot_row] = max(from, to).lanes;
  node.used_slots |= (first < rows_ - 1 ? used_columns : 0) << 4 * slot_row;
}

// A row of cells fills two rows of slots: its first triangles, and its second.
inline void HeightGrid::OpenLeaf(Place place, Node& node) const {
  const uint32_t column = place.x * kLeafColumns;
  const uint32_t row = place.z * kLeafRows;
  const uint32_t used_columns = SetColumns(column, 1, node);
  std::array<Float4, kLeafRows + 1> left;
  std::array<Float4, kLeafRows + 1> right;
  for (uint32_t i = 0; i <= kLeafRows; ++i) {
    const uint32_t start = std::min(row + i, rows_ - 1) * columns_;
    const auto height = [&](uint32_t step) {
      return HeightAt(start + std::min(column + step, columns_ - 1));
    };
    left[i] = Float4{height(0), height(1), height(2), height(3)};
    right[i] =
        __builtin_shufflevector(left[i], Vec3(height(4)).lanes, 1, 2, 3, 4);
  }
  for (int slot_row = 0; slot_row < 4; ++slot_row) {
    const int i = slot_row / 2;
    const int second = slot_row % 2;
    const Float4 apex = second ? right[i + 1] : left[i];
    node.low[1][slot_row] = Least(apex, Least(right[i], left[i + 1]));
    node.high[1][slot_row] = Most(apex, Most(right[i], left[i + 1]));
    SetRow(slot_row, row + i, 1, used_columns, node);
    SetChildren(slot_row, 2 * ((row + i) * (columns_ - 1) + column) + second, 2,
                node);
  }
}

inline void HeightGrid::OpenBranch(Place place, Node& node) const {
  const uint32_t below = place.level - 1;
  const uint32_t width = kLeafColumns << 2 * below;
  const uint32_t depth = kLeafRows << 2 * below;
  const Level& level = levels_[below];
  const Ranges& ranges = level.nodes[place.z * level.across + place.x];
  const uint32_t used_columns = SetColumns(4 * place.x * width, width, node);
  for (int slot_row = 0; slot_row < 4; ++slot_row) {
    const uint32_t z = 4 * place.z + slot_row;
    const int slot = 4 * slot_row;
    node.low[1][slot_row] =
        ranges.origin + ranges.step * FromBytes(&ranges.low[slot]);
    node.high[1][slot_row] =
        ranges.origin + ranges.step * FromBytes(&ranges.high[slot]);
    SetRow(slot_row, z * depth, depth, used_columns, node);
    SetChildren(slot_row, NodeAt(below, 4 * place.x, z), 1, node);
  }
}

HeightGrid::Node HeightGrid::Open(uint32_t node) const {
  const Place place = PlaceOf(node);
  Node open;
  open.used_slots = 0;
  open.leaf = place.level == 0;
  open.leaf ? OpenLeaf(place, open) : OpenBranch(place, open);
  return open;
}

inline bool HeightGrid::Contains(Sample sample) const {
  return static_cast<uint32_t>(sample.column) < columns_ &&
         static_cast<uint32_t>(sample.row) < rows_;
}

inline Vec3 HeightGrid::VertexAt(Sample sample) const {
  return {static_cast<float>(scale_.x * sample.column),
          HeightAt(sample.row * columns_ + sample.column),
          static_cast<float>(scale_.z * sample.row)};
}

inline std::array<HeightGrid::Sample, 3> HeightGrid::SamplesOf(
    uint32_t element) const {
  const auto column = static_cast<int>(element / 2 % (columns_ - 1));
  const auto row = static_cast<int>(element / 2 / (columns_ - 1));
  const auto second = static_cast<int>(element % 2);
  return {
      {{column + second, row}, {column, row + 1}, {column + 1, row + second}}};
}

std::array<Vec3, 3> HeightGrid::Corners(uint32_t element) const {
  const auto [a, b, c] = SamplesOf(element);
  return {VertexAt(a), VertexAt(b), VertexAt(c)};
}

bool HeightGrid::AnyCornerAround(uint32_t element, int first, int last,
                                 absl::FunctionRef<bool(Vec3)> holds) const {
  const std::array<Sample, 3> samples = SamplesOf(element);
  const auto neighbour = [&](int i) {
    return Sample{samples[first].column + kRing[i % 6][0],
                  samples[first].row + kRing[i % 6][1]};
  };
  for (int i = 0; i < 6; ++i) {
    const bool shares = first == last || neighbour(i + 1) == samples[last] ||
                        neighbour(i + 5) == samples[last];
    if (shares && Contains(neighbour(i)) && holds(VertexAt(neighbour(i))))
      return true;
  }
  return false;
}

// Each lane is a corner, and goes round its six triangles. A cell's second
// triangle is its first turned by half a turn, which changes neither measure.
Flatness HeightGrid::FlatnessAt(uint32_t element) const {
  const std::array<Sample, 3> samples = SamplesOf(element);
  for (const auto [column, row] : samples) {
    if (!Contains({column - 1, row - 1}) || !Contains({column + 1, row + 1}))
      return {};
  }
  const Sample square = samples[element % 2 * 2];
  const int sign = element % 2 == 0 ? 1 : -1;
  const auto heights = [&](int right, int down) {
    const auto at = [&](int column, int row) {
      return HeightAt((square.row + sign * row) * columns_ + square.column +
                      sign * column);
    };
    return Vec3(at(right, down), at(right + 1, down), at(right, down + 1));
  };
  std::array<Vec3, 6> rises;
#pragma GCC unroll 6
  for (int i = 0; i < 6; ++i)
    rises[i] = heights(kRing[i][0], kRing[i][1]) - heights(0, 0);
  return FlatnessOfRings(rises, scale_);
}

}  // namespace physd::internal
