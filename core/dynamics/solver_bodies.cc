#include "core/dynamics/solver_bodies.h"

#include <cstring>

#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

void Integrate(Vec3 forcing, Vec3& velocity, Vec3& unconstrained) {
  const Vec3 free = (velocity + forcing) * forcing.lanes[3];
  velocity = free + (velocity - unconstrained);
  unconstrained = free;
}

}  // namespace

void BlameOverflow(Velocity& a, bool pushes_a, Velocity& b, bool pushes_b) {
  if (a.HasOverflowed() || b.HasOverflowed()) return;
  const bool blame_a =
      pushes_a && (!pushes_b || a.SizeSquared() > b.SizeSquared());
  (blame_a ? a : b).MarkOverflow();
}

void SolverBodies::Resize(size_t count) {
  count += kPadding;
  velocities.resize(count);
  unconstrained.resize(count);
  deltas.resize(count);
  forcings.resize(count);
  inverse_masses.resize(count);
}

void SolverBodies::Prepare(uint32_t slot, const Body& body,
                           float substep_seconds, int doublings,
                           float least_inertia_share) {
  velocities[slot] = unconstrained[slot] = {body.linear, body.angular};
  deltas[slot] = {};
  const InverseMass& inverse = inverse_masses[slot] =
      InverseMass::Of(body, least_inertia_share);
  float linear_decay = body.linear_decay;
  float angular_decay = body.angular_decay;
  for (; doublings > 0; --doublings) {
    linear_decay = std::sqrt(linear_decay);
    angular_decay = std::sqrt(angular_decay);
  }
  forcings[slot] = {
      (body.acceleration * substep_seconds).With(3, linear_decay),
      (inverse.Turn(body.torque) * substep_seconds).With(3, angular_decay)};
}

void SolverBodies::IntegrateVelocities(size_t begin, size_t end) {
  const Forcing* forcing = forcings.data();
  Velocity* velocity = velocities.data();
  Velocity* free = unconstrained.data();
  for (size_t slot = begin; slot < end; ++slot) {
    Integrate(forcing[slot].linear, velocity[slot].linear, free[slot].linear);
    Integrate(forcing[slot].angular, velocity[slot].angular,
              free[slot].angular);
    if (velocity[slot].HasOverflowed()) velocity[slot].MarkOverflow();
  }
}

void SolverBodies::Nudge(uint32_t slot, Vec3 linear, Vec3 angular) {
  for (Velocity* velocity : {&velocities[slot], &unconstrained[slot]}) {
    velocity->linear += linear;
    velocity->angular += angular;
  }
}

// Euler's equations by the implicit midpoint rule, which keeps both energy and
// the size of the momentum. It follows the substep's other torques, and is
// worked out from the spin halfway through them: if they came first or last,
// they would act at a slant, and a top would spiral down.
void SolverBodies::ApplyGyroscopicTorque(uint32_t slot, const Body& body,
                                         float substep_seconds) {
  const Quat axes = deltas[slot].turn * body.rotation * body.inertia_rotation;
  const Vec3 start = conjugate(axes) * (0.5F * (velocities[slot].angular +
                                                unconstrained[slot].angular -
                                                forcings[slot].angular));
  const Vec3 inertia = 1.0F / body.inverse_inertia;
  // The iteration converges only while a piece turns the body a little.
  const float turn = length(start) * substep_seconds;
  // In this order, a turn that is not a number gives the limit.
  const int pieces = 1 + static_cast<int>(std::min(15.0F, 4 * turn));
  const float seconds =
      std::min(substep_seconds / pieces, 0.25F / length(start));
  Vec3 spin = start;
  for (int piece = 0; piece < pieces; ++piece) {
    Vec3 change(0);
    for (int iteration = 0; iteration < 3; ++iteration) {
      const Vec3 middle = spin + 0.5F * change;
      change = seconds * body.inverse_inertia * cross(inertia * middle, middle);
    }
    spin += change;
  }
  Nudge(slot, Vec3(0), axes * (spin - start));
}

}  // namespace physd::internal
