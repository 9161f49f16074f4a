#include "core/dynamics/direct/direct_bodies.h"

#include <algorithm>
#include <cmath>

namespace physd::internal {

namespace {

// The mass along a locked axis. Nothing that a row can do moves it.
constexpr double kLockedMass = 1e60;
// An infinite moment about a body's own axis is this many times the greatest
// finite one: a greater ratio would not survive being turned into world axes.
constexpr double kInfiniteMomentRatio = 1e9;
// A body that turns less than this in a substep has done no harm.
constexpr double kHarmlessTurn = 0.02;

DVec3 MomentsOf(const Body& body) {
  DVec3 moments(0);
  for (int axis = 0; axis < 3; ++axis) {
    if (Vec3(body.inverse_inertia)[axis] > 0)
      moments[axis] = 1.0 / Vec3(body.inverse_inertia)[axis];
  }
  const double greatest = std::max({moments.x, moments.y, moments.z});
  for (int axis = 0; axis < 3; ++axis) {
    if (moments[axis] == 0)
      moments[axis] =
          greatest > 0 ? kInfiniteMomentRatio * greatest : kLockedMass;
  }
  return moments;
}

bool IsInRange(std::span<const Vec6> motion) {
  return std::ranges::all_of(motion, [](const Vec6& change) {
    return SumOf(HalfDots(change, change)) <
           0.25 * kOverflowSpeed * kOverflowSpeed;
  });
}

}  // namespace

void DirectBodies::Prepare(const SolverContext& context,
                           const DirectSystem& system) {
  context_ = &context;
  nodes_.clear();
  for (const uint32_t index : system.bodies) {
    const Body& body = context.state->bodies[index];
    nodes_.push_back({&body, context.PlaceOf(body.slot), MomentsOf(body)});
  }
  MeasureTotals();
}

void DirectBodies::MeasureTotals() {
  total_mass_ = total_inertia_ = 0;
  DVec3 moment(0);
  for (const Node& node : nodes_) {
    const Body& body = *node.body;
    if (MaxComponent(body.inverse_inertia) > 0)
      total_inertia_ +=
          std::min({node.inertia.x, node.inertia.y, node.inertia.z});
    if (body.inverse_mass == 0) continue;
    const double mass = 1.0 / body.inverse_mass;
    const DVec3 offset = body.center - nodes_[0].body->center;
    total_mass_ += mass;
    moment += mass * offset;
    total_inertia_ += mass * (dot(offset, offset) + Square(body.extent));
  }
  if (total_mass_ > 0) total_inertia_ -= dot(moment, moment) / total_mass_;
}

// The diagonal of |r| (1 - r r^T / |r|^2). It leaves the spin about the arm
// alone.
Vec3 DirectBodies::LeverageOf(const Body& body, Vec3 arm) {
  const Vec3 local = conjugate(body.inertia_rotation) * arm;
  const Vec3 squares = local * local;
  const float size = length(local);
  return size > 0 ? (Vec3(Shuffle<1, 2, 0, 3>(squares.lanes)) +
                     Vec3(Shuffle<2, 0, 1, 3>(squares.lanes))) /
                        size
                  : Vec3(0);
}

void DirectBodies::ClearPulls() {
  for (Node& node : nodes_) node.stiffness = Vec3(0);
}

bool DirectBodies::HaveOutgrownMasses(std::span<const Vec6> motion) const {
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    if (AxesAbove(node.stiffness,
                  1.5F * node.added + 2.0F * Vec3(node.inertia)) != 0 &&
        length(motion[i].angular()) * context_->substep_seconds > kHarmlessTurn)
      return true;
  }
  return false;
}

inline void DirectBodies::WriteMass(Node& node, Mat6& matrix) const {
  const Body& body = *node.body;
  const Delta delta = context_->bodies->DeltaOf(node.place);
  node.axes = mat3_cast((delta.IsFinite() ? delta.turn : kNoRotation) *
                        body.rotation * body.inertia_rotation);
  node.added = clamp(node.stiffness - kExplicitStiffness * Vec3(node.inertia),
                     Vec3(0), Vec3(kHuge));
  std::array<Vec6, 3> angular = {};
  for (int k = 0; k < 3; ++k) {
    const Vec6 axis = Vec6::Of(DVec3(0), node.axes[k]);
    const double moment = node.inertia[k] + node.added[k];
    for (int i = 0; i < 3; ++i)
      angular[i].AddScaled(axis, moment * axis[3 + i]);
  }
  const double mass =
      body.inverse_mass > 0 ? 1.0 / body.inverse_mass : kLockedMass;
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) {
    matrix[i] = {};
    matrix[i].AddScaled(Vec6::Unit(i),
                        body.free_linear()[i] > 0 ? mass : kLockedMass);
    if (body.free_angular()[i] == 0)
      angular[i].AddScaled(Vec6::Unit(3 + i), kLockedMass);
    matrix[3 + i] = angular[i];
  }
}

void DirectBodies::WriteMasses(std::vector<Mat6>& masses) {
  masses.resize(nodes_.size());
  for (size_t i = 0; i < nodes_.size(); ++i) WriteMass(nodes_[i], masses[i]);
}

void DirectBodies::WriteDamping(float kept_share,
                                std::span<Vec6> impulses) const {
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    const Velocity velocity = context_->bodies->VelocityOf(node.place);
    const Vec3 spin =
        velocity.HasOverflowed() ? Vec3(0) : velocity.angular * node.axes;
    const Vec3 lost =
        node.added - kept_share * min(node.added, node.last_added);
    impulses[i] = {};
    if (lost == Vec3(0)) continue;
    // In doubles, since the moment about a needle's axis is tiny beside the
    // others.
    for (int k = 0; k < 3; ++k)
      impulses[i].AddScaled(Vec6::Of(DVec3(0), node.axes[k]),
                            -double{lost[k]} * spin[k]);
  }
}

void DirectBodies::NoteDamped() {
  for (Node& node : nodes_) node.last_added = node.added;
}

inline Velocity DirectBodies::FreePart(const Body& body, const Vec6& motion) {
  return {Vec3(motion.linear()) *
              (body.inverse_mass > 0 ? body.free_linear() : Vec3(0)),
          Vec3(motion.angular()) * (MaxComponent(body.inverse_inertia) > 0
                                        ? body.free_angular()
                                        : Vec3(0))};
}

bool DirectBodies::Apply(std::span<const Vec6> motion) const {
  if (!IsInRange(motion)) return false;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Velocity change = FreePart(*nodes_[i].body, motion[i]);
    context_->bodies->Nudge(nodes_[i].place, change.linear, change.angular);
  }
  return true;
}

// Rows that are nearly parallel, as in a wedge or a taut chain, can ask for far
// more motion than any of them is out by. So no body is moved faster than a
// joint closes, plus the speed that it has, or turned by more than a linear
// model allows.
void DirectBodies::Displace(std::span<const Vec6> motion) const {
  constexpr double kMostTurn = 0.3;
  if (!IsInRange(motion)) return;
  double seconds = context_->substep_seconds;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Velocity velocity = context_->bodies->VelocityOf(nodes_[i].place);
    const double most = context_->substep_seconds *
                        (context_->joint_closing_speed +
                         length(velocity.angular) * nodes_[i].body->extent);
    const double speed = length(motion[i].linear());
    const double spin = length(motion[i].angular());
    if (speed * seconds > most) seconds = most / speed;
    if (spin * seconds > kMostTurn) seconds = kMostTurn / spin;
  }
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Velocity change = FreePart(*nodes_[i].body, motion[i]);
    Delta delta = context_->bodies->DeltaOf(nodes_[i].place);
    delta.shift += change.linear * static_cast<float>(seconds);
    delta.turn = normalize(
        RotationFromVector(change.angular * static_cast<float>(seconds)) *
        delta.turn);
    context_->bodies->SetDelta(nodes_[i].place, delta);
  }
}

}  // namespace physd::internal
