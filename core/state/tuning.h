#ifndef PHYSD_CORE_STATE_TUNING_H_
#define PHYSD_CORE_STATE_TUNING_H_

#include "core/math/linear.h"
#include "physd/settings.h"

namespace physd::internal {

// The settings in the form that a step uses.
struct Tuning {
  static Tuning From(const WorldSettings& settings);

  // Against gravity, or y if there is none.
  Vec3 Up() const { return NormalizeOr(-gravity, UnitAlong(1)); }

  float step_seconds = 0;
  float substep_seconds = 0;
  // How far a step moves a body from rest, per unit of acceleration.
  float fall_per_acceleration = 0;
  Vec3 gravity{0};
  float length_unit = 1;
  float least_margin = 0;
  float near_gap = 0;
  float contact_tolerance = 0;
  float push_out_speed = 0;
  float restitution_threshold = 0;
  // Of contacts between dynamic bodies, at the configured substeps.
  double contact_frequency_hz = 0;
  // Whether contacts are meant to be rigid. If the settings ask for softer ones
  // than the default, their sag is wanted.
  bool rigid_contacts = true;
  // How far a contact gives under the weight of one of its bodies.
  float sag_per_weight = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_TUNING_H_
