#include "server/frames/bounds_index.h"

#include <algorithm>
#include <utility>

namespace physd::server {
namespace {

constexpr std::array kCoordinates = {&Vector3::x, &Vector3::y, &Vector3::z};

// Where most of the boxes lie, by a sample. A few strays, such as bodies that
// have fallen off the level, must not make the slabs wide.
std::pair<double, double> UsualRange(std::span<const ColliderBounds> boxes,
                                     double Vector3::* coordinate) {
  constexpr size_t kMostSamples = 64;
  std::array<double, kMostSamples> samples = {};
  const size_t count = std::min(kMostSamples, boxes.size());
  if (count == 0) return {0, 0};
  for (size_t i = 0; i < count; ++i)
    samples[i] = boxes[i * boxes.size() / count].low.*coordinate;
  std::ranges::sort(std::span(samples).first(count));
  const size_t strays = count / 16;
  return {samples[strays], samples[count - 1 - strays]};
}

}  // namespace

BoundsIndex::BoundsIndex(std::span<const ColliderBounds> boxes)
    : words_((boxes.size() + 63) / 64) {
  for (size_t i = 0; i < axes_.size(); ++i)
    axes_[i] = Divide(boxes, kCoordinates[i]);
}

// In this order, what is not a number goes to the first slab.
size_t BoundsIndex::Axis::SlabOf(double coordinate) const {
  const double slab = std::max(0.0, (coordinate - origin) * slabs_per_unit);
  return static_cast<int>(std::min<double>(slab, kSlabs - 1));
}

BoundsIndex::Axis BoundsIndex::Divide(std::span<const ColliderBounds> boxes,
                                      double Vector3::* coordinate) const {
  const auto [least, most] = UsualRange(boxes, coordinate);
  Axis axis = {least, most > least ? (kSlabs - 4) / (most - least) : 0,
               std::vector<uint64_t>(kSlabs * words_),
               std::vector<uint64_t>(kSlabs * words_)};
  // Two slabs at each end are for what the sample left out.
  axis.origin -= 2 * (most - least) / (kSlabs - 4);
  for (size_t i = 0; i < boxes.size(); ++i) {
    const uint64_t bit = uint64_t{1} << (i % 64);
    axis.started[axis.SlabOf(boxes[i].low.*coordinate) * words_ + i / 64] |=
        bit;
    axis.unended[axis.SlabOf(boxes[i].high.*coordinate) * words_ + i / 64] |=
        bit;
  }
  const size_t size = axis.started.size();
  for (size_t i = words_; i < size; ++i) {
    axis.started[i] |= axis.started[i - words_];
    axis.unended[size - 1 - i] |= axis.unended[size - 1 - i + words_];
  }
  return axis;
}

std::array<const uint64_t*, 6> BoundsIndex::SetsFor(const Vector3& low,
                                                    const Vector3& high) const {
  std::array<const uint64_t*, 6> sets;
  for (size_t i = 0; i < axes_.size(); ++i) {
    const Axis& axis = axes_[i];
    sets[2 * i] =
        axis.started.data() + axis.SlabOf(high.*kCoordinates[i]) * words_;
    sets[2 * i + 1] =
        axis.unended.data() + axis.SlabOf(low.*kCoordinates[i]) * words_;
  }
  return sets;
}

}  // namespace physd::server
