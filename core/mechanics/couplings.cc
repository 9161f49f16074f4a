#include "core/mechanics/couplings.h"

#include <algorithm>
#include <variant>

#include "core/dynamics/joints/joint_state.h"
#include "core/math/rotation.h"

namespace physd::internal {
namespace {

// The body to which a joint of this kind holds `body` along `axis`, which is
// the frames' `axis_number`. Otherwise it is the world.
template <typename Kind>
uint32_t FindCarrier(const State& state, uint32_t body, Vec3 axis,
                     int axis_number) {
  constexpr float kParallelCosine = 0.99F;
  for (const uint32_t index : state.body_details[body].joints) {
    const Joint& joint = state.joints[index];
    const Quat frame = state.bodies[joint.body_b].rotation * joint.frame_b;
    if (std::holds_alternative<Kind>(state.joint_details[index].rest->kind) &&
        std::abs(dot(frame * UnitAlong(axis_number), axis)) > kParallelCosine)
      return joint.body_a + joint.body_b - body;
  }
  return kWorldBody;
}

Vec3 RopeTo(const State& state, uint32_t body, const Pose& frame,
            const Vector3& anchor) {
  const Vec3 rope =
      PlacedFrame(state.bodies[body], frame).origin - ToDouble(anchor);
  return state.settings.planar ? rope.With(2, 0) : rope;
}

bool IsAwakeAndDynamic(const Body& body) {
  return body.dynamic() && body.awake();
}

}  // namespace

double TautLength(const State& state, const JointDefinition& definition) {
  const auto& pulley = std::get<PulleyJoint>(definition.kind);
  return std::min(
      kLargestCoordinate,
      length(RopeTo(state, state.BodyOrWorld(definition.body_a),
                    definition.frame_a, pulley.anchor_a)) +
          pulley.ratio *
              length(RopeTo(state, state.BodyOrWorld(definition.body_b),
                            definition.frame_b, pulley.anchor_b)));
}

CouplingConstraint::Side CouplingConstraint::SideOf(const State& state,
                                                    uint32_t body,
                                                    const Pose& frame,
                                                    Kind kind, double factor) {
  const PlacedFrame placed(state.bodies[body], frame);
  Side side = {.kind = kind,
               .factor = static_cast<float>(factor),
               .body = body,
               .axis = placed.rotation * UnitAlong(kind == Kind::kTurn ? 2 : 0),
               .arm = placed.arm};
  if (body != kWorldBody && kind != Kind::kRope)
    side.carrier = kind == Kind::kTurn
                       ? FindCarrier<RevoluteJoint>(state, body, side.axis, 2)
                       : FindCarrier<PrismaticJoint>(state, body, side.axis, 0);
  const Body& carrier = state.bodies[side.carrier];
  side.rotation = conjugate(carrier.rotation) * placed.rotation;
  side.position =
      Rotate(conjugate(carrier.rotation), placed.origin - carrier.center);
  return side;
}

CouplingConstraint::CouplingConstraint(const State& state, uint32_t joint)
    : joint_(joint) {
  const JointDetails& details = state.joint_details[joint];
  const uint32_t a = state.joints[joint].body_a;
  const uint32_t b = state.joints[joint].body_b;
  if (const auto* gear = std::get_if<GearJoint>(&details.rest->kind)) {
    sides_ = {SideOf(state, a, details.frame_a, Kind::kTurn, 1),
              SideOf(state, b, details.frame_b, Kind::kTurn, gear->ratio)};
  } else if (const auto* rack = std::get_if<RackJoint>(&details.rest->kind)) {
    sides_ = {SideOf(state, a, details.frame_a, Kind::kTurn, -rack->radius),
              SideOf(state, b, details.frame_b, Kind::kSlide, 1)};
  } else {
    const auto& pulley = std::get<PulleyJoint>(details.rest->kind);
    sides_ = {SideOf(state, a, details.frame_a, Kind::kRope, -1),
              SideOf(state, b, details.frame_b, Kind::kRope, -pulley.ratio)};
    sides_[0].axis = RopeTo(state, a, details.frame_a, pulley.anchor_a);
    sides_[1].axis = RopeTo(state, b, details.frame_b, pulley.anchor_b);
    length_ = *pulley.length;
  }
  body = IsAwakeAndDynamic(state.bodies[a]) ? a : b;
  partners = {a + b - body, sides_[0].carrier, sides_[1].carrier};
  work = 4;
}

CouplingConstraint::Term& CouplingConstraint::TermOf(uint32_t index) {
  auto* found = std::ranges::find(terms_, index, &Term::index);
  if (found != terms_.end()) return *found;
  const State& state = *context_->state;
  const Joint& joint = state.joints[joint_];
  const float response = index == joint.body_a   ? joint.response_a
                         : index == joint.body_b ? joint.response_b
                                                 : 1;
  return terms_.emplace_back(
      Term{index, {*context_, state.bodies[index], response}});
}

void CouplingConstraint::AddToRow(uint32_t index, Vec3 linear, Vec3 angular) {
  Term& term = TermOf(index);
  term.row =
      term.body.Row(term.row.linear + linear, term.row.angular + angular);
}

// Only a rope's row turns much within a step, so only that is aimed again.
void CouplingConstraint::AimRow() {
  const State& state = *context_->state;
  for (Term& term : terms_) term.row = {};
  if (sides_[0].kind == Kind::kRope) error_ = length_;
  for (const Side& side : sides_) {
    const Vec3 axis = side.axis * side.factor;
    if (side.kind == Kind::kTurn) {
      AddToRow(side.body, Vec3(0), axis);
      AddToRow(side.carrier, Vec3(0), -axis);
    } else if (side.kind == Kind::kSlide) {
      const Vec3 apart =
          state.bodies[side.body].center - state.bodies[side.carrier].center;
      AddToRow(side.body, axis, cross(side.arm, axis));
      AddToRow(side.carrier, -axis, cross(axis, apart + side.arm));
    } else {
      const Delta delta = TermOf(side.body).body.delta();
      const Vec3 rope =
          side.axis + delta.shift + Displacement(delta.turn, side.arm);
      const Vec3 pull = NormalizeOr(rope, Vec3(0)) * side.factor;
      error_ += side.factor * length(rope);
      AddToRow(side.body, pull, cross(delta.turn * side.arm, pull));
    }
  }
}

void CouplingConstraint::Begin(const SolverContext& context) {
  context_ = &context;
  seconds_ = context.substep_seconds;
  softness_ = RigidJointSoftness(seconds_);
  const Coupling& kept = context.state->components.couplings.at(joint_);
  impulse_ =
      kept.force * seconds_ * context.state->settings.warm_start_coefficient;
  error_ = kept.error;
  AimRow();
}

float CouplingConstraint::LoadSpeed() {
  float speed = 0;
  for (Term& term : terms_) {
    term.body.Load();
    speed += term.body.Speed(term.row);
  }
  return speed;
}

void CouplingConstraint::Push(float impulse) {
  for (Term& term : terms_) {
    term.body.Push(term.row, impulse);
    term.body.Store();
  }
}

void CouplingConstraint::WarmStart() {
  LoadSpeed();
  Push(impulse_);
}

void CouplingConstraint::SolveRow(bool use_bias) {
  float inverse_mass = 0;
  for (const Term& term : terms_) inverse_mass += term.row.inverse_mass;
  if (!(inverse_mass > 0)) return;
  const bool rope = sides_[0].kind == Kind::kRope;
  const bool slack = rope && error_ > 0;
  const float share = use_bias && !slack ? softness_.impulse_share : 1;
  const float closing = rope ? context_->joint_closing_speed : kHuge;
  const float bias = slack ? error_ / seconds_
                     : use_bias
                         ? std::max(softness_.bias_rate * error_, -closing)
                         : 0;
  const float wanted = share * (impulse_ - (LoadSpeed() + bias) / inverse_mass);
  const float impulse = FiniteOrZero(rope ? std::max(0.0F, wanted) : wanted);
  Push(impulse - std::exchange(impulse_, impulse));
}

// The velocities are still those with which the bodies have moved.
void CouplingConstraint::Relax() {
  if (sides_[0].kind == Kind::kRope) {
    AimRow();
  } else {
    error_ += LoadSpeed() * seconds_;
    for (Side& side : sides_)
      side.turned +=
          seconds_ *
          dot(side.axis, TermOf(side.body).body.velocity.angular -
                             TermOf(side.carrier).body.velocity.angular);
  }
  SolveRow(false);
  total_impulse_ += impulse_;
}

// The slip is measured from the bodies' poses, since a sum of velocities would
// drift from those. That sum only tells how many whole turns a step has made.
bool CouplingConstraint::Finish(State& state) const {
  const JointDetails& details = state.joint_details[joint_];
  double slip = 0;
  for (size_t i = 0; i < sides_.size() && sides_[i].kind != Kind::kRope; ++i) {
    const Side& side = sides_[i];
    const Side now =
        SideOf(state, side.body, i == 0 ? details.frame_a : details.frame_b,
               side.kind, side.factor);
    const float twist =
        TwistAbout(conjugate(side.rotation) * now.rotation, UnitAlong(2));
    slip += side.factor *
            (side.kind == Kind::kTurn
                 ? side.turned + WrapAngle(double{twist} - side.turned)
                 : dot(now.position - side.position,
                       DVec3(side.rotation * UnitAlong(0))));
  }
  Coupling& kept = state.components.couplings.at(joint_);
  kept = {FiniteOrZero(impulse_ / seconds_),
          FiniteOrZero(static_cast<float>(kept.error + slip))};
  const Side& b = sides_[1];
  const Vec3 load =
      NormalizeOr(b.axis, Vec3(0)) *
      FiniteOrZero(b.factor * total_impulse_ / state.tuning.step_seconds);
  Joint& joint = state.joints[joint_];
  (b.kind == Kind::kTurn ? joint.torque : joint.force) = load;
  return length(joint.force) > joint.break_force ||
         length(joint.torque) > joint.break_torque;
}

void ListCouplings(const State& state,
                   std::vector<CouplingConstraint>& couplings) {
  for (const auto& [index, coupling] : state.components.couplings) {
    const Body& a = state.bodies[state.joints[index].body_a];
    const Body& b = state.bodies[state.joints[index].body_b];
    if ((IsAwakeAndDynamic(a) || IsAwakeAndDynamic(b)) && !a.disabled &&
        !b.disabled)
      couplings.emplace_back(state, index);
  }
}

}  // namespace physd::internal
