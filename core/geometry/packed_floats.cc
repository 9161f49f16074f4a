#include "core/geometry/packed_floats.h"

#include <algorithm>

#include "core/base/assert.h"

namespace physd::internal {

namespace {

uint32_t SignLast(float value) {
  return std::rotl(std::bit_cast<uint32_t>(value), 1);
}

}  // namespace

PackedFloats::Run PackedFloats::Survey(std::span<const float> values,
                                       uint32_t first_word) {
  constexpr uint32_t kMostZeros = 15;
  const uint32_t least = SignLast(std::ranges::min(values, {}, SignLast));
  uint32_t any = 0;
  for (const float value : values) any |= SignLast(value) - least;
  const uint32_t zeros = std::countr_zero(any | 1U << kMostZeros);
  return {least, static_cast<uint32_t>(std::bit_width(any >> zeros)), zeros,
          first_word};
}

PackedFloats::PackedFloats(std::span<const float> values)
    : runs_((values.size() + kRunLength - 1) / kRunLength) {
  PHYSD_ASSERT(values.size() <= kMostValues);
  uint32_t words = 0;
  for (size_t i = 0; i < runs_.size(); ++i) {
    const std::span rest = values.subspan(i * kRunLength);
    runs_[i] =
        Survey(rest.first(std::min<size_t>(kRunLength, rest.size())), words);
    words += runs_[i].width;
  }
  // A value is read with the whole word that starts at its first byte.
  bytes_.resize(sizeof(uint64_t) * (words + 1));
  for (size_t i = 0; i < values.size(); ++i) {
    const Run run = runs_[i / kRunLength];
    const uint32_t bit = i % kRunLength * run.width;
    uint64_t excess = (SignLast(values[i]) - run.least) >> run.zeros;
    excess <<= bit % 8;
    for (size_t at = run.Start() + bit / 8; excess != 0; excess >>= 8)
      bytes_[at++] |= static_cast<uint8_t>(excess);
  }
}

}  // namespace physd::internal
