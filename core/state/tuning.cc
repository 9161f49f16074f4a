#include "core/state/tuning.h"

#include <algorithm>
#include <optional>

#include "core/base/tolerances.h"
#include "physd/character.h"

namespace physd {

WorldSettings EffectiveSettings(WorldSettings settings) {
  const auto fill = [&](std::optional<double>& value, double in_metres) {
    value = value.value_or(in_metres * settings.length_unit);
  };
  fill(settings.max_push_out_speed, internal::kDefaultPushOutSpeed);
  fill(settings.restitution_threshold, internal::kDefaultRestitutionThreshold);
  fill(settings.contact_tolerance, internal::kDefaultContactTolerance);
  fill(settings.sleep_speed, internal::kDefaultSleepSpeed);
  return settings;
}

CharacterSettings EffectiveSettings(CharacterSettings settings,
                                    double length_unit) {
  settings.step_height =
      settings.step_height.value_or(internal::kDefaultStepHeight * length_unit);
  settings.snap_distance = settings.snap_distance.value_or(
      internal::kDefaultSnapDistance * length_unit);
  settings.push_force =
      settings.push_force.value_or(internal::kDefaultPushForce * length_unit);
  return settings;
}

namespace internal {

Tuning Tuning::From(const WorldSettings& settings) {
  const WorldSettings effective = EffectiveSettings(settings);
  Tuning tuning;
  tuning.step_seconds = 1 / settings.tick_rate_hz;
  tuning.substep_seconds = 1 / (settings.tick_rate_hz * settings.substeps);
  tuning.fall_per_acceleration = 0.5F * tuning.step_seconds *
                                 (tuning.step_seconds + tuning.substep_seconds);
  tuning.gravity = ToFloat(settings.gravity);
  if (settings.planar) tuning.gravity *= Vec3(1, 1, 0);
  tuning.length_unit = settings.length_unit;
  tuning.least_margin =
      tuning.length_unit *
      std::clamp(kLeastMargin * kFullMarginRate * tuning.step_seconds,
                 kLeastMarginAtAnyRate, kLeastMargin);
  tuning.near_gap = kNearGap * tuning.length_unit;
  tuning.contact_tolerance = *effective.contact_tolerance;
  tuning.push_out_speed = *effective.max_push_out_speed;
  tuning.restitution_threshold = *effective.restitution_threshold;
  const double stiffest = settings.tick_rate_hz * settings.substeps / 8;
  tuning.contact_frequency_hz =
      std::min(settings.contact_frequency_hz, stiffest);
  tuning.rigid_contacts =
      settings.contact_frequency_hz >=
      std::min(WorldSettings().contact_frequency_hz, stiffest);
  tuning.sag_per_weight = 2 * length(tuning.gravity) /
                          Square(2 * kPi * tuning.contact_frequency_hz);
  return tuning;
}

}  // namespace internal
}  // namespace physd
