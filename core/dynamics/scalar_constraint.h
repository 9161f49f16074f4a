// Constraints and loads that the solver takes one at a time, outside its wide
// kernels: wheels, gears, drag and the like. Each is solved with its island, in
// every substep of that, and before the contacts and joints.
#ifndef PHYSD_CORE_DYNAMICS_SCALAR_CONSTRAINT_H_
#define PHYSD_CORE_DYNAMICS_SCALAR_CONSTRAINT_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "core/dynamics/kernels.h"
#include "core/dynamics/solver_bodies.h"

namespace physd::internal {

// One may read only its own bodies and write only to those and to itself, since
// islands are solved side by side.
class ScalarConstraint {
 public:
  ScalarConstraint() = default;
  ScalarConstraint(const ScalarConstraint&) = default;
  ScalarConstraint& operator=(const ScalarConstraint&) = default;
  virtual ~ScalarConstraint() = default;

  // The context lasts until End.
  virtual void Begin(const SolverContext& context) = 0;
  // Once a substep, after gravity.
  virtual void WarmStart() {}
  // In each iteration. It may correct positions.
  virtual void Solve() {}
  // Straight after the bodies have moved, to take that extra speed out again.
  virtual void Relax() {}
  virtual void End() {}

  // An awake dynamic body, and the others that it reads or pushes.
  uint32_t body = kNone;
  absl::InlinedVector<uint32_t, 4> partners;
  // Its cost, in manifolds.
  uint32_t work = 1;
};

// A body's part in one row: its speed along the row is linear . v + angular .
// w.
struct Jacobian {
  Vec3 linear{0};
  Vec3 angular{0};
  // The change of velocity for a unit impulse, and of that speed.
  Velocity response;
  float inverse_mass = 0;
};

// A working copy of one of the solver's bodies.
class SolverBody {
 public:
  SolverBody() = default;
  // `response` is as in ResponseOf.
  SolverBody(const SolverContext& context, const Body& body, float response = 1)
      : bodies_(context.bodies),
        place_(context.PlaceOf(body.slot)),
        moves_(body.dynamic() && body.awake() && response > 0),
        inverse_(moves_ ? bodies_->InverseMassOf(place_) : InverseMass()) {}

  const InverseMass& inverse() const { return inverse_; }
  Delta delta() const { return bodies_->DeltaOf(place_); }

  Jacobian Row(Vec3 linear, Vec3 angular) const {
    const Velocity response = {inverse_.linear * linear,
                               inverse_.Turn(angular)};
    return {linear, angular, response,
            dot(linear, response.linear) + dot(angular, response.angular)};
  }
  Jacobian RowAt(Vec3 arm, Vec3 direction) const {
    return Row(direction, cross(arm, direction));
  }

  // Pushes go between Load and Store. One that would overflow is dropped.
  void Load() { start_ = velocity = bodies_->VelocityOf(place_); }
  void Store() const {
    if (moves_ && !velocity.HasOverflowed())
      bodies_->Nudge(place_, velocity.linear - start_.linear,
                     velocity.angular - start_.angular);
  }

  float Speed(const Jacobian& row) const {
    return dot(row.linear * velocity.linear + row.angular * velocity.angular,
               Vec3(1));
  }
  void Push(const Jacobian& row, float impulse) {
    velocity.linear += row.response.linear * impulse;
    velocity.angular += row.response.angular * impulse;
  }

  Velocity velocity;

 private:
  Velocity start_;
  SolverBodies* bodies_ = nullptr;
  uint32_t place_ = 0;
  bool moves_ = false;
  InverseMass inverse_;
};

// What a step keeps must be finite, even if its bodies have overflowed.
inline float FiniteOrZero(float value, float most = 1e30F) {
  return std::abs(value) <= most ? value + 0.0F : 0;
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_SCALAR_CONSTRAINT_H_
