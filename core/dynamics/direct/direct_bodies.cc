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
    if (body.inverse_inertia[axis] > 0)
      moments[axis] = 1.0 / body.inverse_inertia[axis];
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

DMat3 Outer(const DVec3& v, double scale) {
  const DVec3 scaled = v * scale;
  return {scaled * v.x, scaled * v.y, scaled * v.z};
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

void DirectBodies::ClearPulls() {
  for (Node& node : nodes_) {
    node.stiffness = DMat3(0);
    node.pull = 0;
  }
}

// K = |f| |r| (1 - r r^T / |r|^2), which leaves the spin about the arm alone.
void DirectBodies::AddPull(uint32_t node, const DVec3& arm, double pull) {
  const double squared = dot(arm, arm);
  if (node == nodes_.size() || !(squared * pull > 0)) return;
  const double per_length = pull / std::sqrt(squared);
  nodes_[node].stiffness +=
      DMat3(per_length * squared) - Outer(arm, per_length);
  nodes_[node].pull += per_length * squared;
}

bool DirectBodies::HaveOutgrownMasses(std::span<const Vec6> motion) const {
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    const double inertia =
        std::max({node.inertia.x, node.inertia.y, node.inertia.z});
    if (node.pull <= 1.5 * node.written_pull + 2 * inertia) continue;
    if (length(motion[i].angular()) * context_->substep_seconds > kHarmlessTurn)
      return true;
  }
  return false;
}

// The trace of I^-1 h^2 K bounds (frequency * h)^2 of the body's stiffest mode.
Mat6 DirectBodies::MassOf(Node& node) const {
  const Body& body = *node.body;
  const Delta& delta = context_->bodies->deltas[node.place];
  const Mat3 axes = mat3_cast((delta.IsFinite() ? delta.turn : kNoRotation) *
                              body.rotation * body.inertia_rotation);
  DMat3 inertia(0);
  double stiffest = 0;
  for (int i = 0; i < 3; ++i) {
    const DVec3 axis = axes[i];
    inertia += Outer(axis, node.inertia[i]);
    stiffest += dot(axis, node.stiffness * axis) * body.inverse_inertia[i];
  }
  node.added_inertia =
      stiffest > kExplicitStiffness
          ? node.stiffness * (1 - kExplicitStiffness / stiffest)
          : DMat3(0);
  node.written_pull = node.pull;
  inertia += node.added_inertia;
  const double mass =
      body.inverse_mass > 0 ? 1.0 / body.inverse_mass : kLockedMass;
  Mat6 matrix;
  for (int i = 0; i < 3; ++i) {
    DVec3 linear(0);
    linear[i] = body.free_linear[i] > 0 ? mass : kLockedMass;
    if (body.free_angular[i] == 0) inertia[i][i] = kLockedMass;
    matrix[i] = Vec6::Of(linear, DVec3(0));
    matrix[3 + i] = Vec6::Of(DVec3(0), inertia[i]);
  }
  return matrix;
}

void DirectBodies::WriteMasses(std::vector<Mat6>& masses) {
  masses.resize(nodes_.size());
  for (size_t i = 0; i < nodes_.size(); ++i) masses[i] = MassOf(nodes_[i]);
}

// Inertia that was not there in the last substep has no momentum to keep.
void DirectBodies::WriteDamping(std::span<Vec6> impulses) const {
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    const bool grown =
        node.last_pull >= 0 && node.last_pull < node.written_pull;
    const double kept =
        kKeptMomentumShare * (grown ? node.last_pull / node.written_pull : 1);
    const Velocity& velocity = context_->bodies->velocities[node.place];
    const DVec3 spin = velocity.HasOverflowed() ? Vec3(0) : velocity.angular;
    impulses[i] = Vec6::Of(DVec3(0), node.added_inertia * spin * (kept - 1));
  }
}

void DirectBodies::NoteDamped() {
  for (Node& node : nodes_) node.last_pull = node.written_pull;
}

inline Velocity DirectBodies::FreePart(const Body& body, const Vec6& motion) {
  return {Vec3(motion.linear()) *
              (body.inverse_mass > 0 ? body.free_linear : Vec3(0)),
          Vec3(motion.angular()) * (MaxComponent(body.inverse_inertia) > 0
                                        ? body.free_angular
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
    const Velocity& velocity = context_->bodies->velocities[nodes_[i].place];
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
    Delta& delta = context_->bodies->deltas[nodes_[i].place];
    delta.shift += change.linear * static_cast<float>(seconds);
    delta.turn = normalize(
        RotationFromVector(change.angular * static_cast<float>(seconds)) *
        delta.turn);
  }
}

}  // namespace physd::internal
