#include "core/mechanics/vehicles/model.h"

#include <algorithm>
#include <numeric>

#include "core/math/rotation.h"

namespace physd {
namespace internal {
namespace {

// The car that the defaults are for, in metres and kilograms.
constexpr double kStandardGravity = 9.81;
constexpr double kUsualRadius = 0.3;
constexpr double kUsualFrequencyHz = 1.5;
constexpr double kUsualSprungMass = 375;
constexpr double kUsualWheelInertia = 0.9;
constexpr double kUsualBrakeTorque = 1500;
constexpr double kUsualHandbrakeTorque = 4000;
constexpr double kUsualTorquePerMass = 500.0 / 1500;
// A track weighs this share of what it carries.
constexpr double kTrackMassShare = 0.25;

// Each wheel's place along `axis`, from the middle of all.
std::vector<float> PlacesAlong(const std::vector<WheelSettings>& wheels,
                               Vec3 axis) {
  std::vector<float> places;
  for (const WheelSettings& wheel : wheels)
    places.push_back(dot(ToFloat(wheel.position), axis));
  if (places.empty()) return places;
  const auto [least, most] = std::ranges::minmax(places);
  for (float& place : places) place -= 0.5F * (least + most);
  return places;
}

// The shares of the mass that keep the body level: they add up to 1, have no
// moment about the centre of mass, and are otherwise as even as may be. That
// makes each a linear function of its wheel's place, as in a least-squares fit.
std::vector<double> SprungShares(const VehicleModel& model) {
  const auto count = static_cast<double>(model.wheels.size());
  const auto place = [&](const WheelModel& wheel) {
    return DVec3(Across(wheel.top, model.up));
  };
  DVec3 mean(0);
  for (const WheelModel& wheel : model.wheels) mean += place(wheel) / count;
  DMat3 spread(0);
  for (const WheelModel& wheel : model.wheels)
    spread += outerProduct(place(wheel) - mean, place(wheel) - mean);
  // Wheels in a line cannot balance it across that line.
  spread += DMat3(1e-4 * (spread[0][0] + spread[1][1] + spread[2][2]) + 1e-20);
  const DVec3 slope = glm::inverse(spread) * -mean;
  std::vector<double> shares;
  for (const WheelModel& wheel : model.wheels)
    shares.push_back(
        std::max(0.1 / count, 1 / count + dot(slope, place(wheel) - mean)));
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= sum;
  return shares;
}

Convex ShapeOfWheel(float radius, float width, bool planar) {
  if (planar) return {.planar = true, .radius = radius, .inner_radius = radius};
  return {.kind = ConvexKind::kCylinder,
          .inner_radius = std::min(radius, width / 2),
          .size = {radius, width / 2, radius}};
}

Curve ByTangent(Curve by_angle) {
  for (CurvePoint& point : by_angle) {
    const auto [cosine, sine] = CosineAndSine(point.x);
    point.x = sine / cosine;
  }
  return by_angle;
}

void AddWheels(const State& state, const Body& body, VehicleModel& model) {
  const std::vector<float> sides =
      PlacesAlong(model.settings.wheels, model.right);
  for (const WheelSettings& wheel : model.settings.wheels) {
    const auto index = static_cast<uint32_t>(model.wheels.size());
    const float side = state.settings.planar ? 0 : sides[index];
    const Vec3 center = ToDouble(wheel.position) - body.local_center;
    model.wheels.push_back(
        {.top = (state.settings.planar ? center.With(2, 0) : center) +
                model.up * static_cast<float>(*wheel.travel),
         .radius = static_cast<float>(*wheel.radius),
         .travel = static_cast<float>(*wheel.travel),
         .shape =
             ShapeOfWheel(*wheel.radius, *wheel.width, state.settings.planar),
         .across = index,
         .side = side,
         .shaft = model.settings.tracks ? uint32_t{side > 0} : index,
         .rolling_resistance = static_cast<float>(wheel.rolling_resistance),
         .forward_grip = {wheel.forward_grip, true},
         .side_grip = {ByTangent(wheel.side_grip), true}});
    model.gauge = std::max(model.gauge, 2 * side);
  }
  model.shafts.resize(model.settings.tracks ? (model.gauge > 0 ? 2 : 1)
                                            : model.wheels.size());
}

// `sprung` is the mass that the wheel bears, and `unit` the units in a metre.
void SizeWheel(size_t index, double sprung, double unit, bool is_rear,
               VehicleModel& model) {
  const WheelSettings& given = model.settings.wheels[index];
  WheelModel& wheel = model.wheels[index];
  const double rate = 2 * kPi * *given.frequency_hz;
  wheel.stiffness = sprung * rate * rate;
  wheel.damping = 2 * given.damping_ratio * sprung * rate;
  wheel.rest_load = sprung * kStandardGravity * unit;
  const double load_share = sprung / kUsualSprungMass;
  const auto force = [&](const std::optional<double>& torque, double usual) {
    return static_cast<float>(torque
                                  ? *torque / wheel.radius
                                  : usual / kUsualRadius * load_share * unit);
  };
  ShaftModel& shaft = model.shafts[wheel.shaft];
  shaft.brake_force += force(given.brake_torque, kUsualBrakeTorque);
  shaft.handbrake_force +=
      force(given.handbrake_torque, is_rear ? kUsualHandbrakeTorque : 0);
  shaft.mass += given.inertia ? *given.inertia / Square(wheel.radius)
                : model.settings.tracks
                    ? kTrackMassShare * sprung
                    : kUsualWheelInertia / Square(kUsualRadius) * load_share;
}

// Each wheel is joined to the one on the other side that is level with it.
void AddAntiRollBars(const std::vector<float>& ahead, VehicleModel& model) {
  for (uint32_t i = 0; i < model.wheels.size(); ++i) {
    WheelModel& wheel = model.wheels[i];
    for (uint32_t j = i + 1; j < model.wheels.size() && wheel.across == i;
         ++j) {
      WheelModel& other = model.wheels[j];
      if (other.across != j || wheel.side * other.side >= 0 ||
          std::abs(ahead[i] - ahead[j]) > wheel.radius)
        continue;
      wheel.across = j;
      other.across = i;
      wheel.bar_stiffness = other.bar_stiffness =
          (wheel.stiffness * model.settings.wheels[i].anti_roll +
           other.stiffness * model.settings.wheels[j].anti_roll) /
          2;
    }
  }
}

// The centre of a turn lies level with the wheels that do not steer, or with
// the middle if all do.
void AddSteering(const std::vector<float>& ahead, VehicleModel& model) {
  float sum = 0;
  int fixed = 0;
  for (size_t i = 0; i < ahead.size(); ++i) {
    if (*model.settings.wheels[i].steers) continue;
    sum += ahead[i];
    ++fixed;
  }
  for (size_t i = 0; i < ahead.size(); ++i) {
    if (!*model.settings.wheels[i].steers) continue;
    model.wheels[i].steering_arm =
        ahead[i] - sum / static_cast<float>(std::max(fixed, 1));
    model.wheelbase =
        std::max(model.wheelbase, std::abs(model.wheels[i].steering_arm));
  }
}

// Returns the mean radius of the driven wheels.
double AddGearing(VehicleModel& model) {
  double shares = 0;
  for (const WheelSettings& wheel : model.settings.wheels)
    shares += wheel.drive_share;
  double radius = 0;
  for (size_t i = 0; i < model.wheels.size() && shares > 0; ++i) {
    const double share = model.settings.wheels[i].drive_share / shares;
    model.shafts[model.wheels[i].shaft].gearing +=
        share / model.wheels[i].radius;
    radius += share * model.wheels[i].radius;
  }
  return radius;
}

}  // namespace

LinearCurve::LinearCurve(const Curve& points, bool from_origin) {
  points_.emplace_back(0, from_origin ? 0 : points[0].y);
  for (const CurvePoint& point : points) points_.emplace_back(point.x, point.y);
  peak_ = std::ranges::max(points, {}, &CurvePoint::y).x;
  highest_ = At(peak_);
  first_slope_ = points_[1].second / points_[1].first;
}

float LinearCurve::At(float x) const {
  for (size_t i = 1; i < points_.size(); ++i) {
    const auto [from_x, from_y] = points_[i - 1];
    const auto [to_x, to_y] = points_[i];
    if (x < to_x)
      return from_y + (to_y - from_y) * (x - from_x) / (to_x - from_x);
  }
  return points_.back().second;
}

VehicleModel::VehicleModel(const State& state, uint32_t body)
    : settings(EffectiveSettings(*state.body_details[body].properties->vehicle,
                                 state.settings)),
      up(normalize(ToDouble(settings.up))),
      min_spin(settings.engine.min_rpm / kRpmPerSpin),
      max_spin(settings.engine.max_rpm / kRpmPerSpin),
      torque_curve(settings.engine.torque_curve, false) {
  const Body& record = state.bodies[body];
  const double unit = state.settings.length_unit;
  const double mass = record.inverse_mass > 0 ? 1 / record.inverse_mass : 1;
  forward = NormalizeOr(Across(normalize(ToDouble(*settings.forward)), up),
                        Perpendicular(up));
  right = cross(forward, up);
  AddWheels(state, record, *this);
  const std::vector<float> ahead = PlacesAlong(settings.wheels, forward);
  const std::vector<double> shares = SprungShares(*this);
  for (size_t i = 0; i < wheels.size(); ++i)
    SizeWheel(i, mass * shares[i], unit, ahead[i] <= 0, *this);
  AddAntiRollBars(ahead, *this);
  AddSteering(ahead, *this);
  const double driven_radius = AddGearing(*this);
  max_torque = settings.engine.max_torque.value_or(
      kUsualTorquePerMass * mass * unit * driven_radius / kUsualRadius);
}

float VehicleModel::RatioOf(int gear) const {
  const GearboxSettings& gearbox = settings.gearbox;
  return gearbox.final_drive * (gear < 0    ? -gearbox.reverse_ratio
                                : gear == 0 ? 0
                                            : gearbox.ratios[gear - 1]);
}

}  // namespace internal

VehicleSettings EffectiveSettings(VehicleSettings vehicle,
                                  const WorldSettings& world) {
  using internal::kPi;
  using internal::kUsualRadius;
  const auto fill = []<typename List>(List& list, const List& usual) {
    if (list.empty()) list = usual;
  };
  vehicle.forward = vehicle.forward.value_or(world.planar ? Vector3{1, 0, 0}
                                                          : Vector3{0, 0, 1});
  fill(vehicle.gearbox.ratios, {2.66, 1.78, 1.3, 1, 0.74});
  fill(vehicle.engine.torque_curve, {{0.1, 0.8}, {0.66, 1}, {1, 0.8}});
  const std::vector<float> ahead = internal::PlacesAlong(
      vehicle.wheels, normalize(internal::ToDouble(*vehicle.forward)));
  for (size_t i = 0; i < ahead.size(); ++i) {
    WheelSettings& wheel = vehicle.wheels[i];
    const double radius = *(
        wheel.radius = wheel.radius.value_or(kUsualRadius * world.length_unit));
    wheel.width = wheel.width.value_or(radius * 2 / 3);
    wheel.travel = wheel.travel.value_or(radius);
    // The sag is gravity over the square of the angular frequency.
    wheel.frequency_hz = wheel.frequency_hz.value_or(
        internal::kUsualFrequencyHz *
        std::sqrt(kUsualRadius * world.length_unit /
                  std::max(*wheel.travel, 0.1 * radius)));
    wheel.steers = wheel.steers.value_or(ahead[i] > 0.01 * radius &&
                                         !vehicle.tracks && !world.planar);
    fill(wheel.forward_grip, {{0.06, 1.2}, {0.2, 1}});
    // With the same grip at both ends, a car that has begun to spin would go
    // on.
    const double grip = ahead[i] < -0.01 * radius && !vehicle.tracks ? 1.25 : 1;
    fill(wheel.side_grip,
         {{3 * kPi / 180, 1.2 * grip}, {20 * kPi / 180, grip}});
  }
  return vehicle;
}

}  // namespace physd
