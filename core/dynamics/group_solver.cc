#include "core/dynamics/group_solver.h"

#include <algorithm>
#include <array>
#include <functional>

#include "core/base/denormals.h"
#include "core/dynamics/substep_access.h"
#include "core/parallel/stopwatch.h"

namespace physd::internal {

namespace {

// How much work a thread takes at once: some microseconds' worth.
constexpr size_t kConstraintsPerTask = 512;
constexpr size_t kLeastConstraintsToShare = 64;
constexpr size_t kBodiesPerTask = 8 * SolverBodies::kPadding;

// Each worker gets as many tasks, so that it has the same blocks in every pass.
size_t TaskCount(size_t constraints, const WorkerGroup& workers) {
  if (workers.size() == 1 || constraints < kLeastConstraintsToShare) return 1;
  return workers.size() *
         (1 + constraints / (kConstraintsPerTask * workers.size()));
}

template <typename Visit>
void ForEachAwakeConstraint(const State& state, Visit visit) {
  for (const UserConstraint& user : state.constraints) {
    if (state.bodies[user.body_a].awake() ||
        state.bodies[user.body_b].awake()) {
      state.RunUserCode([&] { visit(*user.constraint); });
    }
  }
}

SolverContext ContextFor(State& state, const Group& group) {
  const WorldSettings& settings = state.settings;
  const Tuning& tuning = state.tuning;
  const float split = 1 << group.doublings;
  const float seconds = tuning.substep_seconds / split;
  const double frequency =
      tuning.contact_frequency_hz * (tuning.rigid_contacts ? split : 1);
  return {.state = &state,
          .split = split,
          .substep_seconds = seconds,
          .contact = SoftConstraint::From(
              frequency, settings.contact_damping_ratio, seconds),
          .ground_contact = SoftConstraint::From(
              2 * frequency, settings.contact_damping_ratio / 2, seconds),
          .joint_closing_speed = kJointClosingSpeed * tuning.length_unit,
          .place_of_slot = group.place_of_slot};
}

}  // namespace

// Direct systems share no body, so they run side by side.
template <typename Work>
void GroupSolver::ForEachSystem(WorkerGroup& workers, Work work) {
  if (group_->systems.empty()) return;
  Stopwatch stopwatch;
  workers.ForEach(group_->systems.size(), 1,
                  [&](size_t begin, size_t end, int worker) {
                    const FlushDenormals flush;
                    for (size_t i = begin; i < end; ++i)
                      work(direct_solvers_[i], *group_->systems[i], worker);
                  });
  times_.direct += stopwatch.Lap();
}

void GroupSolver::Prepare(std::span<const HeadStart> head_starts,
                          WorkerGroup& workers) {
  contact_kernels_ = &ContactKernels::Best();
  joint_kernels_ = &JointKernels::Best();
  context_.bodies = &bodies_;
  context_.contact_block_lines =
      (group_->flags & ContactKernels::kRareFeatures) != 0
          ? contact_kernels_->block_lines
          : contact_kernels_->plain_block_lines;
  PrepareBodies(workers);
  ApplyHeadStarts(head_starts);
  schedule_.Build(hubs_.Take(context_, body_count_, group_->manifolds),
                  group_->joints, contact_kernels_->lanes,
                  context_.contact_block_lines, *joint_kernels_);
  const size_t contact_lines =
      schedule_.contact_lines() + contact_kernels_->block_lines;
  if (const size_t needed = contact_lines + schedule_.joint_lines();
      needed > line_count_) {
    line_count_ = needed + needed / 8;
    lines_.reset();
    lines_ = std::make_unique_for_overwrite<CacheLine[]>(line_count_);
  }
  contact_blocks_ = lines_.get();
  joint_blocks_ = contact_blocks_ + contact_lines;
  RunAtOnce(Pass::kPrepare, workers);
}

void GroupSolver::PrepareSystems(WorkerGroup& workers) {
  direct_context_ = context_;
  direct_context_.direct = true;
  if (direct_solvers_.size() < group_->systems.size())
    direct_solvers_.resize(group_->systems.size());
  ForEachSystem(workers, [&](DirectSolver& solver, const DirectSystem& system,
                             int /*worker*/) {
    solver.Prepare(direct_context_, system);
  });
}

void GroupSolver::FinishSystems(WorkerGroup& workers) {
  ForEachSystem(workers, [&](DirectSolver& solver,
                             const DirectSystem& /*system*/, int worker) {
    if (group_->flags & Manifold::kBounces) solver.Bounce();
    solver.Finish((*merged_results_)(worker));
  });
  for (size_t i = 0; i < group_->systems.size(); ++i)
    factorizations_ += direct_solvers_[i].TakeFactorizations();
}

inline const Body& GroupSolver::BodyAt(size_t place) const {
  const State& state = *context_.state;
  const size_t shared = group_->shared_slots.size();
  const size_t slot = shared == 0      ? place
                      : place < shared ? group_->shared_slots[place]
                                       : group_->own_slots[place - shared];
  return state.bodies[state.awake_bodies[slot]];
}

void GroupSolver::PrepareBodies(WorkerGroup& workers) {
  constexpr size_t kAhead = 6;
  const State& state = *context_.state;
  body_count_ = group_->place_of_slot == nullptr
                    ? state.awake_bodies.size()
                    : group_->shared_slots.size() + group_->own_slots.size();
  bodies_.Resize(body_count_ + Hubs::kCopies);
  found_gyroscopic_.Fit(workers);
  workers.ForEach(body_count_, kBodiesPerTask,
                  [&](size_t begin, size_t end, int worker) {
                    for (size_t place = begin; place < end; ++place) {
                      if (place + kAhead < end)
                        Prefetch<4>(BodyAt(place + kAhead));
                      const Body& body = BodyAt(place);
                      bodies_.Prepare(place, body, context_.substep_seconds,
                                      group_->doublings,
                                      body.jointed ? kLeastInertiaShare : 0);
                      if (body.gyroscopic)
                        found_gyroscopic_[worker].push_back(place);
                    }
                  });
  for (const DirectSystem* system : group_->systems) {
    for (const uint32_t index : system->bodies) {
      const Body& body = state.bodies[index];
      if (!IsNeedle(body)) continue;
      bodies_.Prepare(context_.PlaceOf(body.slot), body,
                      context_.substep_seconds, group_->doublings, 0);
    }
  }
  gyroscopic_.clear();
  found_gyroscopic_.Gather(std::identity(), gyroscopic_);
}

// The list is the whole world's.
void GroupSolver::ApplyHeadStarts(std::span<const HeadStart> head_starts) {
  for (const HeadStart& start : head_starts) {
    const uint32_t place = context_.PlaceOf(start.slot);
    if (place >= body_count_ || BodyAt(place).slot != start.slot) continue;
    bodies_.Nudge(place, start.change.linear, start.change.angular);
    bodies_.deltas[place].shift = start.shift;
  }
}

void GroupSolver::RunShare(Pass pass, const Schedule::Stage& stage,
                           const Share& share, int worker) {
  const FlushDenormals flush;
  const auto part = [&](auto batches, size_t first, size_t count) {
    const size_t skipped = count * share.begin / share.count;
    return batches.subspan(first + skipped,
                           count * share.end / share.count - skipped);
  };
  const auto joints = part(schedule_.joint_batches(), stage.first_joint_batch,
                           stage.joint_batches);
  const auto contacts = part(schedule_.contact_batches(),
                             stage.first_contact_batch, stage.contact_batches);
  const size_t skipped = stage.contact_batches * share.begin / share.count;
  CacheLine* blocks = contact_blocks_ + stage.first_contact_line +
                      skipped * stage.contact_stride;
  SolverResults& results = (*merged_results_)(worker);
  if (stage.narrow)
    return RunNarrow(pass, joints, contacts, blocks, stage.contact_stride,
                     results);
  if (!joints.empty())
    joint_kernels_->run(pass, context_, joints, joint_blocks_, results);
  if (!contacts.empty())
    contact_kernels_->run(pass, context_, contacts, blocks, results);
}

void GroupSolver::RunNarrow(Pass pass, std::span<const JointBatch> joints,
                            std::span<const ContactBatch> contacts,
                            CacheLine* contact_blocks, size_t contact_stride,
                            SolverResults& results) {
  std::array<CacheLine, kMostBlockLines> block = {};
  const auto at_full_width = [&](CacheLine* stored, size_t lines, auto run) {
    if (pass != Pass::kPrepare)
      contact_kernels_->widen(stored, lines, block.data());
    run();
    if (pass != Pass::kFinish)
      contact_kernels_->narrow(block.data(), lines, stored);
  };
  for (const JointBatch& batch : joints) {
    const JointBatch alone = {batch.joints};
    at_full_width(joint_blocks_ + batch.first_line,
                  joint_kernels_->LinesFor(batch.joints[0]), [&] {
                    joint_kernels_->run(pass, context_, {&alone, 1},
                                        block.data(), results);
                  });
  }
  for (size_t i = 0; i < contacts.size(); ++i) {
    at_full_width(
        contact_blocks + i * contact_stride, context_.contact_block_lines, [&] {
          contact_kernels_->run(pass, context_, contacts.subspan(i, 1),
                                block.data(), results);
        });
  }
}

void GroupSolver::RunAtOnce(Pass pass, WorkerGroup& workers) {
  const size_t tasks =
      TaskCount(group_->manifolds.size() + group_->joints.size(), workers);
  workers.ForEach(tasks, 1, [&](size_t begin, size_t end, int worker) {
    for (const Schedule::Stage& stage : schedule_.stages())
      RunShare(pass, stage, {begin, end, tasks}, worker);
  });
  hubs_.Run(pass, (*merged_results_)(0));
}

void GroupSolver::RunColors(Pass pass, WorkerGroup& workers) {
  hubs_.Run(pass, (*merged_results_)(0));
  for (const Schedule::Stage& stage : schedule_.stages()) {
    const size_t batches = stage.joint_batches + stage.contact_batches;
    const size_t tasks =
        stage.serial ? 1
                     : TaskCount(batches * contact_kernels_->lanes, workers);
    workers.ForEach(tasks, 1, [&](size_t begin, size_t end, int worker) {
      RunShare(pass, stage, {begin, end, tasks}, worker);
    });
  }
}

void GroupSolver::IntegrateVelocities(WorkerGroup& workers) {
  workers.ForEach(body_count_, kBodiesPerTask,
                  [&](size_t begin, size_t end, int /*worker*/) {
                    bodies_.IntegrateVelocities(begin, end);
                  });
}

void GroupSolver::IntegratePositions(WorkerGroup& workers) {
  workers.ForEach(body_count_, kBodiesPerTask,
                  [&](size_t begin, size_t end, int /*worker*/) {
                    const FlushDenormals flush;
                    contact_kernels_->integrate_positions(
                        bodies_, context_.substep_seconds, begin, end);
                  });
}

// The direct systems come first when the bodies are to move, so that the other
// constraints see them held, and last when they relax. Users' constraints act
// once in a configured substep: before its first move, and after its last.
void GroupSolver::RunPiece(SubstepAccess& access, int piece,
                           WorkerGroup& workers) {
  const State& state = *context_.state;
  const std::vector<int>& iterations = state.settings.velocity_iterations;
  const int index = access.index();
  const auto users = [&](bool due, auto visit) {
    if (due) ForEachAwakeConstraint(state, visit);
  };
  IntegrateVelocities(workers);
  if (index == 0 && piece == 0) RunColors(Pass::kWarmStart, workers);
  for (const uint32_t place : gyroscopic_) {
    bodies_.ApplyGyroscopicTorque(place, BodyAt(place),
                                  context_.substep_seconds);
  }
  users(piece == 0, [&](Constraint& user) { user.WarmStart(access); });
  for (int i = 0; i < (iterations.empty() ? 1 : iterations[index]); ++i) {
    users(piece == 0, [&](Constraint& user) { user.Solve(access, true); });
    ForEachSystem(
        workers, [&](DirectSolver& solver, auto&&...) { solver.Solve(i > 0); });
    RunColors(Pass::kSolve, workers);
  }
  IntegratePositions(workers);
  const bool ends = piece + 1 == 1 << group_->doublings;
  const bool last = ends && index + 1 == state.settings.substeps;
  users(ends, [&](Constraint& user) { user.Solve(access, false); });
  RunColors(last ? Pass::kLastRelax : Pass::kRelax, workers);
  ForEachSystem(workers,
                [&](DirectSolver& solver, auto&&...) { solver.Relax(last); });
}

void GroupSolver::RunSubstep(int index, WorkerGroup& workers) {
  const State& state = *context_.state;
  SubstepAccess access(state, bodies_, index);
  if (state.hooks.substep_started)
    state.RunUserCode([&] { state.hooks.substep_started(access); });
  for (int piece = 0; piece < 1 << group_->doublings; ++piece)
    RunPiece(access, piece, workers);
  if (state.hooks.substep_ended)
    state.RunUserCode([&] { state.hooks.substep_ended(access); });
}

void GroupSolver::Run(State& state, const Group& group,
                      std::span<const HeadStart> head_starts,
                      WorkerGroup& workers, ResultsOfWorker results) {
  Stopwatch stopwatch;
  context_ = ContextFor(state, group);
  group_ = &group;
  merged_results_ = &results;
  Prepare(head_starts, workers);
  times_.prepare += stopwatch.Lap();
  PrepareSystems(workers);
  for (int index = 0; index < state.settings.substeps; ++index)
    RunSubstep(index, workers);
  if (group.flags & Manifold::kBounces) RunColors(Pass::kBounce, workers);
  FinishSystems(workers);
  times_.solve += stopwatch.Lap();
  RunAtOnce(Pass::kFinish, workers);
  times_.finish += stopwatch.Lap();
}

}  // namespace physd::internal
