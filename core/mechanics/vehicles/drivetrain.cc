#include "core/mechanics/vehicles/drivetrain.h"

#include <algorithm>
#include <utility>

#include "core/dynamics/scalar_constraint.h"

namespace physd::internal {

void Drivetrain::Begin(const Tuning& tuning, float seconds,
                       float warm_start_share, float road_speed,
                       Vehicle& vehicle) {
  vehicle_ = &vehicle;
  model_ = vehicle.model.get();
  seconds_ = seconds;
  least_slip_speed_ = kLeastSlipSpeed * tuning.length_unit;
  shafts_.assign(model_->shafts.size(), {});
  for (size_t i = 0; i < model_->wheels.size(); ++i) {
    const WheelModel& wheel = model_->wheels[i];
    const WheelState& state = vehicle.state.wheels[i];
    shafts_[wheel.shaft].speed = state.spin * wheel.radius;
    // A wheel in the air has some friction too, or it would never stop.
    shafts_[wheel.shaft].drag_limit +=
        seconds * wheel.rolling_resistance *
        std::max(state.load, 0.5F * wheel.rest_load);
  }
  command_ = CommandDrive(tuning, road_speed, OutputSpin(), vehicle);
  direction_ = SignOf(command_.ratio);
  driven_count_ = 0;
  const float warm = seconds * warm_start_share;
  for (size_t i = 0; i < shafts_.size(); ++i) {
    const ShaftModel& given = model_->shafts[i];
    Shaft& shaft = shafts_[i];
    shaft.inverse_mass = 1 / given.mass;
    shaft.drag_limit += seconds * command_.drag_torque * given.gearing;
    shaft.brake_limit = seconds * (command_.brake * given.brake_force +
                                   command_.handbrake * given.handbrake_force);
    shaft.locks = model_->settings.disable_anti_lock_brakes ||
                  model_->settings.tracks ||
                  command_.handbrake * given.handbrake_force > 0;
    shaft.brake = warm * vehicle.forces[i].brake;
    shaft.differential = command_.torque > 0 && given.gearing > 0
                             ? warm * vehicle.forces[i].differential
                             : 0;
    driven_count_ += given.gearing > 0 ? 1 : 0;
  }
  engine_ = std::min(warm * vehicle.engine_torque, seconds * command_.torque);
  turning_ = warm * vehicle.turning_force;
}

float Drivetrain::OutputSpin() const {
  float spin = 0;
  for (size_t i = 0; i < shafts_.size(); ++i)
    spin += model_->shafts[i].gearing * shafts_[i].speed;
  return spin;
}

void Drivetrain::PushEngine(float impulse) {
  for (size_t i = 0; i < shafts_.size(); ++i)
    shafts_[i].speed += direction_ * impulse * model_->shafts[i].gearing *
                        shafts_[i].inverse_mass;
}

void Drivetrain::PushTracks(float impulse) {
  shafts_[0].speed += impulse * shafts_[0].inverse_mass;
  shafts_[1].speed -= impulse * shafts_[1].inverse_mass;
}

// Takes the impulse from one driven shaft, and shares it among the others.
void Drivetrain::PushDifferential(size_t shaft, float impulse) {
  if (impulse == 0 || driven_count_ < 2) return;
  const float each = impulse / static_cast<float>(driven_count_ - 1);
  for (size_t i = 0; i < shafts_.size(); ++i) {
    if (model_->shafts[i].gearing > 0)
      shafts_[i].speed +=
          direction_ * (i == shaft ? -impulse : each) * shafts_[i].inverse_mass;
  }
}

void Drivetrain::WarmStart() {
  PushEngine(engine_);
  if (model_->settings.tracks && shafts_.size() == 2) PushTracks(turning_);
  for (size_t i = 0; i < shafts_.size(); ++i) {
    shafts_[i].speed += shafts_[i].brake * shafts_[i].inverse_mass;
    PushDifferential(i, shafts_[i].differential);
  }
}

// The engine is a motor that aims at its top speed, so it cannot overshoot
// that.
void Drivetrain::SolveEngine() {
  float inverse_mass = 0;
  for (size_t i = 0; i < shafts_.size(); ++i)
    inverse_mass += Square(model_->shafts[i].gearing) * shafts_[i].inverse_mass;
  const float shortfall =
      model_->max_spin / std::abs(command_.ratio) - direction_ * OutputSpin();
  const float impulse = std::clamp(engine_ + shortfall / inverse_mass, 0.0F,
                                   seconds_ * command_.torque);
  PushEngine(impulse - std::exchange(engine_, impulse));
}

// As a double differential does, it sets the difference of the tracks' speeds,
// with all the force of first gear.
void Drivetrain::SolveTracks() {
  const float wanted = vehicle_->state.input.steer *
                       model_->settings.tracks->turn_rate * model_->gauge;
  const float most = seconds_ * model_->max_torque * model_->RatioOf(1) *
                     (model_->shafts[0].gearing + model_->shafts[1].gearing) /
                     2;
  const float shortfall = wanted - (shafts_[0].speed - shafts_[1].speed);
  const float impulse = std::clamp(
      turning_ +
          shortfall / (shafts_[0].inverse_mass + shafts_[1].inverse_mass),
      -most, most);
  PushTracks(impulse - std::exchange(turning_, impulse));
}

// A shaft that outruns the mean of the others gives them its torque. The
// clutches are loaded by the engine, so they pass on no more than that gives.
void Drivetrain::SolveDifferentials() {
  const float ratio = model_->settings.limited_slip_ratio;
  const auto others = static_cast<float>(driven_count_ - 1);
  const auto sum_over_driven = [&](float Shaft::* value) {
    float sum = 0;
    for (size_t i = 0; i < shafts_.size(); ++i)
      sum += model_->shafts[i].gearing > 0 ? shafts_[i].*value : 0;
    return sum;
  };
  const float inverse_masses = sum_over_driven(&Shaft::inverse_mass);
  float speeds = sum_over_driven(&Shaft::speed);
  for (size_t i = 0; i < shafts_.size(); ++i) {
    Shaft& shaft = shafts_[i];
    const float mean = direction_ * (speeds - shaft.speed) / others;
    const float allowed =
        mean + (ratio - 1) * std::max(std::abs(mean), least_slip_speed_);
    const float response =
        shaft.inverse_mass +
        ratio * (inverse_masses - shaft.inverse_mass) / Square(others);
    const float impulse = std::clamp(
        shaft.differential + (direction_ * shaft.speed - allowed) / response,
        0.0F, (others + 1) * engine_ * model_->shafts[i].gearing);
    if (impulse == shaft.differential) continue;
    PushDifferential(i, impulse - std::exchange(shaft.differential, impulse));
    speeds = sum_over_driven(&Shaft::speed);
  }
}

void Drivetrain::Solve() {
  const bool drives = command_.torque > 0 && driven_count_ > 0;
  if (drives) SolveEngine();
  if (!model_->settings.tracks) {
    if (drives && driven_count_ > 1) SolveDifferentials();
  } else if (shafts_.size() == 2) {
    SolveTracks();
  }
}

// Anti-lock brakes and traction control both keep the tread at the slip of best
// grip.
BrakeRow Drivetrain::BrakeFor(const WheelModel& wheel, float road_speed,
                              float tyre_impulse) const {
  const Shaft& shaft = shafts_[wheel.shaft];
  const float most = shaft.drag_limit + shaft.brake_limit;
  const float best_slip = wheel.forward_grip.peak() *
                          std::max(std::abs(road_speed), least_slip_speed_);
  const float drive = engine_ * model_->shafts[wheel.shaft].gearing;
  BrakeRow row = {
      shaft.speed + (tyre_impulse - shaft.brake) * shaft.inverse_mass,
      shaft.inverse_mass, 0, -most, most};
  const auto oppose = [&](float way, float target, float least,
                          float greatest) {
    row = {row.speed, row.inverse_mass, target, way > 0 ? -greatest : least,
           way > 0 ? -least : greatest};
  };
  if (shaft.brake_limit > 0) {
    if (!shaft.locks && std::abs(road_speed) > best_slip)
      oppose(road_speed, road_speed - SignOf(road_speed) * best_slip, 0, most);
  } else if (drive > most && !model_->settings.disable_traction_control &&
             !model_->settings.tracks) {
    oppose(direction_, road_speed + direction_ * best_slip, most, 2 * drive);
  }
  return row;
}

void Drivetrain::Apply(uint32_t shaft, float brake, float tyre_change) {
  Shaft& record = shafts_[shaft];
  record.speed += (brake - std::exchange(record.brake, brake) - tyre_change) *
                  record.inverse_mass;
}

void Drivetrain::End() {
  for (size_t i = 0; i < shafts_.size(); ++i) {
    vehicle_->forces[i].brake = FiniteOrZero(shafts_[i].brake / seconds_);
    vehicle_->forces[i].differential =
        FiniteOrZero(shafts_[i].differential / seconds_);
  }
  vehicle_->engine_torque = FiniteOrZero(engine_ / seconds_);
  vehicle_->turning_force = FiniteOrZero(turning_ / seconds_);
  vehicle_->state.engine_rpm =
      kRpmPerSpin * std::clamp(FiniteOrZero(OutputSpin() * command_.ratio),
                               model_->min_spin, model_->max_spin);
}

}  // namespace physd::internal
