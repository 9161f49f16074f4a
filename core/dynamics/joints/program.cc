#include "core/dynamics/joints/program.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <variant>

#include "core/dynamics/joints/turn_angles.h"
#include "core/dynamics/softness.h"
#include "core/math/rotation.h"

namespace physd::internal {

namespace {

constexpr uint8_t kAllAxes = 7;
// An end of a limit that is not there.
constexpr float kOpen = 1e15F;

uint8_t MaskOf(const std::array<bool, 3>& axes) {
  return (axes[0] ? 1 : 0) | (axes[1] ? 2 : 0) | (axes[2] ? 4 : 0);
}

float FloatOr(const std::optional<double>& value, float absent) {
  return value ? static_cast<float>(*value) : absent;
}

// A distance or a swing is never negative, and has no direction at zero.
bool IsSize(Measure measure) {
  return measure == Measure::kDistance || measure == Measure::kSwing;
}

float LowEnd(Measure measure, const Limit& limit) {
  return IsSize(measure) && limit.min <= 0 ? -kOpen
                                           : FloatOr(limit.min, -kOpen);
}

// An angle to start counting turns from, so that the first reading is the one
// nearest to zero that the limit allows, or just misses.
float FirstTurn(const std::optional<Limit>& limit) {
  if (!limit) return 0;
  const float low = FloatOr(limit->min, -1e9F);
  const float high = FloatOr(limit->max, 1e9F);
  const float inset = std::min(3.0F, (high - low) / 2);
  return std::max(low + inset, std::min(0.0F, high - inset));
}

// Whether the bodies can only turn about the joint.
bool IsPinned(const JointKind& kind) {
  if (const auto* general = std::get_if<SixAxisJoint>(&kind))
    return MaskOf(general->linear_locked) == kAllAxes;
  if (const auto* wheel = std::get_if<WheelJoint>(&kind))
    return wheel->suspension == JointAxis();
  return !std::holds_alternative<PrismaticJoint>(kind);
}

// A count of turns that lies far outside a new limit is dropped, as if the
// joint had been made now. Nobody expects a wheel to unwind.
float NearestTurn(float angle, const JointProgram& program,
                  const PartCode& code) {
  for (const JointPart& part : program) {
    const bool bounds =
        part.code.kind == PartKind::kLimit || part.code.kind == PartKind::kHold;
    if (bounds && part.code.MeasuresAs(code) &&
        (angle < part.low - kPi || angle > part.high + kPi))
      return FirstTurn(Limit{part.low, part.high});
  }
  return angle;
}

// A drive's, as a stiffness and a damping that are multiplied by `strength`. A
// frequency is that with `inertia`, the greatest about any free axis. One for
// each axis would leave a slender limb limp wherever its long axis lies across
// the frame's.
Softness DriveSoftness(Softness given, double inertia, double strength) {
  constexpr Softness kDefault = {.frequency_hz = 10, .damping_ratio = 1};
  if (given.frequency_hz + given.stiffness + given.damping == 0)
    given = kDefault;
  const double rate = 2 * kPi * given.frequency_hz;
  const double scale =
      strength * (rate > 0 || given.per_unit_mass ? inertia : 1);
  return {.stiffness = scale * (given.stiffness + rate * rate),
          .damping = scale * (given.damping + 2 * given.damping_ratio * rate)};
}

uint8_t FreeTurns(const JointKind& kind) {
  if (const auto* general = std::get_if<SixAxisJoint>(&kind))
    return kAllAxes & ~MaskOf(general->angular_locked);
  return std::holds_alternative<RevoluteJoint>(kind) ? 4 : kAllAxes;
}

class Compiler {
 public:
  Compiler(const JointDefinition& definition, double substep_seconds,
           const Pivot& pivot)
      : definition_(definition),
        seconds_(substep_seconds),
        pivot_shares_(IsPinned(definition.kind) ? pivot.shares : Vec3(1)),
        inverse_inertias_(pivot.inverse_inertias) {}

  JointProgram Run() {
    std::visit(*this, definition_.kind);
    if (definition_.drive && definition_.drive->strength > 0)
      AddDrive(*definition_.drive);
    const auto rank = [](const JointPart& part) {
      return std::pair(part.code.kind, part.code.linear());
    };
    // A stable insertion sort.
    for (auto* next = parts_.begin(); next != parts_.end(); ++next) {
      std::rotate(
          std::ranges::upper_bound(parts_.begin(), next, rank(*next), {}, rank),
          next, next + 1);
    }
    return std::move(parts_);
  }

  void operator()(const FixedJoint& /*joint*/) { AddLocks(kAllAxes, kAllAxes); }

  void operator()(const DistanceJoint& joint) {
    JointAxis axis = joint.axis;
    if (axis == JointAxis())
      axis.limit = {joint.length, joint.length, definition_.linear_softness};
    if (axis.spring) axis.spring->target += joint.length;
    AddAxis(Measure::kDistance, kAllAxes, axis);
  }

  void operator()(const SphericalJoint& joint) {
    AddAxis(Measure::kSwing, 6, joint.swing);
    AddAxis(Measure::kTurn, 1, joint.twist);
    AddLocks(kAllAxes, 0);
  }

  void operator()(const RevoluteJoint& joint) {
    AddAxis(Measure::kTurn, 4, joint.axis);
    AddLocks(kAllAxes, 3);
  }

  void operator()(const PrismaticJoint& joint) {
    AddAxis(Measure::kOffset, 1, joint.axis);
    AddLocks(6, kAllAxes);
  }

  void operator()(const SixAxisJoint& joint) {
    for (int axis = 0; axis < 3; ++axis) {
      AddAxis(Measure::kOffset, 1 << axis, joint.linear[axis]);
      AddAxis(Measure::kTurn, 1 << axis, joint.angular[axis]);
    }
    for (const RadialLimit& radial : joint.radial_limits) {
      AddLimit(Measure::kDistance, MaskOf(radial.axes), radial.limit);
    }
    for (const ConeLimit& cone : joint.cone_limits) {
      AddLimit(Measure::kSwing, MaskOf(cone.axes), cone.limit);
    }
    AddLocks(MaskOf(joint.linear_locked), MaskOf(joint.angular_locked));
    const TurnAngles angles = ChooseTurnAngles(joint);
    for (JointPart& part : parts_) {
      if (part.code.measure != Measure::kTurn ||
          !std::has_single_bit(part.code.axes))
        continue;
      const bool locked = (MaskOf(joint.angular_locked) & part.code.axes) != 0;
      part.code.angles = angles == TurnAngles::kTwist && locked
                             ? TurnAngles::kQuaternion
                             : angles;
    }
  }

  void operator()(const WheelJoint& joint) {
    (*this)(SixAxisJoint{
        .linear_locked = {true, joint.suspension == JointAxis(), true},
        .angular_locked = {true, joint.steering == JointAxis(), false},
        .linear = {JointAxis(), joint.suspension},
        .angular = {JointAxis(), joint.steering, joint.spin}});
  }

  // A coupling has no parts. Its one row is a scalar constraint.
  void operator()(const GearJoint& /*joint*/) {}
  void operator()(const RackJoint& /*joint*/) {}
  void operator()(const PulleyJoint& /*joint*/) {}

 private:
  double GreatestInertia(uint8_t axes) const {
    double greatest = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if ((axes >> axis & 1) != 0 && inverse_inertias_[axis] > 0)
        greatest = std::max(greatest, 1.0 / inverse_inertias_[axis]);
    }
    return greatest > 0 ? greatest : 1;
  }

  // A hinge's drive is a spring on its angle. With more freedom there is a
  // spring on each part of the quaternion, which has no gimbal lock. Such a
  // part changes at `rate` times the spin, so its spring is scaled to be as
  // stiff per radian.
  void AddDrive(const JointDrive& drive) {
    const uint8_t axes = FreeTurns(definition_.kind);
    const bool hinge = std::has_single_bit(axes);
    const Quat given = ToFloat(drive.target);
    const Quat target = given.w() < 0 ? -given : given;
    for (int axis = 0; axis < 3; ++axis) {
      if ((axes >> axis & 1) == 0) continue;
      const Vec3 unit = UnitAlong(axis);
      const Vec3 rate =
          hinge ? unit : unit * target.w() + cross(VectorPart(target), unit);
      const double gain = std::max(0.5F, length(rate));

      Spring spring = {
          hinge ? TwistAbout(target, unit) : 2 * target.lanes[axis],
          dot(rate, ToFloat(drive.target_spin)),
          DriveSoftness(drive.softness, GreatestInertia(axes),
                        drive.strength / (gain * gain))};
      if (drive.max_torque)
        spring.max_force = *drive.max_torque * drive.strength / gain;
      AddAxis(Measure::kTurn, 1 << axis, {.spring = spring});
      if (!hinge) parts_.back().code.angles = TurnAngles::kQuaternion;
    }
  }

  JointPart& Add(const PartCode& code, const Softness& softness) {
    JointPart& part = parts_.emplace_back();
    part.code = code;
    const double resistance = softness.damping + seconds_ * softness.stiffness;
    part.rigid = resistance == 0 && softness.frequency_hz == 0 ? 1 : 0;
    if (resistance > 0) {
      part.bias_rate = softness.stiffness / resistance;
      (softness.per_unit_mass ? part.relative_compliance : part.compliance) =
          std::min(1 / (seconds_ * resistance), 1e12);
      return part;
    }
    const SoftConstraint soft =
        part.rigid > 0 ? RigidJointSoftness(seconds_)
                       : SoftConstraint::From(softness.frequency_hz,
                                              softness.damping_ratio, seconds_);
    part.bias_rate = soft.bias_rate;
    part.relative_compliance = std::min(soft.relative_compliance, 1e12F);
    if (part.rigid == 0 && !code.linear())
      part.relative_compliance *= PivotShare(code.axes);
    return part;
  }

  // A row knows only the inertia about the centres, but a spring must ring at
  // its frequency with the inertia about the joint.
  float PivotShare(uint8_t axes) const {
    const Vec3 used(axes & 1, axes >> 1 & 1, axes >> 2);
    return dot(pivot_shares_, used) / std::popcount(axes);
  }

  float ImpulseOf(const std::optional<double>& force) const {
    return force ? static_cast<float>(*force * seconds_) : kHuge;
  }

  void AddAxis(Measure measure, uint8_t axes, const JointAxis& axis) {
    const size_t first = parts_.size();
    if (axis.motor) {
      const bool stops = axis.limit && axis.limit->softness == Softness();
      parts_.push_back(
          {.low = stops ? LowEnd(measure, *axis.limit) : -kOpen,
           .high = stops ? FloatOr(axis.limit->max, kOpen) : kOpen,
           .target_velocity = static_cast<float>(axis.motor->target_velocity),
           .max_impulse = ImpulseOf(axis.motor->max_force),
           .code = {PartKind::kMotor, measure, axes}});
    }
    if (axis.spring) {
      JointPart& part =
          Add({PartKind::kSpring, measure, axes}, axis.spring->softness);
      part.low = axis.spring->target;
      // The damper's share of the resistance.
      part.target_velocity =
          axis.spring->target_velocity * (1 - part.bias_rate * seconds_);
      part.max_impulse = ImpulseOf(axis.spring->max_force);
    }
    if (axis.limit) AddLimit(measure, axes, *axis.limit);
    for (size_t i = first; i < parts_.size(); ++i)
      parts_[i].value = FirstTurn(axis.limit);
  }

  void AddLimit(Measure measure, uint8_t axes, const Limit& limit) {
    if (IsSize(measure) && limit.max == 0) {
      AddLock(measure == Measure::kSwing ? Measure::kTurn : Measure::kOffset,
              axes, limit.softness);
      return;
    }
    const bool closed = limit.min && limit.min == limit.max;
    JointPart& part =
        Add({closed ? PartKind::kHold : PartKind::kLimit, measure, axes},
            limit.softness);
    part.low = LowEnd(measure, limit);
    part.high = FloatOr(limit.max, kOpen);
  }

  void AddLock(Measure measure, uint8_t axes, const Softness& softness) {
    if (axes == 0) return;
    Add({std::has_single_bit(axes) ? PartKind::kHold : PartKind::kLock, measure,
         axes},
        softness);
  }

  void AddLocks(uint8_t linear, uint8_t angular) {
    AddLock(Measure::kOffset, linear, definition_.linear_softness);
    AddLock(Measure::kTurn, angular, definition_.angular_softness);
  }

  const JointDefinition& definition_;
  double seconds_;
  Vec3 pivot_shares_;
  Vec3 inverse_inertias_;
  JointProgram parts_;
};

}  // namespace

JointProgram CompileJoint(const JointDefinition& definition,
                          double substep_seconds, const Pivot& pivot) {
  return Compiler(definition, substep_seconds, pivot).Run();
}

std::pair<float, float> PullOnLimits(const JointProgram& program,
                                     float substep_seconds) {
  std::pair<float, float> pull = {0, 0};
  for (const JointPart& spring : program) {
    if (spring.code.kind != PartKind::kSpring || spring.compliance == 0)
      continue;
    for (const JointPart& limit : program) {
      if (limit.rigid == 0 || limit.code.kind == PartKind::kMotor ||
          !limit.code.MeasuresAs(spring.code))
        continue;
      const float past =
          std::max(limit.low - spring.low, spring.low - limit.high);
      const float impulse = std::min(
          spring.max_impulse, past * spring.bias_rate / spring.compliance);
      float& most = spring.code.linear() ? pull.first : pull.second;
      most = std::max(most, impulse / substep_seconds);
    }
  }
  return pull;
}

void InheritParts(const JointProgram& earlier, JointProgram& program) {
  for (size_t i = 0; i < program.size(); ++i) {
    JointPart& part = program[i];
    for (const JointPart& old : earlier) {
      if (old.code.MeasuresAs(part.code))
        part.value = NearestTurn(old.value, program, part.code);
      if (old.code == part.code) part.impulse = old.impulse;
    }
    // Several limits can share a code.
    if (i < earlier.size() && earlier[i].code == part.code)
      part.impulse = earlier[i].impulse;
  }
}

}  // namespace physd::internal
