// A patch as the solver wants it. Its points lie in one plane, so each is two
// coordinates from a shared centre, and the solver needs one lever arm a body.
#ifndef PHYSD_CORE_STATE_MANIFOLD_H_
#define PHYSD_CORE_STATE_MANIFOLD_H_

#include <array>
#include <cstdint>

#include "core/geometry/patch.h"
#include "core/math/linear.h"

namespace physd::internal {

using PerPoint = std::array<float, 4>;

// Each group of four floats is loaded as one by the kernels. Vectors are in
// world axes as of the time when the manifold was made.
struct alignas(16) Manifold {
  static constexpr uint8_t kNoColor = UINT8_MAX;
  // Bits of `flags`: the work that most manifolds do without.
  static constexpr uint8_t kBounces = 1;
  static constexpr uint8_t kResistsRolling = 2;
  static constexpr uint8_t kConveys = 4;
  static constexpr uint8_t kReportsImpacts = 8;
  // Both bodies are dynamic, and one is clearly the heavier.
  static constexpr uint8_t kUneven = 16;
  // Either body is gyroscopic.
  static constexpr uint8_t kGyroscopic = 32;
  // Either collider is round, about an axis that misses the centre of mass.
  static constexpr uint8_t kEccentric = 64;
  // A user's filter has had its say.
  static constexpr uint8_t kFiltered = 128;

  // Takes the geometry of `patch`, whose origin is b's centre of mass. The
  // impulses go to the points that succeed the old ones.
  void SetGeometry(const Patch& patch, Vec3 center_a, float spacing);
  // For one that no longer stands for the same part of the contact.
  void ForgetLoad();
  void ScaleImpulses(float factor);
  bool IsGhost() const { return buried_for_a || buried_for_b; }
  float LeastSeparation() const;
  // 0 for a body that dominates the other, and else 1.
  float response_a() const { return dominance > 0 ? 0 : 1; }
  float response_b() const { return dominance < 0 ? 0 : 1; }

  // Always 1: see ManifoldList.
  uint8_t one = 1;
  uint8_t point_count = 0;
  uint8_t color = kNoColor;
  // As of the end of the last step.
  bool touching = false;
  uint8_t flags = 0;
  // As in Patch.
  uint8_t faces = 0;
  // Whether it lies behind a face that supports this side, and so is not
  // solved: see buried_contacts.h.
  bool buried_for_a = false;
  bool buried_for_b = false;
  uint32_t contact = 0;
  // How far its load squashes it with no extra effort: see strain.h. Negative
  // until it has been solved.
  float sag = -1;

  // Since the manifold was made: how a has turned, and how b has moved and
  // turned relative to a.
  Quat turn = kNoRotation;
  Packed3 slip;
  // 1 if a dominates b, and -1 if b dominates a.
  float dominance = 0;
  Packed3 relative_turn;
  // A byte of hash for each PatchPoint::id.
  std::array<uint8_t, 4> ids = {};

  alignas(16) Packed3 normal;
  float friction = 0;
  Packed3 tangent;
  float static_friction = 0;
  // From each body's centre of mass to its side of the patch's centre. A static
  // body's starts from where b's centre was.
  Packed3 arm_a;
  float rolling_radius_a = 0;
  Packed3 arm_b;
  float rolling_radius_b = 0;
  // Along the tangent, and along normal x tangent.
  PerPoint u = {};
  PerPoint v = {};
  // kHuge for a point that is not there.
  PerPoint separation = {};

  // What the last step found.
  float total_impulse = 0;
  float approach_speed = 0;
  float last_separation = 0;
  // The lever of friction against spin about the normal.
  float twist_radius = 0;

  // Impulses of the last substep, for warm starting.
  PerPoint normal_impulse = {};
  Packed3 friction_impulse;
  float twist_impulse = 0;

  // The solver reads no further, unless `flags` ask for it.
  Packed3 surface_velocity;
  float restitution = 0;
  Packed3 rolling_impulse;
  // The greatest rolling torque per unit of normal force.
  float rolling_resistance = 0;
};

static_assert(sizeof(Manifold) == 4 * 64);

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_MANIFOLD_H_
