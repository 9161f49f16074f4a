// The numbers of each record that are saved as they are. Links between records
// are not among them: loading makes those anew, and checks them.
#ifndef PHYSD_CORE_SERIALIZATION_FIELDS_H_
#define PHYSD_CORE_SERIALIZATION_FIELDS_H_

#include "core/state/state.h"

namespace physd::internal {

void BodyFields(auto& archive, auto& body) {
  archive(
      body.center, body.rotation, body.linear, body.angular, body.acceleration,
      body.inverse_mass, body.inverse_inertia, body.inertia_rotation,
      body.compound, body.guard_arm, body.guard_travel, body.extent, body.reach,
      body.inner_radius, body.still_seconds, body.last_change, body.last_step,
      body.local_center, body.gyroscopic, body.doublings, body.in_calm_heap);
}

void ColliderFields(auto& archive, auto& collider, auto& bounds) {
  archive(bounds, collider.offset, collider.far_offset, collider.reach,
          collider.inner_arm, collider.own_reach, collider.symmetry,
          collider.fresh);
}

void JointFields(auto& archive, auto& joint) {
  archive(joint.color, joint.position_a, joint.position_b, joint.arm_a,
          joint.arm_b, joint.response_a, joint.response_b, joint.fixed_offset,
          joint.force, joint.torque, joint.misplaced, joint.strain, joint.size);
  for (auto& part : joint.parts)
    archive(part.bias_rate, part.compliance, part.relative_compliance,
            part.target_velocity, part.impulse, part.value);
}

// These follow the contact's positions and its touch.
void ContactFields(auto& archive, auto& contact) {
  archive(contact.stale, contact.reusable, contact.one_way, contact.passing,
          contact.flags, contact.kinds, contact.buried_for_a,
          contact.buried_for_b, contact.clearance, contact.reach, contact.size,
          contact.axis, contact.simplex_count, contact.simplex, contact.offset,
          contact.rotation_a, contact.rotation_b);
}

void ManifoldFields(auto& archive, auto& manifold) {
  archive(manifold.point_count, manifold.color, manifold.touching,
          manifold.flags, manifold.faces, manifold.buried_for_a,
          manifold.buried_for_b, manifold.sag, manifold.turn, manifold.slip,
          manifold.dominance, manifold.relative_turn, manifold.normal,
          manifold.friction, manifold.tangent, manifold.static_friction,
          manifold.arm_a, manifold.rolling_radius_a, manifold.arm_b,
          manifold.rolling_radius_b, manifold.u, manifold.v,
          manifold.separation, manifold.surface_velocity, manifold.restitution,
          manifold.normal_impulse, manifold.friction_impulse,
          manifold.twist_impulse, manifold.rolling_impulse,
          manifold.rolling_resistance, manifold.total_impulse,
          manifold.approach_speed, manifold.last_separation,
          manifold.twist_radius, manifold.ids);
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_SERIALIZATION_FIELDS_H_
