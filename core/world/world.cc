// Making, tuning and stepping a world.
#include "physd/world.h"

#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/field_checks.h"
#include "core/base/prefetch.h"
#include "core/dynamics/joints/joint_graph.h"
#include "core/mechanics/forces.h"
#include "core/mechanics/timed_inputs.h"
#include "core/state/waking.h"
#include "core/world/body_setup.h"
#include "core/world/edits.h"
#include "core/world/simulation.h"
#include "core/world/step_context.h"
#include "physd/errors.h"
#include "physd/validation.h"

namespace physd {

namespace {

using internal::State;

absl::Status CheckProgress(const Progress& progress) {
  internal::FieldChecks checks;
  const auto check = [&](const char* field, uint64_t value, uint64_t least) {
    checks.Require(field, value >= least && value <= kMostProgress,
                   absl::StrCat("must be from ", least, " to ", kMostProgress,
                                ", but is ", value));
  };
  check("tick", progress.tick, 0);
  check("next_body_id", progress.next_body_id, kFirstAssignedId);
  check("next_collider_id", progress.next_collider_id, kFirstAssignedId);
  check("next_joint_id", progress.next_joint_id, kFirstAssignedId);
  return checks.status();
}

absl::Status CheckTicksLeft(const State& state, uint64_t count) {
  if (count <= kMostProgress - state.tick) return absl::OkStatus();
  return absl::OutOfRangeError(
      absl::StrCat("a world cannot go past tick ", kMostProgress));
}

// `tick` is the first that shows the events.
std::span<const Event> DeliverEvents(internal::Simulation& simulation,
                                     uint64_t tick) {
  std::vector<Event>& spent = simulation.delivered_events;
  std::vector<Event>& events = simulation.state.events;
  if (simulation.history.enabled()) simulation.touch_log.Add(events, tick);
  simulation.touch_log.ForgetUpTo(simulation.history.oldest_tick());
  if (spent.capacity() > internal::kMostCommonEvents)
    spent = std::vector<Event>();
  spent.clear();
  std::swap(spent, events);
  TrimMemory(simulation);
  return spent;
}

// A processor drops prefetch hints when it has many, but never a read.
template <size_t kLines, typename Record>
void ReadLines(const Record& record) {
  static_assert(64 * (kLines - 1) < sizeof(Record));
  for (size_t line = 0; line < kLines; ++line) {
    [[maybe_unused]] const char byte =
        reinterpret_cast<const volatile char*>(&record)[64 * line];
  }
}

// Stored impulses are those of one substep.
void RescaleImpulses(State& state, float factor) {
  for (uint32_t i = 0; i < state.contacts.end(); ++i) {
    for (internal::Manifold& manifold : state.contacts[i].manifolds)
      manifold.ScaleImpulses(factor);
  }
  for (uint32_t i = 0; i < state.joints.end(); ++i) {
    for (internal::JointPart& part : state.joints[i].parts)
      part.impulse = part.impulse * factor;
  }
}

}  // namespace

absl::StatusOr<World> World::Create(const WorldSettings& settings,
                                    const Progress& progress) {
  absl::Status status = Validate(settings);
  status.Update(CheckProgress(progress));
  if (!status.ok()) return status;
  auto simulation = std::make_unique<internal::Simulation>();
  State& state = simulation->state;
  state.settings = settings;
  state.tuning = internal::Tuning::From(settings);
  state.bodies.Add();
  state.body_details.Add();
  state.tick = progress.tick;
  simulation->created_with = progress;
  simulation->rebuilding = progress.tick > 0;
  simulation->next_body_id = progress.next_body_id;
  simulation->next_collider_id = progress.next_collider_id;
  simulation->next_joint_id = progress.next_joint_id;
  simulation->history.Restart(state);
  return World(std::move(simulation));
}

World::World(std::unique_ptr<internal::Simulation> simulation)
    : simulation_(std::move(simulation)) {}
World::World(World&&) noexcept = default;
World& World::operator=(World&&) noexcept = default;
World::~World() = default;

std::span<const Event> World::Step(Executor* executor) {
  const auto events = TryStep(SIZE_MAX, executor);
  return events.ok() ? *events : FlushEvents();
}

absl::StatusOr<std::span<const Event>> World::TryStep(size_t most_pairs,
                                                      Executor* executor) {
  return TryStep(most_pairs, executor,
                 [](const NewPairs& /*pairs*/) { return true; });
}

absl::StatusOr<std::span<const Event>> World::TryStep(size_t most_pairs,
                                                      Executor* executor,
                                                      AdmitPairs admit) {
  if (absl::Status status = CheckTicksLeft(simulation_->state, 1); !status.ok())
    return status;
  simulation_->rebuilding = false;
  UpdateStaleMasses(*simulation_);
  if (simulation_->delivered_events.capacity() > internal::kMostCommonEvents)
    simulation_->delivered_events = std::vector<Event>();
  if (internal::Step(*simulation_, {most_pairs, admit}, executor))
    return DeliverEvents(*simulation_, tick());
  return absl::ResourceExhaustedError(absl::StrCat(
      "over ", most_pairs, " pairs of colliders are near each other"));
}

size_t World::pair_count() const {
  return simulation_->state.paired_colliders.size() +
         simulation_->broad_phase.pairs().near_pairs().size();
}

size_t World::history_bytes() const { return simulation_->history.Bytes(); }

void World::HoldStructure(bool hold) { simulation_->structure_held = hold; }

// One burst overlaps the waits that a step would meet one at a time. Contacts
// are left to the narrow phase, which asks ahead for them as it computes.
void World::Prefetch() const {
  // More would not stay in the cache.
  constexpr size_t kMostRecords = 4000;
  internal::Prefetch<sizeof(*simulation_) / 64>(*simulation_);
  const State& state = simulation_->state;
  if (2 * state.awake_bodies.size() + state.awake_contacts.size() >
      kMostRecords)
    return;
  for (const uint32_t body : state.awake_bodies)
    ReadLines<4>(state.bodies[body]);
  for (const uint32_t body : state.awake_bodies) {
    for (const uint32_t collider : state.bodies[body].colliders)
      ReadLines<2>(state.colliders[collider]);
  }
}

std::span<const Event> World::FlushEvents() {
  return DeliverEvents(*simulation_, tick() + 1);
}

uint64_t World::oldest_tick() const {
  const internal::History& history = simulation_->history;
  return history.enabled() ? history.oldest_tick() : tick();
}

bool World::idle() const {
  const State& state = simulation_->state;
  return state.awake_bodies.size() == 1 && !state.contacts_changed &&
         !state.touches_settling && state.lifts.empty() &&
         state.events.empty() &&
         (state.characters.empty() || !state.characters_unsettled) &&
         (state.components.vehicles.empty() ||
          !state.components.ground_edited) &&
         !HasTimedForces(state) && !HasTimedInputs(state) &&
         !simulation_->broad_phase.has_moves();
}

absl::Status World::SkipTicks(uint64_t count) {
  if (!idle()) return absl::FailedPreconditionError("the world is not idle");
  if (count == 0) return absl::OkStatus();
  if (absl::Status status = CheckTicksLeft(simulation_->state, count);
      !status.ok())
    return status;
  simulation_->rebuilding = false;
  simulation_->state.tick += count;
  simulation_->profile = {};
  simulation_->state.changed_characters.clear();
  simulation_->state.components.changed.Clear();
  simulation_->history.Trim(simulation_->state);
  TrimMemory(*simulation_);
  return absl::OkStatus();
}

absl::Status World::SetSettings(const WorldSettings& settings) {
  State& state = simulation_->state;
  if (absl::Status status = Validate(settings); !status.ok()) return status;
  if (settings.planar != state.settings.planar) {
    return AtField("planar", absl::InvalidArgumentError(
                                 "cannot change in a world that exists"));
  }
  if (settings == state.settings) return absl::OkStatus();
  const internal::Tuning tuning = internal::Tuning::From(settings);
  RescaleImpulses(state, tuning.substep_seconds / state.tuning.substep_seconds);
  state.settings = settings;
  state.tuning = tuning;
  state.joints_changed = state.characters_unsettled = true;
  simulation_->history.Trim(state);
  for (uint32_t body = 0; body < state.bodies.end(); ++body) {
    if (state.body_details[body].properties) ApplyProperties(state, body);
  }
  for (uint32_t body = 0; body < state.bodies.end(); ++body)
    InvalidateBody(*simulation_, body);
  for (uint32_t joint = 0; joint < state.joints.end(); ++joint)
    ListJoint(state, joint);
  return absl::OkStatus();
}

void World::SetHooks(StepHooks hooks) {
  State& state = simulation_->state;
  state.hooks = std::move(hooks);
  for (uint32_t i = 0; i < state.contacts.end(); ++i)
    state.contacts[i].reusable = false;
}

uint64_t World::tick() const { return simulation_->state.tick; }
const StepProfile& World::profile() const { return simulation_->profile; }
const WorldSettings& World::settings() const {
  return simulation_->state.settings;
}

}  // namespace physd
