#ifndef PHYSD_CORE_STATE_BODY_H_
#define PHYSD_CORE_STATE_BODY_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/base/pool.h"
#include "core/base/shared_values.h"
#include "core/base/tolerances.h"
#include "core/math/linear.h"
#include "core/math/rotation.h"
#include "physd/body.h"

namespace physd::internal {

// How a body is turned, and where its centre of mass is. In this order, Body
// can use the padding at the end.
struct Placement {
  Quat rotation = kNoRotation;
  DVec3 center{0};
};

// By a bit for each axis: 1 along those, and 0 along the others.
inline constexpr std::array<Vec3, 8> kAxisMasks = {{{0, 0, 0},
                                                    {1, 0, 0},
                                                    {0, 1, 0},
                                                    {1, 1, 0},
                                                    {0, 0, 1},
                                                    {1, 0, 1},
                                                    {0, 1, 1},
                                                    {1, 1, 1}}};

// What a step reads of a body. What the narrow phase reads comes first.
struct alignas(64) Body : Placement {
  bool awake() const { return slot != 0; }
  bool dynamic() const { return type == BodyType::kDynamic; }
  Vec3 VelocityAt(Vec3 arm) const { return linear + cross(angular, arm); }
  Pose GetPose() const {
    return {ToPublic(center - Rotate(rotation, local_center)),
            ToPublic(rotation)};
  }
  BodyState GetState() const {
    return {id, GetPose(), ToPublic(linear), ToPublic(angular),
            !awake() && type != BodyType::kStatic};
  }

  // Per world axis: 1, or 0 if locked.
  const Vec3& free_linear() const { return kAxisMasks[linear_axes]; }
  const Vec3& free_angular() const { return kAxisMasks[angular_axes]; }

  // A bit for each colour that one of its constraints has.
  uint64_t colors = 0;
  Vec3 linear{0};
  Vec3 angular{0};
  // Its solver body, and its place among the awake. Zero unless it is awake.
  uint32_t slot = 0;
  BodyType type = BodyType::kStatic;
  int8_t dominance = 0;
  bool gyroscopic = false;
  // Whether it has more than one collider.
  bool compound = false;
  // Whether it was last found in a heap or a net that needs no extra effort.
  bool in_calm_heap = false;
  // How often its island's substeps had to be doubled when it was last
  // strained.
  uint8_t doublings = 0;
  bool swept : 1 = false;
  bool jointed : 1 = false;
  bool disabled : 1 = false;
  bool character : 1 = false;
  // Whether it has a lasting torque: see BodyDetails.
  bool has_torque : 1 = false;
  // A bit for each world axis that is not locked.
  uint8_t linear_axes : 4 = 7;
  uint8_t angular_axes : 4 = 7;
  float margin_limit = kHuge;
  // From gravity and the lasting force.
  Vec3 acceleration{0};
  BodyId id{};
  uint64_t last_step = 0;

  // About the principal axes, which `inertia_rotation` turns into the body's.
  Packed3 inverse_inertia;
  float inverse_mass = 0;
  Quat inertia_rotation = kNoRotation;
  // The shares of velocity that a substep keeps.
  float linear_decay = 1;
  float angular_decay = 1;

  // The farthest that the surface lies from the centre of mass.
  float extent = 0;
  // The most that the solid colliders' outline moves per radian.
  float reach = 0;
  // Of the thinnest solid collider.
  float inner_radius = kHuge;
  // The longest arm of the guard's balls, and how far the smallest may move
  // with no cast: see guard.h.
  float guard_arm = 0;
  float guard_travel = 0;
  // Zero if it never sleeps.
  float sleep_speed = 0;
  float sleep_seconds = 0;
  float still_seconds = 0;
  // The size of its change of velocity in the last step in which it was slow.
  float last_change = 0;
  // While a dynamic body sleeps.
  uint32_t island = kNone;
  absl::InlinedVector<uint32_t, 4> colliders;
  DVec3 local_center{0};
};

static_assert(sizeof(Body) == 4 * 64);

// Masses and moments are kept where their inverses' squares are still floats.
// Zero is infinite.
inline double InverseOfMass(double mass) {
  constexpr double kLeastMass = 1e-15;
  constexpr double kLargestMass = 1e18;
  return mass > 0 ? 1 / std::clamp(mass, kLeastMass, kLargestMass) : 0;
}

// 0 if `body` dominates `other`, so that their constraints do not move it.
inline float ResponseOf(const Body& body, const Body& other) {
  return other.dynamic() && body.dominance > other.dominance ? 0 : 1;
}

// See kLeastInertiaShare.
inline bool IsNeedle(const Body& body) {
  const Vec3 inverse = body.inverse_inertia;
  return body.dynamic() && dot(body.free_angular(), Vec3(1)) > 1 &&
         MinComponent(inverse) > 0 &&
         MinComponent(inverse) < kLeastInertiaShare * MaxComponent(inverse);
}

inline Vec3 LimitSpeed(Vec3 velocity) {
  return clamp(velocity, Vec3(-kLargestSpeed), Vec3(kLargestSpeed));
}

// What only edits and rare work read.
struct BodyDetails {
  Vec3 torque() const { return ToFloat(properties->torque); }

  // Null for the world body, and in a free record.
  Shared<BodyProperties> properties;
  std::vector<uint32_t> joints;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_BODY_H_
