// A vehicle's settings in the form that a step uses. The design is Jolt's: one
// body, a cast for each wheel, and rows inside the solver. Its defaults are
// those of Jolt's car, scaled to the body's mass and the wheels' radius.
//
// A shaft is what spins: a wheel, or a whole track. Its speed is that of the
// tread, so a torque on it is a force and its inertia a mass.
#ifndef PHYSD_CORE_MECHANICS_VEHICLES_MODEL_H_
#define PHYSD_CORE_MECHANICS_VEHICLES_MODEL_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/state/state.h"

namespace physd::internal {

// Straight lines through some points, and level past the last.
class LinearCurve {
 public:
  LinearCurve() = default;
  // With `from_origin` it starts at (0, 0), and is otherwise level there too.
  LinearCurve(const Curve& points, bool from_origin);

  float At(float x) const;
  // The first x at which it is highest.
  float peak() const { return peak_; }
  float highest() const { return highest_; }
  // At(x) / x, of a curve from the origin.
  float SecantAt(float x) const {
    return x <= points_[1].first ? first_slope_ : At(x) / x;
  }

 private:
  absl::InlinedVector<std::pair<float, float>, 3> points_;
  float peak_ = 0;
  float highest_ = 0;
  float first_slope_ = 0;
};

struct WheelModel {
  // From the centre of mass in the body's frame, at the top of its travel.
  Vec3 top;
  float radius;
  float travel;
  // A cylinder or a disc whose axle is z, or y for the cylinder.
  Convex shape;

  float stiffness;
  float damping;
  // The wheel at the other end of its anti-roll bar, or itself.
  uint32_t across;
  float bar_stiffness = 0;

  // Its place ahead of the line on which the centre of a turn lies, or zero if
  // it does not steer, and its place to the right of the centre line.
  float steering_arm = 0;
  float side;

  uint32_t shaft;
  float rolling_resistance;
  // Its share of the weight under standard gravity.
  float rest_load;
  // By slip ratio, and by the tangent of the slip angle.
  LinearCurve forward_grip;
  LinearCurve side_grip;
};

struct ShaftModel {
  float mass = 0;
  // The gearbox's output turns at the sum over the shafts of this times their
  // speed.
  float gearing = 0;
  // At the tread.
  float brake_force = 0;
  float handbrake_force = 0;
};

struct VehicleModel {
  VehicleModel(const State& state, uint32_t body);

  // With the final drive, negative in reverse and zero in neutral.
  float RatioOf(int gear) const;

  // With the defaults filled in.
  VehicleSettings settings;
  // In the body's frame.
  Vec3 forward;
  Vec3 up;
  Vec3 right;
  std::vector<WheelModel> wheels;
  // One for each wheel, or the left track and then the right.
  std::vector<ShaftModel> shafts;
  // The longest steering arm.
  float wheelbase = 0;
  // Between the tracks.
  float gauge = 0;
  float max_torque;
  // In radians per second.
  float min_spin;
  float max_spin;
  LinearCurve torque_curve;
};

inline constexpr float kRpmPerSpin = 30 / kPi;

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_VEHICLES_MODEL_H_
