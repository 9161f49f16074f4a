#include "core/dynamics/write_back.h"

#include <cmath>

#include "core/base/tolerances.h"
#include "core/collision/sweeps/guard.h"
#include "core/collision/sweeps/sweep.h"
#include "core/dynamics/islands.h"
#include "core/dynamics/kinematic_targets.h"
#include "core/dynamics/stillness.h"

namespace physd::internal {

namespace {

// Keeps a velocity finite whatever the scene does, and out of the denormal
// numbers, which are slow. Adding zero hides the sign of a zero, which may
// depend on the block that solved it.
Vec3 ClampVelocity(Vec3 velocity) {
  const float squared = LengthSquared(velocity);
  if (squared <= Square(kLargestSpeed))
    return squared < 1e-24F ? Vec3(0) : velocity + Vec3(0);
  return std::isfinite(squared)
             ? velocity * static_cast<float>(kLargestSpeed / std::sqrt(squared))
             : Vec3(0);
}

// Twice the energy of a spin, for a body that is turned by `rotation`.
float SpinEnergy(const Body& body, Quat rotation, Vec3 spin) {
  const Vec3 local = conjugate(rotation * body.inertia_rotation) * spin;
  return dot(local, local * (1.0F / body.inverse_inertia));
}

// The solver uses the inertia as it lies at the start of the step. A rod that
// turns far may then be given a cheap spin about where its axis was, which has
// become a costly tumble. So the spin keeps the energy that the solver gave it.
// Turning about the spin's own axis changes nothing.
Vec3 LimitSpinEnergy(const Body& body, const Delta& delta, Vec3 spin) {
  if (LengthSquared(VectorPart(delta.turn)) <
          Square(0.5F * kStaleInertiaAngle) ||
      body.gyroscopic || !(MinComponent(body.inverse_inertia) > 0) ||
      dot(body.free_angular, Vec3(1)) < 2)
    return spin;
  const float given = SpinEnergy(body, body.rotation, spin);
  const float real = SpinEnergy(body, delta.turn * body.rotation, spin);
  return real > (1 + kStaleInertiaGain) * given ? spin * std::sqrt(given / real)
                                                : spin;
}

// Returns whether all was finite. What was not is left out.
bool Move(Body& body, const Delta& delta, const Velocity& velocity) {
  const bool finite = delta.IsFinite();
  body.angular = ClampVelocity(velocity.angular);
  if (finite) {
    body.angular = LimitSpinEnergy(body, delta, body.angular);
    body.center = clamp(body.center + DVec3(delta.shift),
                        -2 * kLargestCoordinate, 2 * kLargestCoordinate);
    if (delta.turn != kNoRotation)
      body.rotation = normalize(delta.turn * body.rotation);
  }
  body.linear = ClampVelocity(velocity.linear);
  return finite &&
         std::isfinite(dot(velocity.linear + velocity.angular, Vec3(1)));
}

}  // namespace

inline void WriteBack::WriteBody(State& state, const SolvedBodies& bodies,
                                 uint32_t slot, BroadPhase& broad_phase,
                                 int worker) {
  Worker& lists = workers_[worker];
  const uint32_t index = state.awake_bodies[slot];
  Body& body = state.bodies[index];
  const Delta& delta = bodies.deltas[slot];
  const bool solid = body.dynamic() && !state.settings.collision_only;
  const bool unforeseen =
      solid && (body.swept || WasThrownOffCourse(state.tuning, body, delta));
  // A sweep would stop a jointed body dead, and the guard lets it slide along.
  const bool sweep = unforeseen && (body.swept || !body.jointed);
  const Velocity before = {body.linear, body.angular};
  const bool finite = Move(body, delta, bodies.velocities[slot]);
  if (!finite) lists.non_finite.push_back(index);
  if (finite && !InBounds(state.settings, body)) lists.strayed.push_back(index);
  if (finite && sweep) lists.to_sweep.push_back(index);
  body.last_step = state.tick;
  if (body.sleep_speed > 0) {
    WatchStillness(state, index, delta, before);
    lists.any_ready_to_sleep |= IsReadyToSleep(body);
  } else if (!body.dynamic() && !ArriveAtTarget(state, index) &&
             body.linear == Vec3(0) && body.angular == Vec3(0)) {
    lists.halted.push_back(index);
  }
  // Sensors need the pairs along the path, which contacts may have bent.
  const bool watched = finite && state.sensor_count > 0 && body.dynamic();
  const bool near_level = broad_phase.Follow(
      state, body, watched ? Bounds{-delta.shift, -delta.shift} : Bounds(),
      worker);
  // A part that swings far may have left its bounds on the way.
  const bool swings = body.compound && LengthSquared(VectorPart(delta.turn)) >
                                           Square(0.5F * kGuardChordAngle);
  if (finite && solid &&
      (unforeseen ||
       ((near_level || swings) && HasMovedFar(state.tuning, body, delta))))
    lists.to_guard.push_back(index);
}

void WriteBack::Run(State& state, const SolvedBodies& bodies,
                    BroadPhase& broad_phase, WorkerGroup& workers) {
  workers_.Fit(workers);
  workers.ForEach(
      state.awake_bodies.size(), 64, [&](size_t begin, size_t end, int worker) {
        for (size_t slot = std::max<size_t>(begin, 1); slot < end; ++slot) {
          if (slot + 4 < end)
            Prefetch<5>(state.bodies[state.awake_bodies[slot + 4]]);
          WriteBody(state, bodies, slot, broad_phase, worker);
        }
      });
  to_sweep_.clear();
  to_guard_.clear();
  workers_.Gather(&Worker::to_guard, to_guard_);
  halted_.clear();
  workers_.Merge(&Worker::to_sweep, to_sweep_);
  workers_.Merge(&Worker::halted, halted_);
  strayed_.clear();
  non_finite_.clear();
  workers_.Merge(&Worker::strayed, strayed_);
  workers_.Merge(&Worker::non_finite, non_finite_);
  any_ready_to_sleep_ = false;
  workers_.ForEach([&](Worker& worker) {
    any_ready_to_sleep_ |= std::exchange(worker.any_ready_to_sleep, false);
  });
}

}  // namespace physd::internal
