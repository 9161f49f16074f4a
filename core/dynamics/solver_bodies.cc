#include "core/dynamics/solver_bodies.h"

#include <algorithm>

#include "core/base/tolerances.h"

namespace physd::internal {

void SolverBodies::Resize(size_t count, bool planar) {
  planar_ = planar;
  for (BodyArray* array :
       {&velocities, &unconstrained, &deltas, &gains, &inverse_masses})
    array->Resize((count + kPadding) * quads());
  decays.Resize((count + 2 * kPadding) / 2);
}

void SolverBodies::SetDelta(uint32_t place, const Delta& delta) {
  Float4* record = deltas.data() + quads() * place;
  if (planar_) {
    *record = __builtin_shufflevector(delta.shift.lanes, delta.turn.lanes, 0, 1,
                                      6, 7);
    return;
  }
  record[0] = delta.shift.lanes;
  record[1] = delta.turn.lanes;
}

InverseMass SolverBodies::InverseMassOf(uint32_t place) const {
  const Float4* record = inverse_masses.data() + quads() * place;
  const Float4 first = record[0];
  if (planar_) return {.linear = Vec3(first[0], first[1], 0), .zz = first[2]};
  const Float4 second = record[1];
  const int free = static_cast<int>(second[3]);
  return {first[3] * Vec3(free & 1, free >> 1 & 1, free >> 2),
          first[0],
          first[1],
          first[2],
          second[0],
          second[1],
          second[2]};
}

void SolverBodies::SetInverseMass(uint32_t place, const InverseMass& inverse) {
  Float4* record = inverse_masses.data() + quads() * place;
  if (planar_) {
    *record = Vec3(inverse.linear.x, inverse.linear.y, inverse.zz).lanes;
    return;
  }
  record[0] =
      Float4{inverse.xx, inverse.yy, inverse.zz, MaxComponent(inverse.linear)};
  record[1] = Float4{inverse.xy, inverse.xz, inverse.yz,
                     static_cast<float>(AxesAbove(inverse.linear, Vec3(0)))};
}

void SolverBodies::SetInertia(uint32_t place, const Body& body, Vec3 torque,
                              float substep_seconds,
                              float least_inertia_share) {
  const InverseMass inverse = InverseMass::Of(body, least_inertia_share);
  SetInverseMass(place, inverse);
  Write({body.acceleration * substep_seconds,
         inverse.Turn(torque) * substep_seconds},
        gains, place);
}

void SolverBodies::Nudge(uint32_t place, Vec3 linear, Vec3 angular) {
  for (BodyArray* array : {&velocities, &unconstrained}) {
    const Velocity before = Read(*array, place);
    Write({before.linear + linear, before.angular + angular}, *array, place);
  }
}

void SolverBodies::MarkOverflows(size_t begin, size_t end) {
  for (size_t place = begin; place < end; ++place) {
    if (VelocityOf(place).HasOverflowed())
      Write(Velocity::Overflowed(), velocities, place);
  }
}

void SolverBodies::BlameOverflow(BodyArray& array, uint32_t a, bool pushes_a,
                                 uint32_t b, bool pushes_b) const {
  const Velocity of_a = Read(array, a);
  const Velocity of_b = Read(array, b);
  if (of_a.HasOverflowed() || of_b.HasOverflowed()) return;
  const bool blame_a =
      pushes_a && (!pushes_b || of_a.SizeSquared() > of_b.SizeSquared());
  Write(Velocity::Overflowed(), array, blame_a ? a : b);
}

// Euler's equations by the implicit midpoint rule, which keeps both energy and
// the size of the momentum. It follows the substep's other torques, and is
// worked out from the spin halfway through them: if they came first or last,
// they would act at a slant, and a top would spiral down.
void SolverBodies::ApplyGyroscopicTorque(uint32_t place, const Body& body,
                                         float substep_seconds) {
  const Quat axes = DeltaOf(place).turn * body.rotation * body.inertia_rotation;
  const Vec3 start =
      conjugate(axes) *
      (0.5F * (VelocityOf(place).angular + Read(unconstrained, place).angular -
               Read(gains, place).angular));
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
  Nudge(place, Vec3(0), axes * (spin - start));
}

}  // namespace physd::internal
