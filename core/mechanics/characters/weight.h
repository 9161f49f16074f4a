// A character's weight on the dynamic body that it stands on. To contacts a
// character is kinematic, so a point of its mass stands in for it: that falls,
// lands, and presses on the ground through one row. A plain force would fling a
// light body faster than the character could follow.
#ifndef PHYSD_CORE_MECHANICS_CHARACTERS_WEIGHT_H_
#define PHYSD_CORE_MECHANICS_CHARACTERS_WEIGHT_H_

#include "core/dynamics/scalar_constraint.h"
#include "core/mechanics/characters/pull.h"

namespace physd::internal {

class WeightConstraint final : public ScalarConstraint {
 public:
  // `arm` is from the ground's centre of mass to the foot, and `speed` is the
  // point's, upwards.
  WeightConstraint(uint32_t character, uint32_t ground, Vec3 arm,
                   const Pull& pull, float speed)
      : character_(character),
        arm_(arm),
        up_(pull.up),
        gravity_(std::max(0.0F, pull.down)),
        speed_(speed) {
    body = ground;
  }

  void Begin(const SolverContext& context) override;
  void WarmStart() override;
  void Solve() override;

  uint32_t character() const { return character_; }
  // What the next step starts from: no more than the weight, since a landing is
  // over.
  float lasting_force() const {
    return FiniteOrZero(std::min(impulse_, fall_ / inverse_mass_) / seconds_);
  }

 private:
  // See kMostBorneMassRatio.
  float BorneMass(float mass, const Body& ground, float length_unit) const;
  void Push(float impulse);

  uint32_t character_;
  Vec3 arm_;
  Vec3 up_;
  float gravity_;
  // Of the point, upwards.
  float speed_;
  float inverse_mass_ = 0;
  // The speed that it gains in a substep.
  float fall_ = 0;
  float seconds_ = 0;
  float impulse_ = 0;
  SolverBody ground_;
  Jacobian row_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_CHARACTERS_WEIGHT_H_
