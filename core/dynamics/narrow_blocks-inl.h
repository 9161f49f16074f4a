// Stores a block that holds one constraint in the room of one lane. Included
// once for each SIMD target.
//
// A block is rows of one vector each, and lane 0 is the first four bytes of
// every row. So that this holds for a block's other fields too, those that come
// between two vectors must fit in four bytes.
#if defined(PHYSD_CORE_DYNAMICS_NARROW_BLOCKS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_NARROW_BLOCKS_INL_H_
#undef PHYSD_CORE_DYNAMICS_NARROW_BLOCKS_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_NARROW_BLOCKS_INL_H_
#endif

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/dynamics/kernels.h"
#include "core/math/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

inline constexpr size_t kLaneBytes = sizeof(uint32_t);
inline constexpr size_t kRowsInLine = sizeof(CacheLine) / sizeof(Wide);

inline void NarrowBlock(const CacheLine* block, size_t lines,
                        CacheLine* narrow) {
  const auto* from = reinterpret_cast<const std::byte*>(block);
  auto* to = reinterpret_cast<std::byte*>(narrow);
  for (size_t row = 0; row < lines * kRowsInLine; ++row)
    std::memcpy(to + row * kLaneBytes, from + row * sizeof(Wide), kLaneBytes);
}

// Every lane gets the constraint, but only lane 0 pushes its bodies.
inline void WidenBlock(const CacheLine* narrow, size_t lines,
                       CacheLine* block) {
  const auto* from = reinterpret_cast<const std::byte*>(narrow);
  auto* to = reinterpret_cast<std::byte*>(block);
  for (size_t row = 0; row < lines * kRowsInLine; ++row) {
    uint32_t bits = 0;
    std::memcpy(&bits, from + row * kLaneBytes, kLaneBytes);
    const auto lanes = hn::Set(hn::RebindToUnsigned<Tag>(), bits);
    std::memcpy(to + row * sizeof(Wide), &lanes, sizeof(Wide));
  }
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
