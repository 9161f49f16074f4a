// Moves eight floats of each lane's record at once, with half the loads and
// stores that two quads would take. Included once for each SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_OCTETS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_OCTETS_INL_H_
#undef PHYSD_CORE_DYNAMICS_OCTETS_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_OCTETS_INL_H_
#endif

#include <array>
#include <cstddef>
#include <utility>

#include "core/math/lanes-inl.h"

// Follows the parameters of a kernel's lambda. One that the compiler left as a
// call would force every vector that it captures into memory.
#ifndef PHYSD_INLINE_LAMBDA
#define PHYSD_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))
#endif

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

using WideOctet = std::array<WideQuad, 2>;

#if HWY_TARGET <= HWY_AVX2

// Of each 256 bits, the lower (0) or upper (1) half of a, and then that of b.
template <size_t kHalf, size_t... kLane>
HWY_INLINE Wide PairHalves(Wide a, Wide b,
                           std::index_sequence<kLane...> /*lanes*/) {
  return {__builtin_shufflevector(
      a.raw, b.raw,
      (kLane / 8 * 8 + 4 * kHalf + kLane % 4 + kLane / 4 % 2 * kLanes)...)};
}

template <size_t kHalf>
HWY_INLINE WideQuad PairHalves(const WideQuad& a, const WideQuad& b) {
  constexpr std::make_index_sequence<kLanes> kAll;
  return {{PairHalves<kHalf>(a.xyz.x, b.xyz.x, kAll),
           PairHalves<kHalf>(a.xyz.y, b.xyz.y, kAll),
           PairHalves<kHalf>(a.xyz.z, b.xyz.z, kAll)},
          PairHalves<kHalf>(a.w, b.w, kAll)};
}

// Every eighth lane's octet, from `lane` on.
template <typename D, typename Address>
HWY_INLINE hn::Vec<D> LoadOctetRow(D tag, Address address, size_t lane) {
  if constexpr (hn::MaxLanes(D()) == 8) {
    return hn::LoadU(tag, static_cast<const float*>(
                              static_cast<const void*>(address(lane))));
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, LoadOctetRow(half, address, lane + 8),
                       LoadOctetRow(half, address, lane));
  }
}

template <typename D, typename Address>
HWY_INLINE void StoreOctetRow(D tag, hn::Vec<D> row, Address address,
                              size_t lane) {
  if constexpr (hn::MaxLanes(D()) == 8) {
    hn::StoreU(row, tag,
               static_cast<float*>(static_cast<void*>(address(lane))));
  } else {
    const hn::Half<D> half;
    StoreOctetRow(half, hn::LowerHalf(half, row), address, lane);
    StoreOctetRow(half, hn::UpperHalf(half, row), address, lane + 8);
  }
}

template <typename Address>
HWY_INLINE WideQuad LoadOctetRows(Address address, size_t lane) {
  return Transposed({{LoadOctetRow(Tag(), address, lane),
                      LoadOctetRow(Tag(), address, lane + 1),
                      LoadOctetRow(Tag(), address, lane + 2)},
                     LoadOctetRow(Tag(), address, lane + 3)});
}

template <typename Address>
HWY_INLINE void StoreOctetRows(const WideQuad& quad, Address address,
                               size_t lane) {
  const WideQuad rows = Transposed(quad);
  StoreOctetRow(Tag(), rows.xyz.x, address, lane);
  StoreOctetRow(Tag(), rows.xyz.y, address, lane + 1);
  StoreOctetRow(Tag(), rows.xyz.z, address, lane + 2);
  StoreOctetRow(Tag(), rows.w, address, lane + 3);
}

template <typename Address>
HWY_INLINE WideOctet LoadOctets(Address address) {
  const WideQuad first = LoadOctetRows(address, 0);
  const WideQuad second = LoadOctetRows(address, 4);
  return {PairHalves<0>(first, second), PairHalves<1>(first, second)};
}

template <typename Address>
HWY_INLINE void StoreOctets(const WideOctet& octet, Address address) {
  StoreOctetRows(PairHalves<0>(octet[0], octet[1]), address, 0);
  StoreOctetRows(PairHalves<1>(octet[0], octet[1]), address, 4);
}

#else

template <typename Address>
HWY_INLINE WideOctet LoadOctets(Address address) {
  return {LoadQuads(address), LoadQuads([&](size_t lane) PHYSD_INLINE_LAMBDA {
            return static_cast<const float*>(
                       static_cast<const void*>(address(lane))) +
                   4;
          })};
}

template <typename Address>
HWY_INLINE void StoreOctets(const WideOctet& octet, Address address) {
  StoreQuads(octet[0], address);
  StoreQuads(octet[1], [&](size_t lane) PHYSD_INLINE_LAMBDA {
    return static_cast<float*>(static_cast<void*>(address(lane))) + 4;
  });
}

#endif

// The fields must fill eight floats in this order: see Records::RequireQuad.
template <typename Record, typename First, typename... Rest>
HWY_INLINE void RequireOctet(const Record& record, First first, Rest... rest) {
  static_assert((sizeof(record.*first) + ... + sizeof(record.*rest)) ==
                8 * sizeof(float));
  const void* end = &(record.*first) + 1;
  if (!((std::exchange(end, &(record.*rest) + 1) == &(record.*rest)) && ...))
    __builtin_trap();
}

template <typename Record, typename First, typename... Rest>
HWY_INLINE WideOctet LoadOctet(const Records<Record>& records, First first,
                               Rest... rest) {
  RequireOctet(*records.of_lane[0], first, rest...);
  return LoadOctets([&](size_t lane) PHYSD_INLINE_LAMBDA {
    return &(records.of_lane[lane]->*first);
  });
}

template <typename Record, typename First, typename... Rest>
HWY_INLINE void StoreOctet(const WideOctet& octet,
                           const Records<Record>& records, First first,
                           Rest... rest) {
  RequireOctet(*records.of_lane[0], first, rest...);
  StoreOctets(octet, [&](size_t lane) PHYSD_INLINE_LAMBDA {
    return &(records.of_lane[lane]->*first);
  });
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
