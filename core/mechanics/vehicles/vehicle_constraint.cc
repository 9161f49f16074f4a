#include "core/mechanics/vehicles/vehicle_constraint.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/math/rotation.h"

namespace physd::internal {

void VehicleConstraint::Cast(State& state, const BroadPhase& broad_phase,
                             uint32_t index) {
  state_ = &state;
  vehicle_ = &state.components.vehicles.at(index);
  if (vehicle_->model == nullptr)
    vehicle_->model = std::make_shared<const VehicleModel>(state, index);
  CastWheels(state, broad_phase, index, *vehicle_->model,
             vehicle_->state.input.steer, casts_);
  body = index;
  work = 4 * casts_.size();
  partners.clear();
  for (const WheelCast& cast : casts_) {
    if (cast.collider != kNone &&
        state.colliders[cast.collider].type != BodyType::kStatic)
      partners.push_back(state.colliders[cast.collider].body);
  }
}

// Like a contact's, the rows keep the arms and directions of the start of the
// step.
void VehicleConstraint::BeginWheel(const SolverContext& context, size_t index) {
  const WheelCast& cast = casts_[index];
  Wheel& wheel = wheels_[index];
  wheel.model = &vehicle_->model->wheels[index];
  wheel.grounded = cast.collider != kNone;
  wheel.ground_moves = false;
  wheel.compression = cast.compression;
  wheel.impulses = {};
  wheel.load = 0;
  if (!wheel.grounded) return;
  const Body& own = state_->bodies[body];
  const Collider& collider = state_->colliders[cast.collider];
  const ColliderDefinition& definition =
      *state_->collider_definitions[cast.collider];
  const Body& ground = state_->bodies[collider.body];
  const Vec3 side = normalize(Across(cast.right, cast.normal));
  const Mat3 axes(cast.normal, cross(cast.normal, side), side);
  wheel.ground_moves = ground.awake();
  wheel.ground_arm = Vec3(own.center - ground.center) + cast.arm;
  if (wheel.ground_moves)
    wheel.ground = {context, ground, ResponseOf(ground, own)};
  for (const Axis axis : {kNormal, kForward, kSide}) {
    wheel.own[axis] = chassis_.RowAt(cast.arm, axes[axis]);
    if (wheel.ground_moves)
      wheel.of_ground[axis] = wheel.ground.RowAt(wheel.ground_arm, axes[axis]);
  }
  wheel.belt =
      (collider.SurfaceVelocity(ground, definition) * axes).With(kNormal, 0);
  wheel.friction = Material::Of(definition, cast.material).friction;
  wheel.cosine =
      std::max(0.5F, dot(cast.normal, own.rotation * vehicle_->model->up));
  const float warm = seconds_ * state_->settings.warm_start_coefficient;
  const WheelForces& forces = vehicle_->forces[index];
  wheel.impulses = {warm * forces.spring, warm * forces.stop,
                    warm * forces.forward, warm * forces.side};
}

template <typename Visit>
void VehicleConstraint::ForEachWheel(Visit visit) {
  chassis_.Load();
  for (Wheel& wheel : wheels_) {
    if (wheel.ground_moves) wheel.ground.Load();
    visit(wheel);
    if (wheel.ground_moves) wheel.ground.Store();
  }
  chassis_.Store();
}

inline float VehicleConstraint::Speed(const Wheel& wheel, Axis axis) const {
  return chassis_.Speed(wheel.own[axis]) - wheel.belt[axis] -
         (wheel.ground_moves ? wheel.ground.Speed(wheel.of_ground[axis]) : 0);
}

inline float VehicleConstraint::InverseMassAlong(const Wheel& wheel,
                                                 Axis axis) {
  return wheel.own[axis].inverse_mass +
         (wheel.ground_moves ? wheel.of_ground[axis].inverse_mass : 0);
}

inline void VehicleConstraint::Push(Wheel& wheel, Axis axis, float impulse) {
  chassis_.Push(wheel.own[axis], impulse);
  if (wheel.ground_moves) wheel.ground.Push(wheel.of_ground[axis], -impulse);
}

void VehicleConstraint::Begin(const SolverContext& context) {
  seconds_ = context.substep_seconds;
  const Body& own = state_->bodies[body];
  chassis_ = {context, own};
  wheels_.resize(casts_.size());
  for (size_t i = 0; i < wheels_.size(); ++i) BeginWheel(context, i);
  float sum = 0;
  int grounded = 0;
  ForEachWheel([&](const Wheel& wheel) {
    sum += wheel.grounded ? Speed(wheel, kForward) : 0;
    grounded += wheel.grounded ? 1 : 0;
  });
  const float road_speed =
      grounded > 0 ? sum / static_cast<float>(grounded)
                   : dot(own.linear, own.rotation * vehicle_->model->forward);
  drivetrain_.Begin(state_->tuning, seconds_,
                    state_->settings.warm_start_coefficient,
                    FiniteOrZero(road_speed), *vehicle_);
}

void VehicleConstraint::WarmStart() {
  drivetrain_.WarmStart();
  ForEachWheel([&](Wheel& wheel) {
    if (!wheel.grounded) return;
    Push(wheel, kNormal, wheel.impulses.spring + wheel.impulses.stop);
    Push(wheel, kForward, wheel.impulses.forward);
    Push(wheel, kSide, wheel.impulses.side);
    drivetrain_.Apply(wheel.model->shaft,
                      drivetrain_.brake_impulse(wheel.model->shaft),
                      wheel.impulses.forward);
  });
}

// The ground is a plane that moves with its body.
void VehicleConstraint::FollowGround() {
  const Delta moved = chassis_.delta();
  for (size_t i = 0; i < wheels_.size(); ++i) {
    Wheel& wheel = wheels_[i];
    if (!wheel.grounded) continue;
    Vec3 shift = moved.shift + Displacement(moved.turn, casts_[i].arm);
    if (wheel.ground_moves) {
      const Delta of_ground = wheel.ground.delta();
      shift -= of_ground.shift + Displacement(of_ground.turn, wheel.ground_arm);
    }
    wheel.compression =
        casts_[i].compression - dot(shift, casts_[i].normal) / wheel.cosine;
  }
}

// An implicit spring and damper, which can only push. Its force at the end of
// the substep is k x + bar (x - x_across) - (damping + (k + bar) h) v / cosine.
inline void VehicleConstraint::SolveSpring(Wheel& wheel) {
  const WheelModel& model = *wheel.model;
  const auto used = [](const Wheel& one) {
    return std::clamp(one.compression, 0.0F, one.model->travel);
  };
  const float force =
      model.stiffness * used(wheel) +
      model.bar_stiffness * (used(wheel) - used(wheels_[model.across]));
  const float resistance =
      seconds_ *
      (model.damping + seconds_ * (model.stiffness + model.bar_stiffness)) /
      wheel.cosine;
  const float change = (seconds_ * force - resistance * Speed(wheel, kNormal) -
                        wheel.impulses.spring) /
                       (1 + resistance * InverseMassAlong(wheel, kNormal));
  const float impulse = wheel.compression > 0
                            ? std::max(0.0F, wheel.impulses.spring + change)
                            : 0;
  Push(wheel, kNormal, impulse - std::exchange(wheel.impulses.spring, impulse));
}

// The end of the travel is a speculative contact.
inline void VehicleConstraint::SolveStop(Wheel& wheel, bool use_bias) {
  constexpr float kClosingShare = 0.2F;
  const float gap = (wheel.model->travel - wheel.compression) * wheel.cosine;
  const float bias = gap > 0    ? gap / seconds_
                     : use_bias ? std::max(kClosingShare * gap / seconds_,
                                           -state_->tuning.push_out_speed)
                                : 0;
  const float excess = Speed(wheel, kNormal) + bias;
  if ((excess >= 0 && wheel.impulses.stop == 0) ||
      InverseMassAlong(wheel, kNormal) == 0)
    return;
  const float impulse = std::max(
      0.0F, wheel.impulses.stop - excess / InverseMassAlong(wheel, kNormal));
  Push(wheel, kNormal, impulse - std::exchange(wheel.impulses.stop, impulse));
}

inline void VehicleConstraint::SolveTyreOf(Wheel& wheel) {
  const WheelModel& model = *wheel.model;
  WheelForces& impulses = wheel.impulses;
  const float tread = drivetrain_.speed(model.shaft);
  float road = tread;
  TyreRow forward;
  TyreRow side;
  if (wheel.grounded) {
    road = Speed(wheel, kForward);
    const float sideways = Speed(wheel, kSide);
    const float grip = wheel.friction * (impulses.spring + impulses.stop);
    const float scale =
        1 /
        std::max(std::abs(road), kLeastSlipSpeed * state_->tuning.length_unit);
    forward = {road - InverseMassAlong(wheel, kForward) * impulses.forward,
               InverseMassAlong(wheel, kForward)};
    side = {sideways - InverseMassAlong(wheel, kSide) * impulses.side,
            InverseMassAlong(wheel, kSide)};
    SetGrip(model.forward_grip, grip, std::abs(tread - road) * scale,
            std::abs(road), forward);
    SetGrip(model.side_grip, grip, std::abs(sideways) * scale, std::abs(road),
            side);
  } else {
    road = dot(chassis_.velocity.linear,
               state_->bodies[body].rotation * vehicle_->model->forward);
  }
  const TyreImpulses found = SolveTyre(
      forward, side, drivetrain_.BrakeFor(model, road, impulses.forward),
      drivetrain_.brake_impulse(model.shaft));
  drivetrain_.Apply(model.shaft, found.brake, found.forward - impulses.forward);
  if (!wheel.grounded) return;
  Push(wheel, kForward,
       found.forward - std::exchange(impulses.forward, found.forward));
  Push(wheel, kSide, found.side - std::exchange(impulses.side, found.side));
}

void VehicleConstraint::Solve() {
  drivetrain_.Solve();
  ForEachWheel([&](Wheel& wheel) {
    if (!wheel.grounded) return;
    SolveSpring(wheel);
    SolveStop(wheel, true);
  });
  ForEachWheel([&](Wheel& wheel) { SolveTyreOf(wheel); });
}

// Only a stop has any bias to take out.
void VehicleConstraint::Relax() {
  FollowGround();
  if (std::ranges::any_of(wheels_, [](const Wheel& wheel) {
        return wheel.impulses.stop > 0;
      })) {
    ForEachWheel([&](Wheel& wheel) {
      if (wheel.grounded) SolveStop(wheel, false);
    });
  }
  for (Wheel& wheel : wheels_)
    wheel.load += wheel.impulses.spring + wheel.impulses.stop;
}

WheelState VehicleConstraint::StateOf(size_t index) const {
  const Wheel& wheel = wheels_[index];
  const WheelCast& cast = casts_[index];
  const float step = state_->tuning.step_seconds;
  const float tread = drivetrain_.speed(wheel.model->shaft);
  WheelState state = {
      .steer_angle = cast.steer_angle,
      .spin = FiniteOrZero(tread / wheel.model->radius, kLargestSpeed)};
  state.angle =
      WrapAngle(vehicle_->state.wheels[index].angle + state.spin * step);
  if (!wheel.grounded || !(wheel.compression >= 0 || wheel.load > 0))
    return state;
  const float road = Speed(wheel, kForward);
  const float reference =
      std::max(std::abs(road), kLeastSlipSpeed * state_->tuning.length_unit);
  state.compression =
      std::clamp(FiniteOrZero(wheel.compression), 0.0F, wheel.model->travel);
  state.slip_ratio = FiniteOrZero((tread - road) / reference);
  state.slip_angle = FiniteOrZero(ArcTangent(Speed(wheel, kSide), reference));
  state.load = FiniteOrZero(wheel.load / step);
  state.ground_collider = state_->colliders[cast.collider].id;
  state.ground_body = state_->bodies[state_->colliders[cast.collider].body].id;
  state.ground_material = cast.material;
  return state;
}

void VehicleConstraint::End() {
  size_t index = 0;
  ForEachWheel([&](const Wheel& wheel) {
    const WheelForces& impulses = wheel.impulses;
    vehicle_->forces[index] = {FiniteOrZero(impulses.spring / seconds_),
                               FiniteOrZero(impulses.stop / seconds_),
                               FiniteOrZero(impulses.forward / seconds_),
                               FiniteOrZero(impulses.side / seconds_)};
    vehicle_->state.wheels[index] = StateOf(index);
    ++index;
  });
  drivetrain_.End();
}

}  // namespace physd::internal
