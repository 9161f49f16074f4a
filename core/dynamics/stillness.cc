#include "core/dynamics/stillness.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/tolerances.h"
#include "core/state/colors.h"

namespace physd::internal {

namespace {

// Of its fastest point, at the most.
float SpeedOf(const Velocity& velocity, const Body& body) {
  return length(velocity.linear) + length(velocity.angular) * body.extent;
}

// However weak the force, a body that nothing holds will not stay slow.
bool GathersSpeed(float seconds, const Body& body, const Velocity& before) {
  return body.colors == 0 &&
         (body.has_torque ||
          dot(body.linear - before.linear, body.acceleration) >
              0.5F * seconds * LengthSquared(body.acceleration));
}

// A velocity that changes by about as much as in the last step has a cause, as
// at the top of a slow swing. The jitter of a heap changes at random.
bool ChangesSteadily(float seconds, float change, const Body& body) {
  return change * kSleepDriftSeconds > body.sleep_speed * seconds &&
         std::abs(change - body.last_change) <
             change * seconds / kSteadyChangeSeconds;
}

// Pushing bodies apart moves them but leaves no velocity, and constraints that
// disagree leave a velocity that moves nothing, so both are watched.
bool IsSlow(float seconds, const Delta& delta, float speed, const Body& body) {
  const float moved =
      length(delta.shift) + 2 * length(VectorPart(delta.turn)) * body.extent;
  const float limit = body.sleep_speed * seconds;
  return speed < body.sleep_speed
             ? moved < 2 * limit
             : moved < 0.25F * limit && speed < 5 * body.sleep_speed;
}

// Whether it has a manifold with a static or kinematic body, touching or not.
bool IsNearGround(const Body& body) {
  return body.colors >> kFirstGroundColor != 0;
}

bool IsOnGround(const State& state, const Body& body) {
  const auto bears = [&](uint32_t index) {
    const Contact& contact = state.contacts[index];
    return contact.level && contact.touching;
  };
  return IsNearGround(body) &&
         std::ranges::any_of(body.colliders, [&](uint32_t collider) {
           return std::ranges::any_of(state.colliders[collider].contacts,
                                      bears);
         });
}

// Looks along up to `reach` joints, but not back to the body `from`.
bool HangsFromLyingBody(const State& state, uint32_t index, uint32_t from,
                        int reach) {
  constexpr size_t kMostLimbJoints = 8;
  const std::vector<uint32_t>& joints = state.body_details[index].joints;
  return joints.size() <= kMostLimbJoints &&
         std::ranges::any_of(joints, [&](uint32_t joint) {
           const uint32_t other =
               state.joints[joint].body_a + state.joints[joint].body_b - index;
           return other != from && state.bodies[other].dynamic() &&
                  (IsNearGround(state.bodies[other]) ||
                   (reach > 1 &&
                    HangsFromLyingBody(state, other, index, reach - 1)));
         });
}

// A raised limb of a ragdoll that lies on the ground. Its joint has no
// friction, so it could sway for ever, where a real one would stop.
bool IsSwayingLimb(const State& state, uint32_t index, float speed) {
  const Body& body = state.bodies[index];
  constexpr int kMostJointsToGround = 3;
  return body.jointed && speed < kLimbSwayShare * body.sleep_speed &&
         !IsOnGround(state, body) &&
         HangsFromLyingBody(state, index, kNone, kMostJointsToGround);
}

}  // namespace

void WatchStillness(State& state, uint32_t index, const Delta& delta,
                    const Velocity& before) {
  Body& body = state.bodies[index];
  const float seconds = state.tuning.step_seconds;
  const float speed = SpeedOf({body.linear, body.angular}, body);
  // The count stops short of sleep, but does not start anew.
  const float held = std::min(body.still_seconds,
                              std::max(0.0F, body.sleep_seconds - seconds));
  if (!IsSlow(seconds, delta, speed, body) ||
      GathersSpeed(seconds, body, before)) {
    body.still_seconds =
        held > 0 && IsSwayingLimb(state, index, speed) ? held : 0;
    return;
  }
  const float change = SpeedOf(
      {body.linear - before.linear, body.angular - before.angular}, body);
  if (!ChangesSteadily(seconds, change, body) ||
      IsSwayingLimb(state, index, speed)) {
    body.still_seconds += seconds;
  } else {
    body.still_seconds = speed < SpeedOf(before, body)
                             ? body.still_seconds + kSlowingShare * seconds
                             : held;
  }
  body.last_change = change;
}

}  // namespace physd::internal
