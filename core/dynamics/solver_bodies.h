// The awake bodies as the kernels want them: dense, and in groups of four
// floats. Place 0 never moves.
//
// A velocity here is either below kOverflowSpeed or not a number, and then it
// stays so until write-back loses the body. No constraint of such a body is
// applied. That keeps the overflow from other bodies, and it keeps results
// repeatable: a block does work in every lane if one lane needs it, which is
// harmless only while the numbers are finite.
#ifndef PHYSD_CORE_DYNAMICS_SOLVER_BODIES_H_
#define PHYSD_CORE_DYNAMICS_SOLVER_BODIES_H_

#include <cstddef>
#include <cstdint>

#include "core/base/line_buffer.h"
#include "core/base/tolerances.h"
#include "core/math/linear.h"
#include "core/state/body.h"
#include "core/state/motion.h"

namespace physd::internal {

// A record for each body: two quads, or one in a plane.
class BodyArray {
 public:
  // What it held may be lost.
  void Resize(size_t quads) {
    lines_.MakeRoom(quads * sizeof(Float4) / sizeof(CacheLine) + 1);
  }
  Float4* data() { return reinterpret_cast<Float4*>(lines_.data()); }
  const Float4* data() const {
    return reinterpret_cast<const Float4*>(lines_.data());
  }

 private:
  LineBuffer lines_;
};

// The records are laid out like this:
//
//                    in space                        in a plane
//   a velocity       vx vy vz 0    wx wy wz 0        vx vy wz 0
//   a delta          x  y  z  0    qx qy qz qw       x  y  qz qw
//   an inverse mass  xx yy zz m    xy xz yz free     mx my zz 0
//
// `free` adds up 1, 2 and 4 for the axes along which the body may move. Code
// outside the kernels sees every body in space, through the methods.
class SolverBodies {
 public:
  // The arrays are padded, so that the widest vector stays inside them.
  static constexpr size_t kPadding = 16;

  void Resize(size_t count, bool planar);
  bool planar() const { return planar_; }
  size_t quads() const { return planar_ ? 1 : 2; }

  Velocity Read(const BodyArray& array, uint32_t place) const {
    const Float4* record = array.data() + quads() * place;
    if (!planar_) return {Vec3(record[0]), Vec3(record[1])};
    return {Vec3(Masked(*record, Int4{-1, -1, 0, 0})),
            Vec3(Masked(*record, Int4{0, 0, -1, 0}))};
  }
  void Write(const Velocity& velocity, BodyArray& array, uint32_t place) const {
    Float4* record = array.data() + quads() * place;
    if (planar_) {
      *record =
          Vec3(velocity.linear.x(), velocity.linear.y(), velocity.angular.z())
              .lanes;
      return;
    }
    record[0] = Masked(velocity.linear.lanes, Int4{-1, -1, -1, 0});
    record[1] = Masked(velocity.angular.lanes, Int4{-1, -1, -1, 0});
  }

  Velocity VelocityOf(uint32_t place) const { return Read(velocities, place); }
  Delta DeltaOf(uint32_t place) const {
    const Float4* record = deltas.data() + quads() * place;
    if (!planar_) return {Vec3(record[0]), Quat(record[1])};
    return {Vec3(Masked(*record, Int4{-1, -1, 0, 0})),
            Quat(Masked(*record, Int4{0, 0, -1, -1}))};
  }
  // In space, the records are those of Velocity and Delta.
  SolvedBodies AsSolved(size_t count) const {
    return {{reinterpret_cast<const Velocity*>(velocities.data()), count},
            {reinterpret_cast<const Delta*>(deltas.data()), count}};
  }
  void SetDelta(uint32_t place, const Delta& delta);
  InverseMass InverseMassOf(uint32_t place) const;
  void SetInverseMass(uint32_t place, const InverseMass& inverse);
  // Sets the inverse mass by the general formula, and what the body's lasting
  // torque makes of it. See InverseMass for the share.
  void SetInertia(uint32_t place, const Body& body, Vec3 torque,
                  float substep_seconds, float least_inertia_share);

  // A change of velocity that the next substep will not repeat.
  void Nudge(uint32_t place, Vec3 linear, Vec3 angular);
  void ApplyGyroscopicTorque(uint32_t place, const Body& body,
                             float substep_seconds);

  void MarkOverflows(size_t begin, size_t end);
  // For a constraint that would have made a velocity in `array` overflow.
  // Unless one has overflowed already, this marks the faster of those that it
  // pushes. What it would have made of them is no guide, since that depends on
  // its block.
  void BlameOverflow(BodyArray& array, uint32_t a, bool pushes_a, uint32_t b,
                     bool pushes_b) const;

  BodyArray velocities;
  // The velocities without the constraint impulses that the next substep is to
  // repeat. That warm starts it with no pass over the constraints.
  BodyArray unconstrained;
  BodyArray deltas;
  // Like velocities: what a substep adds.
  BodyArray gains;
  // Two floats a body: the shares of its linear and angular velocity that a
  // substep then keeps.
  BodyArray decays;
  BodyArray inverse_masses;

 private:
  static Float4 Masked(Float4 quad, Int4 mask) {
    return FromBits(BitsOf(quad) & mask);
  }

  bool planar_ = false;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_SOLVER_BODIES_H_
