// One step, phase by phase.
#include <algorithm>

#include "core/contacts/touches.h"
#include "core/islands/waking.h"
#include "core/parallel/stopwatch.h"
#include "core/world/characters.h"
#include "core/world/edits.h"
#include "core/world/kinematic_targets.h"
#include "core/world/reactions.h"
#include "core/world/simulation.h"

namespace physd::internal {

namespace {

// A smaller step is over before another thread could be woken to help.
constexpr size_t kLeastWorkToShare = 2000;

// Characters ride what is on its way to a target.
void SteerKinematicBodies(Simulation& simulation) {
  State& state = simulation.state;
  for (const auto& [body, target] : state.targets)
    AimAtTarget(state, simulation.broad_phase, body);
  simulation.broad_phase.ApplyMoves(state);
  MoveCharacters(simulation);
}

void FindPairs(Simulation& simulation) {
  simulation.broad_phase.Fit(simulation.team);
  simulation.broad_phase.ApplyMoves(simulation.state);
  simulation.broad_phase.FindPairs(simulation.state, simulation.team);
  simulation.regions.Update(simulation.state, simulation.team.size());
}

void SweepFastBodies(Simulation& simulation) {
  simulation.paths.Reset(simulation.solver.bodies());
  simulation.impacts.clear();
  for (const uint32_t body : simulation.write_back.to_sweep()) {
    Sweep(simulation.state, simulation.broad_phase, simulation.paths, body,
          simulation.impacts);
  }
}

// Sensors and impacts need the pairs where the bodies are now.
void FollowBodies(Simulation& simulation) {
  State& state = simulation.state;
  simulation.broad_phase.ApplyMoves(state);
  if (state.sensor_count > 0 || state.settings.collision_only ||
      !simulation.impacts.empty()) {
    simulation.broad_phase.FindPairs(state, simulation.team);
  }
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

void ReportEvents(Simulation& simulation, const Findings& findings) {
  State& state = simulation.state;
  std::vector<uint32_t>& contacts = simulation.contact_updater.doubtful();
  contacts.insert(contacts.end(), findings.contacts.begin(),
                  findings.contacts.end());
  std::ranges::sort(contacts);
  contacts.erase(std::unique(contacts.begin(), contacts.end()), contacts.end());
  if (state.events.empty()) state.events.reserve(contacts.size());
  ForEachPrefetched(
      contacts, [&](uint32_t contact) { Prefetch<7>(state.contacts[contact]); },
      [&](uint32_t contact) { ReportTouch(state, contact); });
  for (const SweepImpact& impact : simulation.impacts)
    ReportSweepImpact(state, impact);
  simulation.overlap_updater.Run(state, simulation.paths, simulation.team);
  for (const uint32_t joint : findings.broken_joints)
    BreakJoint(simulation, joint);
}

// A kinematic body that has just halted still keeps its partners awake.
void Rest(Simulation& simulation) {
  State& state = simulation.state;
  simulation.moved_bodies = state.awake_bodies;
  simulation.island_finder.Run(state,
                               simulation.write_back.any_ready_to_sleep());
  for (const uint32_t body : simulation.write_back.halted())
    ReleaseSlot(state, state.bodies[body]);
  CountDownTargets(state);
}

void Conclude(Simulation& simulation, size_t first_event) {
  History& history = simulation.history;
  history.set_within_step(true);
  history.NoteEnds(simulation.state, simulation.broad_phase.origin());
  history.Trim(simulation.state);
  React(simulation, first_event);
  history.set_within_step(false);
}

}  // namespace

void Step(Simulation& simulation, Executor* executor) {
  State& state = simulation.state;
  StepProfile& profile = simulation.profile;
  Team& team = simulation.team;
  Stopwatch stopwatch;
  SteerKinematicBodies(simulation);
  ++state.tick;
  const size_t first_event = state.events.size();
  // Most pairs are only near each other.
  const size_t work = state.awake_bodies.size() + profile.contacts +
                      state.awake_contacts.size() / 4 +
                      state.awake_overlaps.size() + state.awake_joints.size();
  team.Gather(work >= kLeastWorkToShare ? executor : nullptr);

  FindPairs(simulation);

  profile.broad_phase_seconds = stopwatch.Lap();
  simulation.contact_updater.Run(state, simulation.broad_phase, team);
  ReportDeepOverlaps(state);
  profile.narrow_phase_seconds = stopwatch.Lap();
  profile.awake_bodies = state.awake_bodies.size() - 1;
  profile.pairs = state.awake_contacts.size() + state.awake_overlaps.size();
  const Findings& findings = simulation.solver.Run(
      state, simulation.contact_updater.bins(), team, profile);
  stopwatch.Lap();

  simulation.history.NoteStarts(state);
  simulation.write_back.Run(state, simulation.solver.bodies(),
                            simulation.broad_phase, team);
  profile.write_back_seconds += stopwatch.Lap();
  SweepFastBodies(simulation);
  profile.sweep_seconds = stopwatch.Lap();
  FollowBodies(simulation);
  profile.broad_phase_seconds += stopwatch.Lap();
  ReportEvents(simulation, findings);
  team.Dismiss();
  profile.event_seconds = stopwatch.Lap();
  Rest(simulation);
  profile.sleep_seconds = stopwatch.Lap();

  Conclude(simulation, first_event);
  profile.event_seconds += stopwatch.Lap();
}

}  // namespace physd::internal
