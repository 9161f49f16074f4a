// Forces and drag that act on one body throughout a step, and limits on its
// speed.
#ifndef PHYSD_CORE_MECHANICS_LOADS_H_
#define PHYSD_CORE_MECHANICS_LOADS_H_

#include "core/dynamics/scalar_constraint.h"

namespace physd::internal {

// Where a body will be when a load that depends on its place should be
// measured. A load that is constant over n substeps adds no energy to a swing
// if that is (n - 1) / 2n of the way through the step.
Placement PlacementForLoads(const Tuning& tuning, const Body& body);

struct Load {
  void AddForce(Vec3 more, Vec3 arm) {
    force += more;
    torque += cross(arm, more);
  }

  Vec3 force{0};
  Vec3 torque{0};
  // Adds the force -drag * v, which is solved implicitly, so any amount is
  // stable.
  Mat3 drag{0};
  // Per second, likewise.
  float spin_damping = 0;
};

class LoadConstraint final : public ScalarConstraint {
 public:
  LoadConstraint(uint32_t index, const Load& load) : load_(load) {
    body = index;
  }

  void Begin(const SolverContext& context) override;
  void WarmStart() override;

 private:
  Load load_;
  SolverBody body_;
  // What a substep adds to the velocity, and what it then keeps of it.
  Velocity gain_;
  Mat3 kept_{1};
  float kept_spin_ = 1;
};

class SpeedLimit final : public ScalarConstraint {
 public:
  SpeedLimit(uint32_t index, const BodyProperties& properties)
      : linear_(properties.max_linear_speed.value_or(kHuge)),
        angular_(properties.max_angular_speed.value_or(kHuge)) {
    body = index;
  }

  void Begin(const SolverContext& context) override {
    body_ = {context, context.state->bodies[body]};
  }
  void Solve() override;
  void End() override { Solve(); }

 private:
  float linear_;
  float angular_;
  SolverBody body_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_LOADS_H_
