// Most pairs whose bounds overlap do not touch, and will not for many steps.
// Such a pair has no Contact, only an axis along which it was apart.
//
// Since then, the gap along that axis has changed by the movement of the two
// inner points, and has closed by no more than each side has turned:
//
//   gap >= level + axis . (position_b - position_a) - turned_a - turned_b.
//
// The coming step adds its travel and its swing in the same way. While the sum
// is positive, nothing else of the pair is read. A mesh has no such axis, so
// there any movement counts as closing.
#ifndef PHYSD_CORE_COLLISION_PAIRS_NEAR_PAIR_H_
#define PHYSD_CORE_COLLISION_PAIRS_NEAR_PAIR_H_

#include <array>
#include <cstdint>
#include <span>

#include "core/collision/pairs/proxies.h"
#include "core/geometry/packed_simplex.h"
#include "core/geometry/separation.h"
#include "core/state/state.h"

namespace physd::internal {

struct NearPair {
  uint64_t key() const { return PairKey(collider_a, collider_b); }
  // Whether it has yet to be measured.
  bool is_new() const { return level == -kHuge; }

  // The pair may close by `room` along the unit vector `normal`, or in any
  // direction if that is zero, before it has to be measured again.
  void SetRoom(const Proxy* proxies, Vec3 normal, float room) {
    const Proxy& a = proxies[collider_a];
    const Proxy& b = proxies[collider_b];
    const Vec3 offset = Vec3(b.position) - a.position;
    has_axis = normal != Vec3(0);
    axis = has_axis ? normal : offset;
    // In this order, a room that is not a number leaves none.
    level = std::max(-0.5F * kHuge, std::min(room, 0.5F * kHuge) + a.turned +
                                        b.turned - dot(normal, offset));
  }

  SeparationHint hint() const {
    return has_axis ? UnpackHint(axis, simplex_count, simplex)
                    : SeparationHint();
  }
  void SetSimplex(const SeparationHint& hint) {
    simplex_count = hint.count;
    simplex = PackSimplex(hint);
  }

  // The sides are those that its Contact would have.
  uint32_t collider_a = 0;
  uint32_t collider_b : 31 = 0;
  uint32_t has_axis : 1 = 0;
  // From a to b. With no axis, the offset of the inner points as it was.
  Packed3 axis;
  float level = -kHuge;
  // The rest of its SeparationHint.
  PackedSimplex simplex = {};
  uint16_t simplex_count = 0;
};

// Writes the places of the pairs that may use up their room in this step, and
// returns their count.
size_t FindDuePairs(std::span<const NearPair> pairs, const Proxy* proxies,
                    uint32_t* due);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_PAIRS_NEAR_PAIR_H_
