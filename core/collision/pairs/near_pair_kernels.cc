// Tests a vector of near pairs at a time: see near_pair.h.
#include "core/collision/pairs/near_pair.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/collision/pairs/near_pair_kernels.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "core/math/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {
namespace {

// Returns a bit for each of the first `count` pairs that is due.
HWY_INLINE uint32_t TestBlock(const NearPair* pairs, size_t count,
                              const Proxy* proxies) {
  Records<const NearPair> records;
  Records<const Proxy> of_a;
  Records<const Proxy> of_b;
  uint32_t with_axis = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const NearPair& pair = pairs[std::min(lane, count - 1)];
    records.of_lane[lane] = &pair;
    of_a.of_lane[lane] = proxies + pair.collider_a;
    of_b.of_lane[lane] = proxies + pair.collider_b;
    with_axis |= pair.has_axis << lane;
  }
  const auto [axis, level] = records.Load(&NearPair::axis, &NearPair::level);
  const auto [position_a, turned_a] =
      of_a.Load(&Proxy::position, &Proxy::turned);
  const auto [position_b, turned_b] =
      of_b.Load(&Proxy::position, &Proxy::turned);
  const auto [travel_a, swing_a] = of_a.Load(&Proxy::travel, &Proxy::swing);
  const auto [travel_b, swing_b] = of_b.Load(&Proxy::travel, &Proxy::swing);
  const WideVector offset = position_b - position_a;
  const WideVector travel = travel_b - travel_a;
  const Wide room = level - (turned_a + turned_b) - (swing_a + swing_b);
  const Wide along = Dot(axis, offset) + Smaller(Zeros(), Dot(axis, travel));
  const WideVector moved = offset - axis;
  const Wide any_way =
      hn::Sqrt(Dot(moved, moved)) + hn::Sqrt(Dot(travel, travel));
  const uint32_t due = (LanesOutside(room + along > Zeros()) & with_axis) |
                       (LanesOutside(room > any_way) & ~with_axis);
  return due & ((1U << count) - 1);
}

size_t FindDue(std::span<const NearPair> pairs, const Proxy* proxies,
               uint32_t* due) {
  size_t found = 0;
  for (size_t first = 0; first < pairs.size(); first += kLanes) {
    uint32_t lanes = TestBlock(&pairs[first],
                               std::min(kLanes, pairs.size() - first), proxies);
    for (; lanes != 0; lanes &= lanes - 1)
      due[found++] = first + __builtin_ctz(lanes);
  }
  return found;
}

}  // namespace
}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace physd::internal {

HWY_EXPORT(FindDue);

size_t FindDuePairs(std::span<const NearPair> pairs, const Proxy* proxies,
                    uint32_t* due) {
  return HWY_DYNAMIC_DISPATCH(FindDue)(pairs, proxies, due);
}

}  // namespace physd::internal
#endif
