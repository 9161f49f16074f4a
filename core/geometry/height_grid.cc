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

template <typename Value>
void WriteRectangle(const GridRectangle& area, const std::vector<Value>& values,
                    SharedRows<Value>& table) {
  for (uint32_t i = 0; i < area.rows; ++i)
    std::copy_n(&values[size_t{i} * area.columns], area.columns,
                table.Edit(area.row + i) + area.column);
}

template <typename Value>
std::vector<Value> ReadRectangle(const GridRectangle& area,
                                 const SharedRows<Value>& table) {
  std::vector<Value> values;
  values.reserve(size_t{area.rows} * area.columns);
  for (uint32_t i = 0; i < area.rows && !table.empty(); ++i) {
    const Value* first = table[area.row + i] + area.column;
    values.insert(values.end(), first, first + area.columns);
  }
  return values;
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

HeightGrid::HeightGrid(const HeightField& field, Vec3 scale)
    : columns_(field.columns),
      rows_(field.rows),
      column_bits_(std::bit_width(columns_)),
      scale_(scale),
      heights_(columns_, rows_),
      slopes_(columns_, rows_, kSharp),
      flat_radius_(std::abs(scale.x() * scale.z()) / length(scale.With(1, 0))) {
  WriteRectangle({0, 0, columns_, rows_}, field.heights, heights_);
  if (!field.materials.empty()) {
    materials_ = {columns_ - 1, rows_ - 1};
    WriteRectangle({0, 0, columns_ - 1, rows_ - 1}, field.materials,
                   materials_);
  }
  uint32_t across = GroupsOf(kLeafColumns, columns_ - 1);
  uint32_t down = GroupsOf(kLeafRows, rows_ - 1);
  while (across > 1 || down > 1) {
    across = GroupsOf(4, across);
    down = GroupsOf(4, down);
    levels_.emplace_back(across, down);
  }
  Refresh({{0, 0}, {static_cast<int>(columns_), static_cast<int>(rows_)}});
}

void HeightGrid::Apply(const HeightFieldEdit& edit) {
  if (!edit.heights.empty()) WriteRectangle(edit.area, edit.heights, heights_);
  if (!edit.materials.empty()) {
    if (materials_.empty()) materials_ = {columns_ - 1, rows_ - 1};
    WriteRectangle(edit.area, edit.materials, materials_);
  }
  const auto [column, row, columns, rows] = edit.area;
  Refresh({{static_cast<int>(column) - 1, static_cast<int>(row) - 1},
           {static_cast<int>(column + columns), static_cast<int>(row + rows)}});
}

std::vector<float> HeightGrid::Heights(const GridRectangle& samples) const {
  return ReadRectangle(samples, heights_);
}

std::vector<uint8_t> HeightGrid::Materials(const GridRectangle& cells) const {
  return ReadRectangle(cells, materials_);
}

Vec3 HeightGrid::Vertex(uint32_t column, uint32_t row) const {
  return VertexAt({static_cast<int>(column), static_cast<int>(row)});
}

// Everything here follows from the samples alone, so an edited field equals one
// that was built whole, bit for bit.
void HeightGrid::Refresh(const Window& changed) {
  const int last_row = std::min<int>(changed.last.row, rows_ - 2);
  const int last_column = std::min<int>(changed.last.column, columns_ - 2);
  for (int row = std::max(changed.first.row, 1); row <= last_row; ++row) {
    uint8_t* slopes = slopes_.Edit(row);
    for (int column = std::max(changed.first.column, 1); column <= last_column;
         ++column)
      slopes[column] = ByteOfSlope(FindSlope({column, row}));
  }
  const Summary all = Summarize(PlaceOf(root()), changed);
  bounds_ = {};
  bounds_.Add(Vec3(0, all.low, 0));
  bounds_.Add(Vertex(columns_ - 1, rows_ - 1).With(1, all.high));
  element_size_ = all.sizes / static_cast<float>(size());
}

inline bool HeightGrid::IsHole(Sample cell) const {
  return !materials_.empty() && materials_[cell.row][cell.column] == kHole;
}

// Whether the triangle of a sample and its neighbours `turn` and `turn + 1` is
// there.
bool HeightGrid::HasTriangle(Sample sample, int turn) const {
  const auto& [x, z] = kRing[turn % 6];
  const auto& [next_x, next_z] = kRing[(turn + 1) % 6];
  const Sample cell = {sample.column + std::min({0, x, next_x}),
                       sample.row + std::min({0, z, next_z})};
  return Contains(cell) && Contains({cell.column + 1, cell.row + 1}) &&
         !IsHole(cell);
}

// For a sample that is not on the border. The rim of a hole is as sharp as
// that.
float HeightGrid::FindSlope(Sample sample) const {
  const auto arm = [&](int i) {
    return VertexAt({sample.column + kRing[i][0], sample.row + kRing[i][1]}) -
           VertexAt(sample);
  };
  SlopeMeter slope;
  Vec3 last = arm(5);
  for (int i = 0; i < 6; ++i) {
    const Vec3 next = arm(i);
    if ((!materials_.empty() && !HasTriangle(sample, i)) ||
        slope.Add(std::exchange(last, next), next) == 0)
      return kHuge;
  }
  return slope.Read();
}

// Holes count too, so that no node is empty.
HeightGrid::Summary HeightGrid::SummarizeLeaf(Place place) const {
  Node open;
  open.leaf = true;
  SetFootprints(place, open);
  OpenLeaf(place, open);
  Summary total;
  for (uint32_t left = open.used(); left != 0; left &= left - 1) {
    const Bounds bounds = open.Get(std::countr_zero(left));
    total = {std::min(total.low, bounds.low.y()),
             std::max(total.high, bounds.high.y()),
             total.sizes + 2 * MaxComponent(bounds.half_extents())};
  }
  return total;
}

// Renews the ranges at and below a node, where its samples have changed.
HeightGrid::Summary HeightGrid::Summarize(Place place, const Window& changed) {
  if (place.level == 0) return SummarizeLeaf(place);
  SharedRows<Ranges>& level = levels_[place.level - 1];
  const int64_t width = int64_t{kLeafColumns} << 2 * place.level;
  const int64_t depth = int64_t{kLeafRows} << 2 * place.level;
  if (place.x * width > changed.last.column ||
      (place.x + 1) * width < changed.first.column ||
      place.z * depth > changed.last.row ||
      (place.z + 1) * depth < changed.first.row)
    return level[place.z][place.x].summary;
  Node open;
  open.leaf = false;
  SetFootprints(place, open);
  std::array<Summary, kWidth> children;
  Summary total;
  for (uint32_t left = open.used(); left != 0; left &= left - 1) {
    const uint32_t slot = std::countr_zero(left);
    const Summary child = children[slot] = Summarize(
        {place.level - 1, 4 * place.x + slot % 4, 4 * place.z + slot / 4},
        changed);
    total = {std::min(total.low, child.low), std::max(total.high, child.high),
             total.sizes + child.sizes};
  }
  const Quantizer grid({Vec3(total.low), Vec3(total.high)});
  Ranges& ranges = level.Edit(place.z)[place.x];
  ranges = {
      .origin = grid.origin().y(), .step = grid.step().y(), .summary = total};
  for (uint32_t left = open.used(); left != 0; left &= left - 1) {
    const int slot = std::countr_zero(left);
    ranges.low[slot] = grid.Below(Vec3(children[slot].low))[1];
    ranges.high[slot] = grid.Above(Vec3(children[slot].high))[1];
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
  const std::array<const float*, 3> rows = {
      heights_[row] + column, heights_[row + 1] + column,
      heights_[std::min(row + 2, rows_ - 1)] + column};
  const auto heights = [&](uint32_t right, uint32_t down) {
    Float4 four;
    std::memcpy(&four, rows[down] + right, sizeof(four));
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
  const Ranges& ranges = levels_[place.level - 1][place.z][place.x];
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

// A cell has a slot in two rows of slots.
void HeightGrid::MaskHoles(Place place, Node& node) const {
  for (uint32_t i = 0; i < kLeafRows && place.z * kLeafRows + i < rows_ - 1;
       ++i) {
    const uint8_t* cells =
        materials_[place.z * kLeafRows + i] + place.x * kLeafColumns;
    for (uint32_t x = 0; x < kLeafColumns; ++x) {
      if (cells[x] == kHole) node.used_slots &= ~(0x11U << (8 * i + x));
    }
  }
}

HeightGrid::Node HeightGrid::Open(uint32_t node) const {
  const Place place = PlaceOf(node);
  Node open;
  open.leaf = place.level == 0;
  SetFootprints(place, open);
  open.leaf ? OpenLeaf(place, open) : OpenBranch(place, open);
  if (open.leaf && !materials_.empty()) MaskHoles(place, open);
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
                       heights_[sample.row][sample.column],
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
  return 2 * (cell.row * (columns_ - 1) + cell.column) + element % 2;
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
    const bool shares = ((first == last || neighbour(i + 1) == samples[last]) &&
                         HasTriangle(samples[first], i)) ||
                        ((first == last || neighbour(i + 5) == samples[last]) &&
                         HasTriangle(samples[first], i + 5));
    if (shares && holds(VertexAt(neighbour(i)))) return true;
  }
  return false;
}

Flatness HeightGrid::FlatnessAt(uint32_t element) const {
  const auto [a, b, c] = SamplesOf(element);
  const uint8_t worst =
      std::max({slopes_[a.row][a.column], slopes_[b.row][b.column],
                slopes_[c.row][c.column]});
  return worst == kSharp ? Flatness()
                         : Flatness{SlopeOfByte(worst), flat_radius_};
}

}  // namespace physd::internal
