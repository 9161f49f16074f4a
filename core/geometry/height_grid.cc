#include "core/geometry/height_grid.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/base/tolerances.h"
#include "core/geometry/quantizer.h"
#include "core/math/vec3x4.h"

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

Float4 ToFloats(Int4 numbers) {
  return __builtin_convertvector(numbers, Float4);
}

Float4 FromBytes(const uint8_t* bytes) {
  return ToFloats(Int4{bytes[0], bytes[1], bytes[2], bytes[3]});
}

// A slope's byte is four bits of a float's exponent and four of its fraction,
// rounded up. That spans the slopes from 2^-14 to 4, in steps of at most 6%.
constexpr int kDroppedBits = 19;
constexpr uint32_t kLeastSlopeBits = std::bit_cast<uint32_t>(0x1p-14F);
constexpr uint8_t kSharp = UINT8_MAX;

uint8_t ByteOfSlope(float slope) {
  const uint32_t excess =
      std::max(std::bit_cast<uint32_t>(slope), kLeastSlopeBits) -
      kLeastSlopeBits;
  return std::min<uint32_t>(kSharp, GroupsOf(1U << kDroppedBits, excess));
}

float SlopeOfByte(uint32_t byte) {
  return std::bit_cast<float>(kLeastSlopeBits + (byte << kDroppedBits));
}

// Where four neighbouring spans of cells lie on one axis.
struct Spans {
  Spans(Int4 starts, uint32_t width, uint32_t cells, float scale) {
    const Vec3 end(static_cast<float>(cells));
    const Float4 from = ToFloats(starts);
    const Float4 to = Min4(from + static_cast<float>(width), end.lanes);
    low = Min4(from * scale, to * scale);
    high = Max4(from * scale, to * scale);
    used = LanesOf(from < end.lanes);
  }

  Float4 low;
  Float4 high;
  // A bit for each that starts within the field.
  uint32_t used;
};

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

HeightGrid::HeightGrid(const HeightField& field, Vec3 scale)
    : columns_(field.columns),
      rows_(field.rows),
      column_bits_(std::bit_width(columns_)),
      scale_(scale),
      heights_(field.heights.size() + kLeafColumns),
      slopes_(field.heights.size(), kSharp),
      flat_radius_(std::abs(scale.x() * scale.z()) / length(scale.With(1, 0))) {
  std::ranges::copy(field.heights, heights_.begin());
  for (Sample at = {1, 1}; Contains({0, at.row + 1}); ++at.row) {
    for (at.column = 1; Contains({at.column + 1, 0}); ++at.column)
      slopes_[OffsetOf(at)] = ByteOfSlope(FindSlope(at));
  }
  uint32_t across = GroupsOf(kLeafColumns, columns_ - 1);
  uint32_t down = GroupsOf(kLeafRows, rows_ - 1);
  while (across > 1 || down > 1) {
    across = GroupsOf(4, across);
    down = GroupsOf(4, down);
    levels_.push_back({across, std::vector<Ranges>(size_t{across} * down)});
  }
  double sizes = 0;
  bounds_ = Summarize(root(), sizes);
  element_size_ = static_cast<float>(sizes / size());
}

// For a sample that is not on the border.
float HeightGrid::FindSlope(Sample sample) const {
  const auto arm = [&](int i) {
    return VertexAt({sample.column + kRing[i][0], sample.row + kRing[i][1]}) -
           VertexAt(sample);
  };
  SlopeMeter slope;
  Vec3 last = arm(5);
  for (int i = 0; i < 6; ++i) {
    const Vec3 next = arm(i);
    if (slope.Add(std::exchange(last, next), next) == 0) return kHuge;
  }
  return slope.Read();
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
  return {node >> kLevelShift, both & ((1U << column_bits_) - 1),
          both >> column_bits_};
}

// Sets the slots' sides in x and z. In a leaf, a row of cells fills two rows of
// slots: its first triangles, and its second.
inline void HeightGrid::SetFootprints(Place place, Node& node) const {
  constexpr Int4 kSteps = {0, 1, 2, 3};
  const int shift = 2 * static_cast<int>(place.level);
  const int depth = node.leaf ? 1 : kLeafRows << (shift - 2);
  const auto column = static_cast<int>(place.x * kLeafColumns << shift);
  const auto row = static_cast<int>(place.z * kLeafRows << shift);
  const Spans x(column + (kSteps << shift), 1 << shift, columns_ - 1,
                scale_.x());
  const Spans z(row + (node.leaf ? kSteps >> 1 : kSteps << (shift - 1)), depth,
                rows_ - 1, scale_.z());
  node.used_slots = 0;
  for (int i = 0; i < 4; ++i) {
    node.low[0][i] = x.low;
    node.high[0][i] = x.high;
    node.low[2][i] = Vec3(z.low[i]).lanes;
    node.high[2][i] = Vec3(z.high[i]).lanes;
    node.used_slots |= (z.used >> i & 1) * x.used << 4 * i;
  }
}

inline void HeightGrid::OpenLeaf(Place place, Node& node) const {
  const uint32_t column = place.x * kLeafColumns;
  const uint32_t row = place.z * kLeafRows;
  const auto heights = [&](uint32_t right, uint32_t down) {
    Float4 four;
    std::memcpy(
        &four,
        &heights_[std::min(row + down, rows_ - 1) * columns_ + column + right],
        sizeof(four));
    return four * scale_.y();
  };
  for (int slot_row = 0; slot_row < 4; ++slot_row) {
    const int i = slot_row / 2;
    const int second = slot_row % 2;
    const Float4 apex = heights(second, i + second);
    node.low[1][slot_row] = Min4(apex, Min4(heights(1, i), heights(0, i + 1)));
    node.high[1][slot_row] = Max4(apex, Max4(heights(1, i), heights(0, i + 1)));
    SetChildren(slot_row, ElementAt(column, row + i) + second, 2, node);
  }
}

inline void HeightGrid::OpenBranch(Place place, Node& node) const {
  const Level& level = levels_[place.level - 1];
  const Ranges& ranges = level.nodes[place.z * level.across + place.x];
  for (int slot_row = 0; slot_row < 4; ++slot_row) {
    const int slot = 4 * slot_row;
    node.low[1][slot_row] =
        ranges.origin + ranges.step * FromBytes(&ranges.low[slot]);
    node.high[1][slot_row] =
        ranges.origin + ranges.step * FromBytes(&ranges.high[slot]);
    SetChildren(slot_row,
                NodeAt(place.level - 1, 4 * place.x, 4 * place.z + slot_row), 1,
                node);
  }
}

HeightGrid::Node HeightGrid::Open(uint32_t node) const {
  const Place place = PlaceOf(node);
  Node open;
  open.leaf = place.level == 0;
  SetFootprints(place, open);
  open.leaf ? OpenLeaf(place, open) : OpenBranch(place, open);
  return open;
}

size_t HeightGrid::Cover(const Bounds& region, uint32_t* nodes) const {
  if (!region.Overlaps(bounds_)) return 0;
  // In cells, with room for rounding.
  const Vec3 from(region.low.lanes / Shuffle<0, 1, 2, 2>(scale_.lanes));
  const Vec3 to(region.high.lanes / Shuffle<0, 1, 2, 2>(scale_.lanes));
  const auto cell = [&](Vec3 at) {
    const Vec3 last(static_cast<float>(columns_ - 2), 0,
                    static_cast<float>(rows_ - 2));
    const Float4 above = at.lanes > 0 ? at.lanes : Float4{};
    return __builtin_convertvector(Min4(above, last.lanes), Int4);
  };
  constexpr Int4 kCellsInLeaf = {kLeafColumns, 1, kLeafRows, 1};
  Int4 first = cell(min(from, to) * (1 - 2 * kRoundingShare)) / kCellsInLeaf;
  Int4 last = cell(max(from, to) * (1 + 2 * kRoundingShare)) / kCellsInLeaf;
  uint32_t level = 0;
  for (; (last[0] - first[0] + 1) * (last[2] - first[2] + 1) > kWidth;
       ++level) {
    first >>= 2;
    last >>= 2;
  }
  size_t count = 0;
  for (int z = first[2]; z <= last[2]; ++z) {
    for (int x = first[0]; x <= last[0]; ++x)
      nodes[count++] = NodeAt(level, x, z);
  }
  return count;
}

inline bool HeightGrid::Contains(Sample sample) const {
  return static_cast<uint32_t>(sample.column) < columns_ &&
         static_cast<uint32_t>(sample.row) < rows_;
}

inline Vec3 HeightGrid::VertexAt(Sample sample) const {
  return scale_ * Vec3(static_cast<float>(sample.column),
                       heights_[OffsetOf(sample)],
                       static_cast<float>(sample.row));
}

inline HeightGrid::Sample HeightGrid::CellOf(uint32_t element) const {
  return {static_cast<int>(element / 2 & ((1U << column_bits_) - 1)),
          static_cast<int>(element / 2 >> column_bits_)};
}

inline std::array<HeightGrid::Sample, 3> HeightGrid::SamplesOf(
    uint32_t element) const {
  const auto [column, row] = CellOf(element);
  const auto second = static_cast<int>(element % 2);
  return {
      {{column + second, row}, {column, row + 1}, {column + 1, row + second}}};
}

uint32_t HeightGrid::IndexOf(uint32_t element) const {
  const Sample cell = CellOf(element);
  return 2 * (OffsetOf(cell) - cell.row) + element % 2;
}

std::array<Vec3, 3> HeightGrid::CornersOfIndex(uint32_t index) const {
  const uint32_t cell = index / 2;
  return Corners(ElementAt(cell % (columns_ - 1), cell / (columns_ - 1)) +
                 index % 2);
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

Flatness HeightGrid::FlatnessAt(uint32_t element) const {
  const auto [a, b, c] = SamplesOf(element);
  const uint8_t worst = std::max(
      {slopes_[OffsetOf(a)], slopes_[OffsetOf(b)], slopes_[OffsetOf(c)]});
  return worst == kSharp ? Flatness()
                         : Flatness{SlopeOfByte(worst), flat_radius_};
}

}  // namespace physd::internal
