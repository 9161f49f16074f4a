#ifndef PHYSD_CORE_DYNAMICS_SUBSTEP_ACCESS_H_
#define PHYSD_CORE_DYNAMICS_SUBSTEP_ACCESS_H_

#include <span>
#include <utility>

#include "core/dynamics/group_solver.h"
#include "core/state/state.h"
#include "physd/hooks.h"

namespace physd::internal {

// What hooks and users' constraints see of the solver.
class SubstepAccess final : public Substep {
 public:
  SubstepAccess(const State& state, std::span<GroupSolver> solvers, int index)
      : state_(state), solvers_(solvers), index_(index) {}

  int index() const override { return index_; }
  double seconds() const override { return state_.tuning.substep_seconds; }
  BodyState GetState(BodyId id) const override;
  Vector3 VelocityAt(BodyId id, const Vector3& point) const override;
  double InverseMassAt(BodyId id, const Vector3& point,
                       const Vector3& direction) const override;
  void ApplyImpulse(BodyId id, const Vector3& impulse,
                    const Vector3& point) override;
  void ApplyAngularImpulse(BodyId id, const Vector3& impulse) override;

 private:
  const Body& Find(BodyId id) const {
    return state_.bodies[state_.BodyOrWorld(id)];
  }
  // The solver's arrays that hold the body, and its place in them.
  std::pair<SolverBodies&, uint32_t> Locate(const Body& body) const;
  Vec3 ArmTo(const Body& body, const Vector3& point) const;
  void Push(const Body& body, Vec3 impulse, Vec3 torque);

  const State& state_;
  std::span<GroupSolver> solvers_;
  int index_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_SUBSTEP_ACCESS_H_
