// Gears, racks and pulleys. Each is one row that ties a coordinate of body a to
// one of body b:
//
//   gear     turn_a + ratio turn_b = 0
//   rack     slide_b - radius turn_a = 0
//   pulley   length - rope_a - ratio rope_b >= 0
//
// The row is as stiff as a rigid part of any other joint.
#ifndef PHYSD_CORE_MECHANICS_COUPLINGS_H_
#define PHYSD_CORE_MECHANICS_COUPLINGS_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/dynamics/scalar_constraint.h"
#include "core/dynamics/softness.h"

namespace physd::internal {

// The length at which a pulley's rope is just taut.
double TautLength(const State& state, const JointDefinition& definition);

class CouplingConstraint final : public ScalarConstraint {
 public:
  CouplingConstraint(const State& state, uint32_t joint);

  void Begin(const SolverContext& context) override;
  void WarmStart() override;
  void Solve() override { SolveRow(true); }
  void Relax() override;

  // Once the bodies have been moved: stores the slip and the load, and returns
  // whether the joint breaks.
  bool Finish(State& state) const;
  uint32_t joint() const { return joint_; }

 private:
  enum class Kind : uint8_t { kTurn, kSlide, kRope };

  // One body's coordinate, as it was at the start of the step.
  struct Side {
    Kind kind;
    // Its weight in the row.
    float factor;
    uint32_t body;
    // What the coordinate is measured against.
    uint32_t carrier = kWorldBody;
    // A turn's or a slide's, or for a rope from its anchor to the body.
    Vec3 axis{0};
    Vec3 arm{0};
    // Its frame, in the carrier's.
    Quat rotation = kNoRotation;
    DVec3 position{0};
    // How far the solver has turned it.
    float turned = 0;
  };

  // A body of the row. Each is there once, whatever parts it plays.
  struct Term {
    uint32_t index;
    SolverBody body;
    Jacobian row;
  };

  static Side SideOf(const State& state, uint32_t body, const Pose& frame,
                     Kind kind, double factor);
  Term& TermOf(uint32_t index);
  void AddToRow(uint32_t index, Vec3 linear, Vec3 angular);
  void AimRow();
  float LoadSpeed();
  void Push(float impulse);
  void SolveRow(bool use_bias);

  uint32_t joint_;
  std::array<Side, 2> sides_;
  // Of a pulley.
  float length_ = 0;
  const SolverContext* context_ = nullptr;
  SoftConstraint softness_;
  absl::InlinedVector<Term, 4> terms_;
  float error_ = 0;
  float impulse_ = 0;
  float total_impulse_ = 0;
  float seconds_ = 0;
};

// Those that have an awake dynamic body, and no disabled one.
void ListCouplings(const State& state,
                   std::vector<CouplingConstraint>& couplings);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_COUPLINGS_H_
