#include "core/dynamics/write_back.h"

#include <array>
#include <cmath>
#include <span>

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
    return squared < Square(kLeastSpeed) ? Vec3(0) : velocity + Vec3(0);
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
      dot(body.free_angular(), Vec3(1)) < 2)
    return spin;
  const float given = SpinEnergy(body, body.rotation, spin);
  const float real = SpinEnergy(body, delta.turn * body.rotation, spin);
  return real > (1 + kStaleInertiaGain) * given ? spin * std::sqrt(given / real)
                                                : spin;
}

// One step of Newton's method for 1 / sqrt(s), which is exact to rounding for a
// product of unit quaternions.
Quat Renormalized(Quat q) { return Quat(q.lanes * (1.5F - 0.5F * dot(q, q))); }

// Returns whether all was finite. What was not is left out.
bool Move(Body& body, const Delta& delta, const Velocity& velocity) {
  const bool finite = delta.IsFinite();
  body.angular = ClampVelocity(velocity.angular);
  if (finite) {
    body.angular = LimitSpinEnergy(body, delta, body.angular);
    body.center = clamp(body.center + DVec3(delta.shift),
                        -2 * kLargestCoordinate, 2 * kLargestCoordinate);
    if (delta.turn != kNoRotation)
      body.rotation = Renormalized(delta.turn * body.rotation);
  }
  body.linear = ClampVelocity(velocity.linear);
  return finite &&
         std::isfinite(dot(velocity.linear + velocity.angular, Vec3(1)));
}

}  // namespace

inline WriteBack::Moved WriteBack::MoveBody(State& state,
                                            const SolvedBodies& bodies,
                                            uint32_t slot, Worker& lists) {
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
  return {before, &body, &delta, index, finite, solid, unforeseen};
}

inline void WriteBack::WatchRest(State& state, const Moved& moved,
                                 Worker& lists) {
  const Body& body = *moved.body;
  if (body.sleep_speed > 0) {
    WatchStillness(state, moved.index, *moved.delta, moved.before);
    lists.any_ready_to_sleep |= IsReadyToSleep(body);
  } else if (!body.dynamic() && !ArriveAtTarget(state, moved.index) &&
             body.linear == Vec3(0) && body.angular == Vec3(0)) {
    lists.halted.push_back(moved.index);
  }
}

inline void WriteBack::Follow(State& state, const Moved& moved,
                              BroadPhase& broad_phase, int worker) {
  const Body& body = *moved.body;
  const Delta& delta = *moved.delta;
  // Sensors need the pairs along the path, which contacts may have bent.
  const bool watched = moved.finite && state.sensor_count > 0 && body.dynamic();
  const bool near_level = broad_phase.Follow(
      state, body, watched ? Bounds{-delta.shift, -delta.shift} : Bounds(),
      worker);
  // A part that swings far may have left its bounds on the way.
  const bool swings = body.compound && LengthSquared(VectorPart(delta.turn)) >
                                           Square(0.5F * kGuardChordAngle);
  if (moved.finite && moved.solid &&
      (moved.unforeseen ||
       ((near_level || swings) && HasMovedFar(state.tuning, body, delta))))
    workers_[worker].to_guard.push_back(moved.index);
}

// A short loop for each stage lets the processor overlap several bodies.
void WriteBack::WriteRange(State& state, const SolvedBodies& bodies,
                           size_t begin, size_t end, BroadPhase& broad_phase,
                           int worker) {
  constexpr size_t kRun = 8;
  std::array<Moved, kRun> run;
  for (; begin < end; begin += kRun) {
    const std::span moved = std::span(run).first(std::min(kRun, end - begin));
    for (size_t i = 0; i < moved.size(); ++i)
      moved[i] = MoveBody(state, bodies, begin + i, workers_[worker]);
    for (const Moved& one : moved) {
      if (!one.body->colliders.empty())
        Prefetch<2>(state.colliders[one.body->colliders[0]]);
      WatchRest(state, one, workers_[worker]);
    }
    for (size_t i = 0; i < moved.size(); ++i) {
      if (begin + kRun + i < end)
        Prefetch<4>(state.bodies[state.awake_bodies[begin + kRun + i]]);
      Follow(state, moved[i], broad_phase, worker);
    }
  }
}

void WriteBack::Run(State& state, const SolvedBodies& bodies,
                    BroadPhase& broad_phase, WorkerGroup& workers) {
  workers_.Fit(workers);
  workers.ForEach(state.awake_bodies.size(), 64,
                  [&](size_t begin, size_t end, int worker) {
                    WriteRange(state, bodies, std::max<size_t>(begin, 1), end,
                               broad_phase, worker);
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
