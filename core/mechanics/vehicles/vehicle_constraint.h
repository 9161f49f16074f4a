// Takes one vehicle through the substeps: its springs, its stops and its tyres.
#ifndef PHYSD_CORE_MECHANICS_VEHICLES_VEHICLE_CONSTRAINT_H_
#define PHYSD_CORE_MECHANICS_VEHICLES_VEHICLE_CONSTRAINT_H_

#include <vector>

#include "core/dynamics/scalar_constraint.h"
#include "core/mechanics/vehicles/drivetrain.h"
#include "core/mechanics/vehicles/wheel_cast.h"

namespace physd::internal {

class VehicleConstraint final : public ScalarConstraint {
 public:
  // Casts the wheels. It changes nothing in the world but the vehicle's model.
  void Cast(State& state, const BroadPhase& broad_phase, uint32_t index);
  const std::vector<WheelCast>& casts() const { return casts_; }

  void Begin(const SolverContext& context) override;
  void WarmStart() override;
  void Solve() override;
  void Relax() override;
  // Sets the vehicle's state.
  void End() override;

 private:
  // The places in Wheel::own and Wheel::of_ground.
  enum Axis : uint8_t { kNormal, kForward, kSide };

  struct Wheel {
    const WheelModel* model;
    bool grounded;
    // Whether the ground is awake. Only then has it a body and rows.
    bool ground_moves;
    std::array<Jacobian, 3> own;
    std::array<Jacobian, 3> of_ground;
    SolverBody ground;
    Vec3 ground_arm;
    // Of a conveyor, along each axis.
    Vec3 belt;
    float friction;
    // Between the ground's normal and the suspension.
    float cosine;
    float compression;
    // This substep's, and the sum of those along the normal.
    WheelForces impulses;
    float load;
  };

  void BeginWheel(const SolverContext& context, size_t index);
  // Calls visit(wheel) for each, with the bodies loaded.
  template <typename Visit>
  void ForEachWheel(Visit visit);
  float Speed(const Wheel& wheel, Axis axis) const;
  static float InverseMassAlong(const Wheel& wheel, Axis axis);
  void Push(Wheel& wheel, Axis axis, float impulse);
  void FollowGround();
  void SolveSpring(Wheel& wheel);
  void SolveStop(Wheel& wheel, bool use_bias);
  void SolveTyreOf(Wheel& wheel);
  WheelState StateOf(size_t index) const;

  Vehicle* vehicle_ = nullptr;
  const State* state_ = nullptr;
  float seconds_ = 0;
  std::vector<WheelCast> casts_;
  std::vector<Wheel> wheels_;
  SolverBody chassis_;
  Drivetrain drivetrain_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_VEHICLES_VEHICLE_CONSTRAINT_H_
