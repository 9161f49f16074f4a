#include "core/dynamics/group_solver.h"

#include <algorithm>
#include <array>
#include <functional>

#include "core/dynamics/scalar_constraint.h"
#include "core/parallel/stopwatch.h"

namespace physd::internal {

namespace {

// How much work a thread takes at once: some microseconds' worth.
constexpr size_t kBodiesPerTask = 32 * SolverBodies::kPadding;

// Both lists are in order of colour.
template <typename Listed>
size_t CountColors(std::span<Listed> rest) {
  size_t count = 0;
  for (; !rest.empty(); ++count) {
    const int color = rest[0].color;
    rest = {
        std::ranges::partition_point(
            rest, [&](const Listed& listed) { return listed.color == color; }),
        rest.end()};
  }
  return count;
}

ConstraintKernels KernelsFor(const Group& group) {
  const size_t colors =
      CountColors(group.manifolds) + CountColors(group.joints);
  return ConstraintKernels::For(group.planar,
                                (group.manifolds.size() + group.joints.size()) /
                                    std::max<size_t>(colors, 1));
}

// While a group's blocks fit in a core's cache, reading their masses is faster
// than working them out in each pass. Beyond that the passes wait for memory,
// and it is not. Only stored masses can show a body's dominance.
bool HoldsMasses(const Group& group) {
  constexpr size_t kMostCachedManifolds = 4096;
  return group.planar || group.manifolds.size() <= kMostCachedManifolds ||
         (group.flags & ManifoldBins::kDominance) != 0;
}

SolverContext ContextFor(State& state, const Group& group,
                         SolverBodies& bodies) {
  const WorldSettings& settings = state.settings;
  const Tuning& tuning = state.tuning;
  const float split = 1 << group.doublings;
  const float seconds = tuning.substep_seconds / split;
  const double frequency =
      tuning.contact_frequency_hz * (tuning.rigid_contacts ? split : 1);
  const ConstraintKernels kernels = KernelsFor(group);
  return {.state = &state,
          .bodies = &bodies,
          .kernels = kernels,
          .split = split,
          .substep_seconds = seconds,
          .substep_rate = 1 / seconds,
          .warm_start_share =
              static_cast<float>(settings.warm_start_coefficient / split),
          .contact = SoftConstraint::From(
              frequency, settings.contact_damping_ratio, seconds),
          .ground_contact = SoftConstraint::From(
              2 * frequency, settings.contact_damping_ratio / 2, seconds),
          .joint_closing_speed = kJointClosingSpeed * tuning.length_unit,
          .bounces = (group.flags & Manifold::kBounces) != 0,
          .place_of_slot = group.place_of_slot,
          .holds_masses = HoldsMasses(group),
          .contact_block_lines =
              kernels.contacts->LinesFor(group.flags, HoldsMasses(group))};
}

}  // namespace

inline const Body& GroupSolver::BodyAt(size_t place) const {
  const State& state = *context_.state;
  const size_t shared = group_->shared_slots.size();
  const size_t slot = shared == 0      ? place
                      : place < shared ? group_->shared_slots[place]
                                       : group_->own_slots[place - shared];
  return state.bodies[state.awake_bodies[slot]];
}

inline Vec3 GroupSolver::TorqueOf(const Body& body) const {
  const State& state = *context_.state;
  return body.has_torque
             ? state.body_details[state.awake_bodies[body.slot]].torque()
             : Vec3(0);
}

bool GroupSolver::Holds(uint32_t slot) const {
  return PlaceOf(slot) < body_count_ && BodyAt(PlaceOf(slot)).slot == slot;
}

// Direct systems share no body, so they run side by side.
template <typename Work>
void GroupSolver::ForEachSystem(Work work) {
  if (group_->systems.empty()) return;
  Stopwatch stopwatch;
  workers_->ForEach(group_->systems.size(), 1,
                    [&](size_t begin, size_t end, int worker) {
                      for (size_t i = begin; i < end; ++i)
                        work(direct_solvers_[i], *group_->systems[i], worker);
                    });
  tally_.direct_seconds += stopwatch.Lap();
}

// Each run of bodies is asked for while the one before is read.
void GroupSolver::PrepareRange(size_t begin, size_t end,
                               std::vector<uint32_t>& gyroscopic) {
  constexpr size_t kRun = SolverBodies::kPadding;
  using Run = std::array<const Body*, kRun>;
  const auto ask = [&](size_t first, Run& run) {
    for (size_t place = first; place < std::min(first + kRun, end); ++place)
      Prefetch<3>(*(run[place - first] = &BodyAt(place)));
  };
  std::array<Run, 2> runs;
  ask(begin, runs[begin / kRun % 2]);
  for (size_t first = begin; first < end; first += kRun) {
    ask(first + kRun, runs[(first / kRun + 1) % 2]);
    const auto run =
        std::span(runs[first / kRun % 2]).first(std::min(kRun, end - first));
    std::array<Vec3, kRun> torques;
    for (size_t i = 0; i < run.size(); ++i) {
      torques[i] = TorqueOf(*run[i]);
      if (run[i]->gyroscopic) gyroscopic.push_back(first + i);
    }
    body_kernels_->prepare(run, std::span(torques).first(run.size()),
                           context_.substep_seconds, group_->doublings, bodies_,
                           first);
  }
}

void GroupSolver::PrepareBodies() {
  body_count_ = group_->place_of_slot == nullptr
                    ? context_.state->awake_bodies.size()
                    : group_->shared_slots.size() + group_->own_slots.size();
  bodies_.Resize(body_count_ + Hubs::kCopies, group_->planar);
  body_kernels_ = &BodyKernels::Best(group_->planar);
  found_gyroscopic_.Fit(*workers_);
  workers_->ForEach(body_count_, kBodiesPerTask,
                    [&](size_t begin, size_t end, int worker) {
                      PrepareRange(begin, end, found_gyroscopic_[worker]);
                    });
  gyroscopic_.clear();
  found_gyroscopic_.Gather(std::identity(), gyroscopic_);
}

// In a direct system they have their true inertia.
void GroupSolver::PrepareNeedles() {
  for (const DirectSystem* system : group_->systems) {
    for (const uint32_t index : system->bodies) {
      const Body& body = context_.state->bodies[index];
      if (IsNeedle(body))
        bodies_.SetInertia(PlaceOf(body.slot), body, TorqueOf(body),
                           context_.substep_seconds, 0);
    }
  }
}

void GroupSolver::PrepareSystems() {
  if (group_->systems.empty()) return;
  direct_context_ = context_;
  size_t constraints = 0;
  for (const DirectSystem* system : group_->systems)
    constraints += system->manifolds.size() + system->joints.size();
  direct_context_.kernels =
      ConstraintKernels::For(false, constraints / group_->systems.size());
  direct_context_.holds_masses = true;
  direct_context_.contact_block_lines =
      direct_context_.kernels.contacts->LinesFor(group_->flags, true);
  direct_context_.direct = true;
  if (direct_solvers_.size() < group_->systems.size())
    direct_solvers_.resize(group_->systems.size());
  ForEachSystem(
      [&](DirectSolver& solver, const DirectSystem& system, int /*worker*/) {
        solver.Prepare(direct_context_, system);
      });
}

void GroupSolver::Begin(State& state, const Group& group,
                        std::span<const HeadStart> head_starts,
                        ResultSink results, WorkerGroup& workers) {
  context_ = ContextFor(state, group, bodies_);
  group_ = &group;
  workers_ = &workers;
  results_ = results;
  PrepareBodies();
  PrepareNeedles();
  for (const HeadStart& start : head_starts) {
    if (!Holds(start.slot)) continue;
    bodies_.Nudge(PlaceOf(start.slot), start.change.linear,
                  start.change.angular);
    bodies_.SetDelta(PlaceOf(start.slot), {.shift = start.shift});
  }
  iterative_solver_.Prepare(context_, body_count_, group.manifolds,
                            group.joints, results, workers);
  for (ScalarConstraint* scalar : group.scalars) scalar->Begin(context_);
}

void GroupSolver::Accelerate(bool first) {
  if (first) PrepareSystems();
  workers_->ForEach(body_count_, kBodiesPerTask,
                    [&](size_t begin, size_t end, int /*worker*/) {
                      body_kernels_->integrate_velocities(bodies_, begin, end);
                    });
  for (const uint32_t place : gyroscopic_)
    bodies_.ApplyGyroscopicTorque(place, BodyAt(place),
                                  context_.substep_seconds);
  for (ScalarConstraint* scalar : group_->scalars) scalar->WarmStart();
}

// The direct systems come before the colours, so that those see their bodies
// held.
void GroupSolver::Iterate(int iteration) {
  for (ScalarConstraint* scalar : group_->scalars) scalar->Solve();
  ForEachSystem(
      [&](DirectSolver& solver, auto&&...) { solver.Solve(iteration > 0); });
  iterative_solver_.RunColors(Pass::kSolve, *workers_);
}

void GroupSolver::IntegratePositions() {
  workers_->ForEach(body_count_, kBodiesPerTask,
                    [&](size_t begin, size_t end, int /*worker*/) {
                      body_kernels_->integrate_positions(
                          bodies_, context_.substep_seconds, begin, end);
                    });
}

void GroupSolver::Move(int iterations) {
  IntegratePositions();
  for (int piece = 1; piece < 1 << group_->doublings; ++piece) {
    Relax(false);
    Accelerate(false);
    for (int iteration = 0; iteration < iterations; ++iteration)
      Iterate(iteration);
    IntegratePositions();
  }
}

// Here the direct systems have the last word.
void GroupSolver::Relax(bool last) {
  for (ScalarConstraint* scalar : group_->scalars) scalar->Relax();
  iterative_solver_.RunColors(last ? Pass::kLastRelax : Pass::kRelax,
                              *workers_);
  ForEachSystem([&](DirectSolver& solver, auto&&...) { solver.Relax(last); });
}

void GroupSolver::Bounce() {
  if (!context_.bounces) return;
  iterative_solver_.RunColors(Pass::kBounce, *workers_);
  ForEachSystem([&](DirectSolver& solver, auto&&...) { solver.Bounce(); });
}

void GroupSolver::End() {
  for (ScalarConstraint* scalar : group_->scalars) scalar->End();
  for (size_t i = 0; i < group_->systems.size(); ++i) {
    direct_solvers_[i].Finish(results_.Of(0));
    tally_.factorizations += direct_solvers_[i].factorizations();
  }
}

}  // namespace physd::internal
