// What a World holds.
#ifndef PHYSD_CORE_WORLD_SIMULATION_H_
#define PHYSD_CORE_WORLD_SIMULATION_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/btree_set.h"
#include "core/collision/broad_phase.h"
#include "core/collision/narrow_phase.h"
#include "core/collision/sensors.h"
#include "core/collision/sweeps/guard.h"
#include "core/collision/sweeps/path.h"
#include "core/collision/sweeps/sweep.h"
#include "core/dynamics/islands.h"
#include "core/dynamics/solver.h"
#include "core/dynamics/write_back.h"
#include "core/history/history.h"
#include "core/history/touch_log.h"
#include "core/mechanics/characters/controller.h"
#include "core/mechanics/mechanics.h"
#include "core/parallel/worker_group.h"
#include "core/state/state.h"
#include "core/world/regions.h"
#include "physd/world.h"

namespace physd::internal {

// A step in which many touches start can report far more events than most. Room
// for more than this many is not kept past the start of the next step.
inline constexpr size_t kMostCommonEvents = 512;

// Extra effort that a body had, as a factor on the cost of solving it. One body
// may have two.
struct BodyEffort {
  uint32_t body;
  float factor;
};

// What a World remembers from one step to the next.
struct PersistentState {
  State state;
  uint64_t next_body_id = kFirstAssignedId;
  uint64_t next_collider_id = kFirstAssignedId;
  uint64_t next_joint_id = kFirstAssignedId;
  // Ids below these may be chosen.
  Progress created_with;
  // Set while a world that had taken steps is being defined again.
  bool rebuilding = false;
  // Their colliders have changed since their mass was worked out.
  absl::btree_set<uint32_t> stale_masses;
  SharedValues<BodyProperties> shared_properties;
  SharedValues<ColliderDefinition> shared_colliders;
  SharedValues<JointDefinition> shared_joints;

  BroadPhase broad_phase;
  IslandFinder island_finder;
  History history;
  TouchLog touch_log;

  // Of the last step.
  std::vector<uint32_t> moved_bodies;
  std::vector<BodyEffort> efforts;
  StepProfile profile;
  // See NarrowPhase::mesh_collisions.
  size_t mesh_collisions = 0;
  // See ScalarConstraint::work.
  size_t scalar_work = 0;
};

// The phases that remember nothing, with their scratch space.
struct StepContext {
  WorkerGroup workers;
  Regions regions;
  NarrowPhase narrow_phase;
  Mechanics mechanics;
  Solver solver;
  WriteBack write_back;
  Paths paths;
  Guard guard;
  SensorUpdater sensor_updater;
  std::vector<SweepImpact> impacts;
  std::vector<uint32_t> broken_joints;
  // Of the largest step that it has grown for: see WorkOf.
  size_t most_work = 0;
};

struct Simulation : PersistentState {
  JointList joint_list;
  CharacterController controller;
  // Null unless its steps are too large to use the thread's.
  std::unique_ptr<StepContext> context;
  std::vector<Event> delivered_events;
  // See World::HoldStructure.
  bool structure_held = false;
};

// See World::TryStep.
bool Step(Simulation& simulation, const PairLimit& limit, Executor* executor);

}  // namespace physd::internal

#endif  // PHYSD_CORE_WORLD_SIMULATION_H_
