#include "server/codec/settings.h"

#include "server/codec/fields.h"

namespace physd::server {

namespace {

// The number of substeps and their schedule follow each other, unless both are
// given.
void TakeSchedule(const v1::WorldSettings& from, WorldSettings& to) {
  const auto& schedule = from.velocity_iterations();
  if (!schedule.empty()) {
    to.velocity_iterations.assign(schedule.begin(), schedule.end());
    to.substeps = schedule.size();
  } else if (from.has_substeps() && from.substeps() != to.substeps) {
    to.velocity_iterations.clear();
  }
  PHYSD_TAKE(substeps);
}

}  // namespace

absl::Status ReadInto(const v1::WorldSettings& from, WorldSettings& to) {
  TakeSchedule(from, to);
  PHYSD_TAKE(tick_rate_hz);
  PHYSD_TAKE(max_effort);
  PHYSD_TAKE(gravity);
  PHYSD_TAKE(length_unit);
  PHYSD_TAKE(planar);
  PHYSD_TAKE(collision_only);
  PHYSD_TAKE(contact_frequency_hz);
  PHYSD_TAKE(contact_damping_ratio);
  PHYSD_TAKE(max_push_out_speed);
  PHYSD_TAKE(warm_start_coefficient);
  PHYSD_TAKE(restitution_threshold);
  PHYSD_TAKE(contact_tolerance);
  PHYSD_TAKE(speculative_margin);
  PHYSD_TAKE(disable_sleeping);
  PHYSD_TAKE(sleep_speed);
  PHYSD_TAKE(sleep_seconds);
  PHYSD_TAKE(history_seconds);
  PHYSD_TAKE(bounds_min);
  PHYSD_TAKE(bounds_max);
  return absl::OkStatus();
}

void Write(const WorldSettings& from, v1::WorldSettings* to) {
  PHYSD_SET(tick_rate_hz);
  PHYSD_SET(substeps);
  to->mutable_velocity_iterations()->Add(from.velocity_iterations.begin(),
                                         from.velocity_iterations.end());
  PHYSD_WRITE(gravity);
  PHYSD_SET(length_unit);
  PHYSD_SET(planar);
  PHYSD_SET(collision_only);
  PHYSD_SET(contact_frequency_hz);
  PHYSD_SET(contact_damping_ratio);
  PHYSD_SET_IF_GIVEN(max_push_out_speed);
  PHYSD_SET(warm_start_coefficient);
  PHYSD_SET(max_effort);
  PHYSD_SET_IF_GIVEN(restitution_threshold);
  PHYSD_SET_IF_GIVEN(contact_tolerance);
  PHYSD_SET_IF_GIVEN(speculative_margin);
  PHYSD_SET(disable_sleeping);
  PHYSD_SET_IF_GIVEN(sleep_speed);
  PHYSD_SET(sleep_seconds);
  PHYSD_SET(history_seconds);
  PHYSD_WRITE(bounds_min);
  PHYSD_WRITE(bounds_max);
}

Progress Read(const v1::Progress& from) {
  Progress to = {from.tick()};
  PHYSD_TAKE(next_body_id);
  PHYSD_TAKE(next_collider_id);
  PHYSD_TAKE(next_joint_id);
  return to;
}

void Write(const Progress& from, v1::Progress* to) {
  PHYSD_SET(tick);
  PHYSD_SET(next_body_id);
  PHYSD_SET(next_collider_id);
  PHYSD_SET(next_joint_id);
}

}  // namespace physd::server
