// One step, phase by phase.
#include <algorithm>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/assert.h"
#include "core/base/radix_sort.h"
#include "core/collision/contact_events.h"
#include "core/collision/restored_touches.h"
#include "core/dynamics/kinematic_targets.h"
#include "core/dynamics/overflows.h"
#include "core/mechanics/timed_inputs.h"
#include "core/parallel/stopwatch.h"
#include "core/state/waking.h"
#include "core/world/characters.h"
#include "core/world/components.h"
#include "core/world/costs.h"
#include "core/world/edits.h"
#include "core/world/invariants.h"
#include "core/world/raised_ground.h"
#include "core/world/reactions.h"
#include "core/world/simulation.h"
#include "core/world/step_context.h"

namespace physd::internal {

namespace {

bool FindPairs(Simulation& simulation, const PairLimit& limit,
               StepContext& context) {
  simulation.broad_phase.ApplyMoves(simulation.state);
  return simulation.broad_phase.FindPairs(simulation.state, limit,
                                          context.workers);
}

// These come after the step has been admitted, since they change the world. If
// their pairs are too many, the next step will say so. Characters ride what is
// on its way to a target.
void SteerBodies(Simulation& simulation, const PairLimit& limit,
                 StepContext& context) {
  State& state = simulation.state;
  Mechanics& mechanics = context.mechanics;
  const bool any = !state.lifts.empty() || !state.targets.empty() ||
                   !state.characters.empty() ||
                   !state.components.attachments.empty();
  Stopwatch stopwatch;
  mechanics.Begin(state);
  LiftBodies(simulation);
  PlaceFollowers(simulation, mechanics.attachments().followers());
  for (const auto& [body, target] : state.targets)
    AimAtTarget(state, simulation.broad_phase, body);
  // A character may ride an attached body, and another may be attached to it.
  mechanics.attachments().Aim(state, simulation.broad_phase);
  MoveCharacters(simulation, mechanics.characters());
  if (!state.characters.empty())
    mechanics.attachments().Aim(state, simulation.broad_phase);
  mechanics.WakeBodies(state, simulation.broad_phase, context.workers);
  simulation.profile.character_seconds =
      any || HasMechanics(state) ? stopwatch.Lap() : 0;
  simulation.profile.deferred_pairs =
      any && !FindPairs(simulation, limit, context);
}

// Until FollowBodies, the trees hold the bounds of the step that is being
// taken.
void SweepBodies(Simulation& simulation, StepContext& context) {
  context.paths.Reset(context.solver.bodies().deltas);
  context.impacts = context.mechanics.characters().impacts;
  for (const uint32_t body : context.write_back.to_sweep())
    Sweep(simulation.state, simulation.broad_phase, context.paths, body,
          context.impacts);
  context.guard.Run(simulation.state, simulation.broad_phase, context.paths,
                    context.write_back.to_guard(),
                    context.narrow_phase.intruded(), context.workers);
}

// Sensors need the pairs where the bodies are now. If they are
// too many, the next step will say so.
void FollowBodies(Simulation& simulation, const PairLimit& limit,
                  StepContext& context) {
  State& state = simulation.state;
  simulation.broad_phase.ApplyMoves(state, context.workers);
  if (state.sensor_count > 0 || state.settings.collision_only)
    simulation.profile.deferred_pairs |= !FindPairs(simulation, limit, context);
}

void BreakJoint(Simulation& simulation, uint32_t index) {
  State& state = simulation.state;
  const JointDetails& definition = state.joint_details[index];
  state.events.emplace_back(JointBroken{definition.id, definition.body_a,
                                        definition.body_b,
                                        ToPublic(state.joints[index].force),
                                        ToPublic(state.joints[index].torque)});
  DestroyJoint(simulation, index);
}

void ReportEvents(Simulation& simulation, StepContext& context,
                  const SolverResults& results) {
  State& state = simulation.state;
  std::vector<uint32_t>& contacts = context.narrow_phase.touch_candidates();
  contacts.insert(contacts.end(), results.contacts.begin(),
                  results.contacts.end());
  CountDownSettling(state, contacts);
  std::vector<uint32_t>& broken_joints = context.broken_joints;
  if (simulation.structure_held) broken_joints.clear();
  DiscardOverflows(state, context.write_back.non_finite(), contacts,
                   broken_joints);
  RadixSort(contacts);
  contacts.erase(std::unique(contacts.begin(), contacts.end()), contacts.end());
  // When many touches change at once, the events and the caller's copy of them
  // take memory that the solver has done with.
  if (contacts.size() > kMostCommonEvents)
    context.solver.FreeBlocks(2 * contacts.size() * sizeof(Event));
  ReportTouches(state, contacts, context.workers);
  for (const SweepImpact& impact : context.impacts)
    ReportSweepImpact(state, simulation.broad_phase, impact);
  context.sensor_updater.Run(state, context.paths, context.workers);
  for (const uint32_t joint : broken_joints) BreakJoint(simulation, joint);
}

// A body that was asked to sleep takes one more step, which finds its contacts
// and so its island. That step must not move it.
void HoldNewSleepers(Simulation& simulation, StepContext& context) {
  for (const uint32_t slot : simulation.island_finder.GrantRequests(
           simulation.state, context.mechanics.links()))
    context.solver.UndoMotion(slot);
}

// A kinematic body that has just halted still keeps its partners awake.
void UpdateSleep(Simulation& simulation, StepContext& context) {
  State& state = simulation.state;
  simulation.moved_bodies = state.awake_bodies;
  simulation.island_finder.Run(state, context.mechanics.links(),
                               context.write_back.any_ready_to_sleep());
  for (const uint32_t body : context.write_back.halted())
    ReleaseSlot(state, state.bodies[body]);
  context.mechanics.StopRiders(state);
  simulation.profile.fell_asleep =
      simulation.moved_bodies.size() - state.awake_bodies.size();
  if (simulation.profile.fell_asleep > 0) {
    for (const uint32_t index : simulation.moved_bodies) {
      if (!state.bodies[index].awake())
        simulation.broad_phase.NoteAsleep(state.bodies[index]);
    }
  }
  CountDownTargets(state);
}

void EndStep(Simulation& simulation, const StepContext& context,
             size_t first_event) {
  History& history = simulation.history;
  history.set_within_step(true);
  history.NoteEnds(simulation.state, simulation.broad_phase.origin());
  history.Trim(simulation.state);
  for (const uint32_t body : context.write_back.strayed())
    DisableLost(simulation, body, false);
  for (const uint32_t body : context.write_back.non_finite())
    DisableLost(simulation, body, true);
  React(simulation, first_event);
  CountDownInputs(simulation.state);
  history.set_within_step(false);
}

// The phases that helpers take part in. Returns false if the step is refused,
// and then it has changed nothing.
bool RunSharedPhases(Simulation& simulation, const PairLimit& limit,
                     Executor* executor, StepContext& context) {
  State& state = simulation.state;
  StepProfile& profile = simulation.profile;
  WorkerGroup& workers = context.workers;
  Stopwatch stopwatch;
  const WorkerGroup::Scope helpers(
      workers, IsWorthSharing(simulation) ? executor : nullptr);
  simulation.broad_phase.Fit(workers);
  if (!FindPairs(simulation, limit, context)) return false;
  SteerBodies(simulation, limit, context);
  ++state.tick;
  context.regions.Update(state, workers.size());
  NoteWork(simulation, context);
  profile.broad_phase_seconds = stopwatch.Lap() - profile.character_seconds;

  context.narrow_phase.Run(state, simulation.broad_phase,
                           context.solver.OpenArena(), workers);
  simulation.mesh_collisions = context.narrow_phase.mesh_collisions();
  ReportDeepOverlaps(state);
  profile.narrow_phase_seconds = stopwatch.Lap();
  const auto scalars =
      context.mechanics.ListConstraints(state, simulation.broad_phase, workers);
  if (!scalars.empty()) profile.character_seconds += stopwatch.Lap();
  simulation.scalar_work = 0;
  for (const ScalarConstraint* scalar : scalars)
    simulation.scalar_work += scalar->work;
  profile.awake_bodies = state.awake_bodies.size() - 1;
  profile.pairs = state.awake_contacts.size() + state.awake_overlaps.size() +
                  simulation.broad_phase.pairs().near_pairs().size();

  const SolverResults& results = context.solver.Run(
      state, simulation.joint_list, context.narrow_phase.bins(), scalars,
      workers, profile);
  NoteEfforts(simulation, context.solver);
  HoldNewSleepers(simulation, context);
  stopwatch.Lap();
  simulation.history.NoteStarts(state);
  context.write_back.Run(state, context.solver.bodies(), simulation.broad_phase,
                         workers);
  profile.write_back_seconds += stopwatch.Lap();

  SweepBodies(simulation, context);
  context.broken_joints = results.broken_joints;
  context.mechanics.End(state, simulation.broad_phase, context.broken_joints);
  profile.sweep_seconds = stopwatch.Lap();
  FollowBodies(simulation, limit, context);
  profile.broad_phase_seconds += stopwatch.Lap();
  NoteWork(simulation, context);
  ReportEvents(simulation, context, results);
  profile.event_seconds = stopwatch.Lap();
  return true;
}

bool RunPhases(Simulation& simulation, const PairLimit& limit,
               Executor* executor, StepContext& context) {
  const size_t first_event = simulation.state.events.size();
  if (!RunSharedPhases(simulation, limit, executor, context)) return false;
  Stopwatch stopwatch;
  UpdateSleep(simulation, context);
  simulation.profile.sleep_seconds = stopwatch.Lap();
  EndStep(simulation, context, first_event);
  simulation.profile.event_seconds += stopwatch.Lap();
  return true;
}

}  // namespace

bool Step(Simulation& simulation, const PairLimit& limit, Executor* executor) {
  std::unique_ptr<StepContext> context = BorrowStepContext(simulation);
  const bool stepped = RunPhases(simulation, limit, executor, *context);
  ReturnStepContext(simulation, std::move(context));
  if (AssertionsEnabled()) CheckInvariants(simulation);
  if (simulation.state.user_error)
    std::rethrow_exception(std::exchange(simulation.state.user_error, nullptr));
  return stepped;
}

}  // namespace physd::internal
