// Floats in fewer bits, without loss, and each readable by itself.
//
// Neighbouring heights have about the same exponent and leading digits, and
// those that came from an image end in zeros. So a run of values keeps only how
// far each one's bits are above the least, without the zeros that all end in.
// The sign goes last, so that a run which crosses zero costs one more bit.
#ifndef PHYSD_CORE_GEOMETRY_PACKED_FLOATS_H_
#define PHYSD_CORE_GEOMETRY_PACKED_FLOATS_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace physd::internal {

class PackedFloats {
 public:
  static constexpr size_t kMostValues = size_t{1} << 23;

  explicit PackedFloats(std::span<const float> values);

  float operator[](uint32_t index) const {
    const Run run = runs_[index / kRunLength];
    const uint32_t bit = index % kRunLength * run.width;
    uint64_t word;
    std::memcpy(&word, &bytes_[run.Start() + bit / 8], sizeof(word));
    const auto excess = static_cast<uint32_t>(word >> bit % 8 &
                                              ((uint64_t{1} << run.width) - 1));
    return std::bit_cast<float>(
        std::rotr(run.least + (excess << run.zeros), 1));
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr uint32_t kRunLength = 64;

  struct Run {
    size_t Start() const { return size_t{8} * first_word; }

    uint32_t least;
    // The bits of each value. A run is that many words of 64 bits long.
    uint32_t width : 6;
    uint32_t zeros : 4;
    uint32_t first_word : 22;
  };

  static Run Survey(std::span<const float> values, uint32_t first_word);

  std::vector<Run> runs_;
  std::vector<uint8_t> bytes_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_PACKED_FLOATS_H_
