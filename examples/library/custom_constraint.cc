// Atwood's machine: two weights on a rope over a pulley, as a constraint.
#include <cmath>
#include <cstdio>
#include <memory>
#include <utility>

#include "physd/world.h"

namespace {

// Keeps the sum of two bodies' heights at zero.
class Pulley final : public physd::Constraint {
 public:
  Pulley(physd::BodyId a, physd::BodyId b) : a_(a), b_(b) {}

  std::pair<physd::BodyId, physd::BodyId> bodies() const override {
    return {a_, b_};
  }

  void WarmStart(physd::Substep& substep) override { Lift(substep, impulse_); }

  void Solve(physd::Substep& substep, bool use_bias) override {
    double error = 0;
    double speed = 0;
    double inverse_mass = 0;
    for (const physd::BodyId body : {a_, b_}) {
      const physd::BodyState state = substep.GetState(body);
      error += state.pose.position.y;
      speed += state.linear_velocity.y;
      inverse_mass +=
          substep.InverseMassAt(body, state.pose.position, {0, 1, 0});
    }
    const double bias = use_bias ? 0.2 * error / substep.seconds() : 0;
    const double change = -(speed + bias) / inverse_mass;
    impulse_ += change;
    Lift(substep, change);
  }

 private:
  void Lift(physd::Substep& substep, double impulse) const {
    for (const physd::BodyId body : {a_, b_}) {
      substep.ApplyImpulse(body, {0, impulse, 0},
                           substep.GetState(body).pose.position);
    }
  }

  physd::BodyId a_;
  physd::BodyId b_;
  double impulse_ = 0;
};

}  // namespace

int main() {
  physd::World world = physd::World::Create().value();
  const auto hang = [&](double x, double mass) {
    return world
        .AddBody({.pose = {{x, 0, 0}}, .properties = {.mass = {.mass = mass}}})
        .value();
  };
  const physd::BodyId light = hang(-1, 2);
  const physd::BodyId heavy = hang(1, 3);
  if (!world.AddConstraint(std::make_shared<Pulley>(light, heavy)).ok())
    return 1;

  for (int tick = 0; tick < 60; ++tick) world.Step();
  const double speed = world.GetState(light)->linear_velocity.y;
  const double expected = 9.81 * (3 - 2) / (3 + 2);
  std::printf(
      "After a second the light weight rises at %.3f m/s (theory: %.3f).\n",
      speed, expected);
  return std::abs(speed - expected) < 1e-3 ? 0 : 1;
}
