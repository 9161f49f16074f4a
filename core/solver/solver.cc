#include "core/solver/solver.h"

#include <algorithm>

#include "core/math/tolerances.h"
#include "core/solver/substep_access.h"

namespace physd::internal {

namespace {

// How much work a thread takes at once: some microseconds' worth.
constexpr size_t kConstraintsPerTask = 512;
constexpr size_t kLeastConstraintsToShare = 64;
constexpr size_t kBodiesPerTask = 8 * SolverBodies::kPadding;

// Each worker gets as many tasks, so that it has the same blocks in every pass.
size_t TaskCount(size_t constraints, const Team& team) {
  if (team.size() == 1 || constraints < kLeastConstraintsToShare) return 1;
  return team.size() * (1 + constraints / (kConstraintsPerTask * team.size()));
}

template <typename Visit>
void ForEachAwakeConstraint(const State& state, Visit visit) {
  for (const UserConstraint& user : state.constraints) {
    if (state.bodies[user.body_a].awake() ||
        state.bodies[user.body_b].awake()) {
      visit(*user.constraint);
    }
  }
}

}  // namespace

void Solver::Prepare(State& state, PerWorker<ManifoldBins>& bins, Team& team) {
  const WorldSettings& settings = state.settings;
  const double seconds = state.tuning.substep_seconds;
  const double frequency =
      std::min(settings.contact_frequency_hz,
               settings.tick_rate_hz * settings.substeps / 8);
  context_ = {
      &state, &bodies_,
      SoftConstraint::From(frequency, settings.contact_damping_ratio, seconds),
      SoftConstraint::From(2 * frequency, settings.contact_damping_ratio / 2,
                           seconds),
      kJointClosingSpeed * state.tuning.length_unit};
  contact_kernels_ = &ContactKernels::Best();
  joint_kernels_ = &JointKernels::Best();
  workers_.Fit(team);
  PrepareBodies(team);
  schedule_.Build(state, bins, contact_kernels_->lanes, *joint_kernels_);
  contact_blocks_.MakeRoom(schedule_.contact_batches().size() *
                           contact_kernels_->block_lines);
  joint_blocks_.MakeRoom(schedule_.joint_lines());
  RunAtOnce(Pass::kPrepare, team);
}

void Solver::PrepareBodies(Team& team) {
  const State& state = *context_.state;
  bodies_.Resize(state.awake_bodies.size());
  team.ForEach(
      state.awake_bodies.size(), kBodiesPerTask,
      [&](size_t begin, size_t end, int worker) {
        for (size_t slot = begin; slot < end; ++slot) {
          const Body& body = state.bodies[state.awake_bodies[slot]];
          bodies_.Prepare(slot, body, state.tuning.substep_seconds);
          if (body.gyroscopic)
            workers_[worker].gyroscopic.push_back(state.awake_bodies[slot]);
        }
      });
  gyroscopic_.clear();
  workers_.Merge(&Worker::gyroscopic, gyroscopic_);
}

void Solver::RunShare(Pass pass, const Schedule::Stage& stage,
                      const Share& share, int worker) {
  const auto part = [&](auto batches, size_t first, size_t count) {
    const size_t skipped = count * share.begin / share.count;
    return batches.subspan(first + skipped,
                           count * share.end / share.count - skipped);
  };
  const auto joints = part(schedule_.joint_batches(), stage.first_joint_batch,
                           stage.joint_batches);
  if (!joints.empty())
    joint_kernels_->run(pass, context_, joints, joint_blocks_.data(),
                        workers_[worker]);
  const auto contacts = part(schedule_.contact_batches(),
                             stage.first_contact_batch, stage.contact_batches);
  if (contacts.empty()) return;
  const size_t first = contacts.data() - schedule_.contact_batches().data();
  contact_kernels_->run(
      pass, context_, contacts,
      contact_blocks_.data() + first * contact_kernels_->block_lines,
      workers_[worker]);
}

void Solver::RunAtOnce(Pass pass, Team& team) {
  const size_t tasks = TaskCount(
      schedule_.manifold_count() + context_.state->awake_joints.size(), team);
  team.ForEach(tasks, 1, [&](size_t begin, size_t end, int worker) {
    for (const Schedule::Stage& stage : schedule_.stages())
      RunShare(pass, stage, {begin, end, tasks}, worker);
  });
}

void Solver::RunColors(Pass pass, Team& team) {
  for (const Schedule::Stage& stage : schedule_.stages()) {
    const size_t batches = stage.joint_batches + stage.contact_batches;
    const size_t tasks =
        stage.serial ? 1 : TaskCount(batches * contact_kernels_->lanes, team);
    team.ForEach(tasks, 1, [&](size_t begin, size_t end, int worker) {
      RunShare(pass, stage, {begin, end, tasks}, worker);
    });
  }
}

void Solver::IntegrateVelocities(Team& team) {
  const State& state = *context_.state;
  for (const uint32_t body : gyroscopic_) {
    bodies_.ApplyGyroscopicTorque(state.bodies[body],
                                  state.tuning.substep_seconds);
  }
  team.ForEach(state.awake_bodies.size(), kBodiesPerTask,
               [&](size_t begin, size_t end, int /*worker*/) {
                 bodies_.IntegrateVelocities(begin, end);
               });
}

void Solver::IntegratePositions(Team& team) {
  const State& state = *context_.state;
  team.ForEach(state.awake_bodies.size(), kBodiesPerTask,
               [&](size_t begin, size_t end, int /*worker*/) {
                 contact_kernels_->integrate_positions(
                     bodies_, state.tuning.substep_seconds, begin, end);
               });
}

void Solver::RunSubstep(int index, Team& team) {
  const State& state = *context_.state;
  const std::vector<int>& iterations = state.settings.velocity_iterations;
  SubstepAccess access(state, bodies_, index);
  if (state.hooks.substep_started) state.hooks.substep_started(access);
  IntegrateVelocities(team);
  if (index == 0) RunColors(Pass::kWarmStart, team);
  ForEachAwakeConstraint(state,
                         [&](Constraint& user) { user.WarmStart(access); });
  for (int left = iterations.empty() ? 1 : iterations[index]; left > 0;
       --left) {
    ForEachAwakeConstraint(state,
                           [&](Constraint& user) { user.Solve(access, true); });
    RunColors(Pass::kSolve, team);
  }
  IntegratePositions(team);
  ForEachAwakeConstraint(state,
                         [&](Constraint& user) { user.Solve(access, false); });
  RunColors(
      index + 1 < state.settings.substeps ? Pass::kRelax : Pass::kLastRelax,
      team);
  if (state.hooks.substep_ended) state.hooks.substep_ended(access);
}

void Solver::Solve(Team& team) {
  for (int index = 0; index < context_.state->settings.substeps; ++index) {
    RunSubstep(index, team);
  }
  if (schedule_.features() & Manifold::kBounces) RunColors(Pass::kBounce, team);
}

const Findings& Solver::Finish(Team& team) {
  RunAtOnce(Pass::kFinish, team);
  findings_.contacts.clear();
  findings_.broken_joints.clear();
  workers_.Merge(&Worker::contacts, findings_.contacts);
  workers_.Merge(&Worker::broken_joints, findings_.broken_joints);
  return findings_;
}

}  // namespace physd::internal
