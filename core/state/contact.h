#ifndef PHYSD_CORE_STATE_CONTACT_H_
#define PHYSD_CORE_STATE_CONTACT_H_

#include <array>
#include <cstdint>
#include <optional>

#include "core/base/pool.h"
#include "core/geometry/packed_simplex.h"
#include "core/geometry/separation.h"
#include "core/state/manifold.h"
#include "core/state/manifold_list.h"
#include "physd/collider.h"

namespace physd::internal {

// The coefficients of two colliders, combined.
struct Material {
  // The collider's own, or those of one of its shape's materials.
  static Material Of(const ColliderDefinition& collider,
                     std::optional<uint8_t> number = {});
  static Material Between(const ColliderDefinition& a,
                          const ColliderDefinition& b,
                          std::optional<uint8_t> number_a = {},
                          std::optional<uint8_t> number_b = {});

  float friction = 0;
  float static_friction = 0;
  float restitution = 0;
  float rolling_resistance = 0;
};

// A contact in a list of the awake, with enough to ask for its memory ahead.
struct AwakeContact {
  uint32_t contact;
  uint32_t body_a;
  uint32_t body_b;
};

// Two colliders that touch or are about to; if they are only reported, two
// whose bounds overlap. Side a is the one that cannot be pushed, or else the
// larger. Other pairs are no more than a NearPair.
//
// A large scene waits for these records' memory, so the first three cache lines
// settle a pair whose manifold is recycled.
struct alignas(64) Contact {
  bool in_use() const { return body_a != kNone; }
  SeparationHint hint() const {
    return UnpackHint(axis, simplex_count, simplex);
  }
  void set_hint(const SeparationHint& hint) {
    axis = hint.normal;
    simplex_count = hint.count;
    simplex = PackSimplex(hint);
  }

  uint32_t body_a = kNone;
  uint32_t body_b = kNone;
  uint32_t collider_a = kNone;
  uint32_t collider_b = kNone;
  // A start has been reported, and no end.
  bool touching = false;
  // Must be collided anew, even if both bodies sleep.
  bool stale = true;
  // Whether it has manifolds, and they hold at other velocities too.
  bool reusable = false;
  // Reported but not solved: a sensor's pair, or any in a collision-only world.
  bool overlap_only = false;
  bool one_way = false;
  // b is on its way through a one-way collider.
  bool passing = false;
  // Whether it is solid, and a is static or kinematic.
  bool level = false;
  // Those of Manifold::flags that the colliders settle.
  uint8_t flags = 0;
  // Whether any manifold is buried for this side, or has yet to be checked.
  bool buried_for_a = false;
  bool buried_for_b = false;
  // Three bits for the kind of each side's shape. Pairs that are alike are
  // collided in a row, which spares the processor most wrong guesses.
  uint8_t kinds = 0;

  // Whether either was a sensor when it was made.
  bool sensor = false;
  // The steps that a restored touch has left to settle: see restored_touches.h.
  uint8_t settling_steps = 0;
  // With `axis`, the SeparationHint.
  uint8_t simplex_count = 0;
  PackedSimplex simplex = {};
  // Its place in State::awake_contacts or awake_overlaps.
  uint32_t awake_position = kNone;
  // Its places in the colliders' lists.
  uint32_t position_a = 0;
  uint32_t position_b = 0;

  // The pair as it was last collided. The first is a lower bound on its gap.
  float clearance = 0;
  // Of collider b.
  float reach = 0;
  // The smaller inner radius.
  float size = 0;
  Packed3 axis;
  DVec3 offset{0};
  Quat rotation_a = kNoRotation;
  Quat rotation_b = kNoRotation;

  ManifoldList manifolds;
};

static_assert(sizeof(Contact) == 6 * 64);

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_CONTACT_H_
