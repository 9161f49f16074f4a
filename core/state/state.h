// Everything that a world remembers. The phases of a step work on it in turn.
#ifndef PHYSD_CORE_STATE_STATE_H_
#define PHYSD_CORE_STATE_STATE_H_

#include <algorithm>
#include <cstdint>
#include <exception>
#include <memory>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/base/pool.h"
#include "core/base/sparse_pool.h"
#include "core/math/bounds.h"
#include "core/state/body.h"
#include "core/state/collider.h"
#include "core/state/components.h"
#include "core/state/contact.h"
#include "core/state/joint.h"
#include "core/state/tuning.h"
#include "physd/events.h"
#include "physd/hooks.h"
#include "physd/joint.h"
#include "physd/settings.h"

namespace physd::internal {

// The static body that stands for the world in joints. It has no id.
inline constexpr uint32_t kWorldBody = 0;

inline uint64_t PairKey(uint32_t a, uint32_t b) {
  return uint64_t{std::min(a, b)} << 32 | std::max(a, b);
}

struct UserConstraint {
  std::shared_ptr<Constraint> constraint;
  uint32_t body_a;
  uint32_t body_b;
};

struct State {
  // Zero, and any id that is not in use, gives the world body.
  uint32_t BodyOrWorld(BodyId id) const {
    const auto found = body_of_id.find(id);
    return found == body_of_id.end() ? kWorldBody : found->second;
  }

  bool BoundsOverlap(uint32_t collider, uint32_t other) const {
    return collider_bounds[collider].Overlaps(collider_bounds[other]);
  }

  std::optional<uint8_t> MaterialNear(uint32_t collider,
                                      const DVec3& point) const {
    return colliders[collider].MaterialNear(bodies[colliders[collider].body],
                                            point);
  }

  bool HasSubstepCode() const {
    return hooks.substep_started || hooks.substep_ended || !constraints.empty();
  }

  // Runs a hook or a user's constraint. After one has thrown, the step goes on
  // without them, so that the world is whole when the exception comes out.
  template <typename Call>
  void RunUserCode(Call call) const {
    if (user_error) return;
    try {
      call();
    } catch (...) {
      user_error = std::current_exception();
    }
  }

  ColliderDefinition DefinitionOf(uint32_t collider) const {
    ColliderDefinition definition = *collider_definitions[collider];
    definition.id = colliders[collider].id;
    return definition;
  }

  WorldSettings settings;
  Tuning tuning;
  StepHooks hooks;
  // Null between steps.
  mutable std::exception_ptr user_error;
  uint64_t tick = 0;

  // Pools of one kind share their indices.
  Pool<Body> bodies;
  Pool<BodyDetails> body_details;
  Pool<Collider> colliders;
  // Without their ids.
  Pool<Shared<ColliderDefinition>> collider_definitions;
  // By collider: its place in the broad phase, relative to that one's origin.
  // They lie apart, since the search for pairs reads little else.
  std::vector<Bounds> collider_bounds;
  Pool<Joint> joints;
  Pool<JointDetails> joint_details;
  SparsePool<Contact> contacts;
  std::vector<UserConstraint> constraints;
  // By body.
  absl::btree_map<uint32_t, KinematicTarget> targets;
  absl::btree_map<uint32_t, CharacterState> characters;
  // How far the next step will lift bodies whose ground an edit has raised.
  absl::btree_map<uint32_t, float> lifts;
  // Awake bodies that are to fall asleep in the next step: see World::Sleep.
  absl::btree_set<uint32_t> sleep_requests;
  // Those that did so, until they wake. Unlike other sleepers, they may not be
  // at rest.
  absl::btree_set<uint32_t> asleep_on_request;
  std::vector<BodyId> changed_characters;
  // Whether the next step might move or change a character.
  bool characters_unsettled = false;
  Components components;

  // Hash tables are only looked into: their order differs from run to run.
  absl::flat_hash_map<BodyId, uint32_t> body_of_id;
  absl::flat_hash_map<ColliderId, uint32_t> collider_of_id;
  absl::flat_hash_map<JointId, uint32_t> joint_of_id;
  // The pairs of colliders that have a contact.
  absl::flat_hash_set<uint64_t> paired_colliders;
  // How many joints forbid a pair of bodies to collide.
  absl::flat_hash_map<uint64_t, int> joints_between_bodies;
  int sensor_count = 0;
  int reaction_count = 0;

  // By slot. Slot 0 is the world body, which all bodies at rest share.
  std::vector<uint32_t> awake_bodies = {kWorldBody};
  // These may still hold some that have gone to sleep.
  std::vector<AwakeContact> awake_contacts;
  std::vector<AwakeContact> awake_overlaps;
  std::vector<uint32_t> awake_joints;
  // Set while a contact may be stale.
  bool contacts_changed = false;
  // Set while a contact may have settling steps left.
  bool touches_settling = false;
  // Set when `awake_joints` needs pruning and sorting.
  bool joints_changed = false;
  // The bodies of each sleeping island.
  Pool<std::vector<uint32_t>> islands;

  std::vector<uint32_t> fresh_colliders;
  std::vector<Event> events;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_STATE_H_
