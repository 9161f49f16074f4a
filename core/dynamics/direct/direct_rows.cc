#include "core/dynamics/direct/direct_rows.h"

#include <algorithm>
#include <cmath>

#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

// A rigid row's stiffness, over the mass of its whole system. So it gives by
// this share of what gravity moves a body in a substep: a ten-thousandth of 1.5
// mm at 20 Hz. Doubles leave enough of a body's own mass beside the second
// ratio.
constexpr double kRigidStiffness = 1e4;
constexpr double kWidestStiffnessRatio = 1e11;
// Friction needs less, since it goes on from its last impulse.
constexpr double kFrictionStiffness = 100;
// A joint that closes a loop goes on from this share of its last impulse. Past
// the second figure of misfit, its stiffness falls to the third.
constexpr double kLoopMemory = 0.97;
constexpr float kHarmlessMisfit = 0.05F;
constexpr double kMisfitStiffness = 3;
// In a correction, contacts win over joints, and a tree over its loops. These
// are shares of a rigid row's stiffness, by kind.
constexpr std::array<double, 3> kCorrectionShares = {10, 0.1, 0.003};
// No contact is believed to bear more than this many times its whole system's
// weight.
constexpr double kMostLastingLoad = 200;
// A motor gives way to rigid rows. Its impulse is at most this many times what
// would bring the whole system to its speed.
constexpr double kMotorStrength = 30;

Vec6 Widen(const Velocity& velocity) {
  return Vec6::Of(velocity.linear, velocity.angular);
}

}  // namespace

void DirectRows::BeginLink(uint32_t body_a, float response_a, uint32_t body_b,
                           float response_b, RowView anchors) {
  const uint32_t fixed = system_->bodies.size();
  const auto node_of = [&](const Body& body, float response) {
    return body.dynamic() && response > 0 ? system_->node_of_slot[body.slot]
                                          : fixed;
  };
  const Body& a = context_->state->bodies[body_a];
  const Body& b = context_->state->bodies[body_b];
  Link link = {.node_a = node_of(a, response_a),
               .node_b = node_of(b, response_b),
               .first_row = static_cast<uint32_t>(problem_->rows.size())};
  if (const auto [low, high] = std::minmax(link.node_a, link.node_b);
      high != fixed)
    link.block = system_->pattern.Find(low, high);
  problem_->links.push_back(link);
  ends_.push_back(
      {context_->PlaceOf(a.slot), context_->PlaceOf(b.slot), anchors});
}

void DirectRows::AddRow(const Source& source) {
  ++problem_->links.back().row_count;
  Row& row = problem_->rows.emplace_back();
  Load(sources_.emplace_back(source), row);
  if (source.kind != Kind::kSway) row.guess = source.view.impulse();
}

void DirectRows::AddPusher(const Source& source) {
  problem_->pushers.push_back(problem_->rows.size());
  AddRow(source);
}

// Of the rows that are added next.
void DirectRows::AddBall(uint32_t size, double coefficient) {
  problem_->balls.push_back({static_cast<uint32_t>(problem_->links.size() - 1),
                             static_cast<uint32_t>(problem_->rows.size()), size,
                             coefficient});
}

void DirectRows::AddFriction(RowView view, uint32_t size, bool linear) {
  if (view.high() == 0 || view.mass() == 0) {
    for (uint32_t i = 0; i < size; ++i) view.Later(i).impulse() = 0;
    return;
  }
  AddBall(size, view.high());
  for (uint32_t i = 0; i < size; ++i)
    AddRow({view.Later(i), Kind::kFriction, linear});
}

void DirectRows::AddPart(const JointPart& part, Kind kind, RowView view) {
  const bool motor = part.code.kind == PartKind::kMotor;
  if (motor || part.max_impulse < kHuge) AddBall(1, 0);
  const uint8_t count = RowsOfPart(part.code);
  for (size_t i = 0; i < count; ++i) {
    const Source source = {view.Later(i), motor ? Kind::kMotor : kind,
                           part.code.linear(),
                           part.code.kind == PartKind::kLimit};
    part.code.kind == PartKind::kLimit ? AddPusher(source) : AddRow(source);
  }
  if (part.code.measure != Measure::kDistance) return;
  any_sway_ = true;
  for (int i = 0; i < 2; ++i)
    AddRow({.view = view, .kind = Kind::kSway, .distance_rows = count});
}

void DirectRows::AddJoint(const Joint& joint, bool closes_loop, RowView view) {
  BeginLink(joint.body_a, joint.response_a, joint.body_b, joint.response_b,
            view);
  const auto& bodies = context_->state->bodies;
  ends_.back().leverage_a =
      DirectBodies::LeverageOf(bodies[joint.body_a], joint.arm_a);
  ends_.back().leverage_b =
      DirectBodies::LeverageOf(bodies[joint.body_b], joint.arm_b);
  view = view.Later(1);
  for (const JointPart& part : joint.parts) {
    AddPart(part, closes_loop ? Kind::kLoopJoint : Kind::kTreeJoint, view);
    view = view.Later(RowsOfPart(part.code));
  }
}

void DirectRows::AddManifold(const Manifold& manifold, RowView view) {
  const Contact& contact = context_->state->contacts[manifold.contact];
  BeginLink(contact.body_a, manifold.response_a(), contact.body_b,
            manifold.response_b(), view);
  problem_->links.back().point_count = manifold.point_count;
  for (int i = 0; i < manifold.point_count; ++i) AddPusher({view.Later(i)});
  AddFriction(view.Later(kSlidingRow), 2, true);
  AddFriction(view.Later(kTwistRow), 1, false);
  if (manifold.flags & Manifold::kResistsRolling)
    AddFriction(view.Later(kRollingRow), 3, false);
}

void DirectRows::Build(const SolverContext& context, const DirectSystem& system,
                       const DirectBlocks& blocks, const DirectBodies& bodies,
                       Problem& problem) {
  context_ = &context;
  system_ = &system;
  bodies_ = &bodies;
  problem_ = &problem;
  problem.pattern = &system.pattern;
  problem.tolerance = kRigidSpeedTolerance * context.state->tuning.length_unit;
  problem.links.clear();
  problem.rows.clear();
  problem.pushers.clear();
  problem.balls.clear();
  sources_.clear();
  ends_.clear();
  any_sway_ = false;
  curved_ = true;
  for (size_t i = 0; i < system.joints.size(); ++i)
    AddJoint(context.state->joints[system.joints[i].joint],
             system.closes_loop[i] != 0, blocks.joints()[i]);
  joint_rows_ = sources_.size();
  LoadDriveLimits();
  SoftenMisfits();
  for (size_t i = 0; i < system.manifolds.size(); ++i)
    AddManifold(*system.manifolds[i].manifold, blocks.manifolds()[i]);
}

inline double DirectRows::RigidStiffness(const Source& source,
                                         double mass) const {
  const double whole =
      source.linear ? bodies_->total_mass() : bodies_->total_inertia();
  return std::min(
      (source.kind == Kind::kFriction ? kFrictionStiffness : kRigidStiffness) *
          std::max(whole, mass),
      kWidestStiffnessRatio * mass);
}

inline void DirectRows::Load(Source& source, Row& row) const {
  if (source.kind == Kind::kSway) return;
  const RowView& view = source.view;
  const DVec3 direction = view.direction();
  row.a = Vec6::Of(-direction, -view.turn_a());
  row.b = Vec6::Of(direction, view.turn_b());
  row.mass = view.mass();
  row.stiffness = RigidStiffness(source, row.mass);
  source.soft = view.compliance() > 0;
  if (source.soft) row.stiffness /= 1 + row.stiffness * view.compliance();
}

void DirectRows::LoadDriveLimits() {
  for (Ball& ball : problem_->balls) {
    if (ball.first_row >= joint_rows_) return;
    const Source& source = sources_[ball.first_row];
    ball.limit = source.view.high();
    if (source.kind != Kind::kMotor) continue;
    const double unit = source.linear ? context_->state->tuning.length_unit : 1;
    const double mass =
        problem_->rows[ball.first_row].stiffness / kRigidStiffness;
    ball.limit =
        std::min(ball.limit,
                 kMotorStrength * mass * (std::abs(source.view.bias()) + unit));
  }
}

// A loop that does not fit has rows that are nearly redundant. If those were
// rigid, they would bind a door on crooked hinges, and lever small errors into
// great speeds.
void DirectRows::SoftenMisfits() {
  for (size_t i = 0; i < system_->joints.size(); ++i) {
    if (system_->closes_loop[i] == 0) continue;
    const double misfit = Square(
        Square(std::min(ends_[i].anchors.bias(), 1e3F) / kHarmlessMisfit));
    const double share =
        std::max(kMisfitStiffness / kRigidStiffness, 1 / (1 + misfit));
    const Link& link = problem_->links[i];
    for (size_t j = link.first_row; j < link.first_row + link.row_count; ++j) {
      if (sources_[j].kind == Kind::kLoopJoint && !sources_[j].soft)
        problem_->rows[j].stiffness *= share;
    }
  }
}

void DirectRows::LoadJoints() {
  curved_ = true;
  for (size_t i = 0; i < joint_rows_; ++i) Load(sources_[i], problem_->rows[i]);
  LoadDriveLimits();
  SoftenMisfits();
}

void DirectRows::WritePulls(DirectBodies& bodies) const {
  bodies.ClearPulls();
  for (size_t i = 0; i < system_->joints.size(); ++i) {
    const Link& link = problem_->links[i];
    Vec6 impulse;
    for (const Row& row : problem_->RowsOf(link))
      impulse.AddScaled(row.b, row.guess);
    const float pull = length(impulse.linear()) * context_->substep_seconds;
    bodies.AddPull(link.node_a, ends_[i].leverage_a, pull);
    bodies.AddPull(link.node_b, ends_[i].leverage_b, pull);
  }
}

// A tension f over the distance d resists sideways motion with the stiffness
// f / d. The rows act at the anchors.
void DirectRows::UpdateSway(const Ends& ends, size_t first) {
  const Source& source = sources_[first];
  double impulse = 0;
  for (size_t i = 1; i <= source.distance_rows; ++i)
    impulse += std::abs(problem_->rows[first - i].guess);
  const Vec3 axis = source.view.direction();
  const double distance = std::abs(dot(ends.anchors.direction(), DVec3(axis)));
  const double mass = source.view.mass();
  const double stiffness =
      distance > 0 ? impulse * context_->substep_seconds / distance : 0;
  const Vec3 across = Perpendicular(axis);
  for (size_t i = 0; i < 2; ++i) {
    const DVec3 direction = i == 0 ? across : cross(axis, across);
    Row& row = problem_->rows[first + i];
    row.a = Vec6::Of(-direction, cross(direction, ends.anchors.turn_a()));
    row.b = Vec6::Of(direction, cross(ends.anchors.turn_b(), direction));
    row.mass = mass;
    row.stiffness = std::clamp(stiffness - 0.25 * kExplicitStiffness * mass,
                               0.0, RigidStiffness(source, mass));
  }
}

void DirectRows::UpdateSway() {
  if (!any_sway_) return;
  for (size_t i = 0; i < system_->joints.size(); ++i) {
    const Link& link = problem_->links[i];
    for (size_t row = link.first_row; row < link.first_row + link.row_count;
         ++row) {
      if (sources_[row].kind == Kind::kSway) UpdateSway(ends_[i], row++);
    }
  }
}

// A small error of a tree's joint is closed as a part of the motion.
inline double DirectRows::GentleBias(const Source& source) const {
  constexpr double kShare = 0.2;
  const double most =
      source.linear ? kGentleClosingSpeed * context_->state->tuning.length_unit
                    : kGentleClosingSpin;
  return std::clamp(kShare * source.view.correction_bias(), -most,
                    source.only_pushes ? 0 : most);
}

// A move starts contacts and trees from no impulse, so that rows which
// contradict each other never wind up. Relaxation goes on from what the move
// found, and so leaves no speed at all. A bounce is too brief for springs to
// act in.
inline double DirectRows::TrialOf(DirectPass pass, Source& source,
                                  const Row& row, double speed) const {
  if (pass == DirectPass::kCorrect) {
    return source.kind <= Kind::kLoopJoint && row.stiffness > 0
               ? -row.stiffness * source.view.correction_bias()
               : 0;
  }
  if (source.kind == Kind::kSway) {
    return pass == DirectPass::kMove
               ? -row.stiffness * (1 - kKeptMomentumShare) * speed
               : row.impulse;
  }
  if (pass != DirectPass::kMove) {
    if (!source.soft)
      return row.impulse - row.stiffness * (speed + source.view.relax_bias());
    return pass == DirectPass::kBounce ? 0
                                       : -row.stiffness * (speed + source.bias);
  }
  source.bias = curved_ || source.soft || source.kind == Kind::kPoint
                    ? source.view.bias()
                    : source.view.relax_bias();
  const double trial = -row.stiffness * (speed + source.bias);
  if (source.soft || source.kind == Kind::kPoint) return trial;
  if (source.kind == Kind::kTreeJoint)
    return trial - row.stiffness * GentleBias(source);
  return trial +
         (source.kind == Kind::kLoopJoint ? kLoopMemory : 1) * row.guess;
}

bool DirectRows::Aim(DirectPass pass) {
  bool whole = true;
  for (size_t i = 0; i < ends_.size(); ++i) {
    const Link& link = problem_->links[i];
    const Velocity a = context_->bodies->VelocityOf(ends_[i].place_a);
    const Velocity b = context_->bodies->VelocityOf(ends_[i].place_b);
    if (a.HasOverflowed() || b.HasOverflowed()) {
      std::ranges::fill(problem_->RowsOf(link), Row());
      whole = false;
      continue;
    }
    const Vec6 of_a = Widen(a);
    const Vec6 of_b = Widen(b);
    for (size_t j = link.first_row; j < link.first_row + link.row_count; ++j) {
      Row& row = problem_->rows[j];
      row.trial = TrialOf(pass, sources_[j], row, row.Speed(of_a, of_b));
    }
  }
  return whole;
}

void DirectRows::BeginCorrection() {
  saved_rows_ = problem_->rows;
  for (size_t i = 0; i < sources_.size(); ++i) {
    const Source& source = sources_[i];
    Row& row = problem_->rows[i];
    if (source.kind > Kind::kLoopJoint || source.soft) {
      row.stiffness = row.guess = 0;
    } else {
      row.stiffness = RigidStiffness(source, row.mass) *
                      kCorrectionShares[static_cast<size_t>(source.kind)];
    }
  }
}

void DirectRows::EndCorrection() { problem_->rows.swap(saved_rows_); }

void DirectRows::ClearImpulses() {
  for (Row& row : problem_->rows) row.impulse = 0;
}

void DirectRows::StoreImpulses() const {
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (sources_[i].kind != Kind::kSway)
      sources_[i].view.impulse() =
          std::clamp<double>(problem_->rows[i].guess, -1e30, 1e30);
  }
}

void DirectRows::NoteLoads() {
  for (size_t i = 0; i < ends_.size(); ++i) {
    double load = 0;
    for (const Row& row : problem_->RowsOf(problem_->links[i]))
      load += std::abs(row.guess);
    std::array<float, 3>& loads = ends_[i].loads;
    loads = {static_cast<float>(load), loads[0], loads[1]};
  }
}

// Then the bodies are jammed, or crushed by something that cannot yield.
bool DirectRows::HasAbsurdLoad() const {
  const Tuning& tuning = context_->state->tuning;
  const double most = kMostLastingLoad * bodies_->total_mass() *
                      context_->substep_seconds *
                      std::max(length(tuning.gravity), 10 * tuning.length_unit);
  return std::ranges::any_of(
      std::span(ends_).subspan(system_->joints.size()),
      [&](const Ends& ends) { return std::ranges::min(ends.loads) > most; });
}

void DirectRows::StoreLoads() const {
  constexpr float kSteadyGrowth = 1.5F;
  const bool absurd = HasAbsurdLoad();
  for (size_t i = 0; i < ends_.size(); ++i) {
    const auto [last, second, third] = ends_[i].loads;
    const float lasting = absurd ? 0 : std::min(second, third);
    if (last / kSteadyGrowth <= lasting) continue;
    const Link& link = problem_->links[i];
    for (size_t j = link.first_row; j < link.first_row + link.row_count; ++j) {
      if (sources_[j].kind != Kind::kSway)
        sources_[j].view.impulse() *= lasting / last;
    }
  }
}

}  // namespace physd::internal
