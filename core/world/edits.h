// What the edits of bodies, colliders and joints share. Arguments are valid.
#ifndef PHYSD_CORE_WORLD_EDITS_H_
#define PHYSD_CORE_WORLD_EDITS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/world/simulation.h"
#include "physd/errors.h"

namespace physd::internal {

template <typename Id>
constexpr const char* kNounOf = std::is_same_v<Id, BodyId>       ? "body"
                                : std::is_same_v<Id, ColliderId> ? "collider"
                                                                 : "joint";

// kNone if there is none.
template <typename Id>
uint32_t IndexOf(const absl::flat_hash_map<Id, uint32_t>& indices, Id id) {
  const auto found = indices.find(id);
  return found == indices.end() ? kNone : found->second;
}

template <typename Id>
absl::Status Unknown(Id id, const char* field = "id") {
  return AtField(
      field, absl::NotFoundError(absl::StrCat("there is no ", kNounOf<Id>, " ",
                                              static_cast<uint64_t>(id))));
}

// The index of a body that has an entry in `table`, and so is `kind`.
template <typename Table>
absl::StatusOr<uint32_t> FindWith(const State& state, const Table& table,
                                  BodyId id, const char* kind) {
  const uint32_t index = IndexOf(state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  if (table.contains(index)) return index;
  return AtField("id",
                 absl::FailedPreconditionError(absl::StrCat(
                     "body ", static_cast<uint64_t>(id), " is not ", kind)));
}

// For an id that the caller chose, or zero.
template <typename Id>
absl::Status CheckNewId(const absl::flat_hash_map<Id, uint32_t>& indices, Id id,
                        uint64_t limit, const std::string& field = "id") {
  const auto number = static_cast<uint64_t>(id);
  if (number >= limit) {
    return AtField(field, absl::InvalidArgumentError(absl::StrCat(
                              "must be below ", limit, ", but is ", number)));
  }
  if (!indices.contains(id)) return absl::OkStatus();
  return AtField(field, absl::AlreadyExistsError(absl::StrCat(
                            "there is already a ", kNounOf<Id>, " ", number)));
}

// For `count` ids that the world is to assign, from `next` up.
template <typename Id>
absl::Status CheckIdsLeft(uint64_t next, uint64_t count) {
  if (count <= kMostProgress - next) return absl::OkStatus();
  return AtField("id", absl::OutOfRangeError(
                           absl::StrCat("is required, since the world has no ",
                                        kNounOf<Id>, " ids left")));
}

// These only store the definition.
void DefineCollider(Simulation& simulation, uint32_t collider,
                    ColliderDefinition definition);
void DefineJoint(Simulation& simulation, uint32_t joint,
                 JointDefinition definition);

// The collider is not yet in the broad phase, nor part of its body's mass.
uint32_t CreateCollider(Simulation& simulation, uint32_t body,
                        const ColliderDefinition& definition);
// Leaves its body's list of colliders to the caller.
void DestroyCollider(Simulation& simulation, uint32_t collider);
void DestroyBody(Simulation& simulation, uint32_t index);
void DestroyJoint(Simulation& simulation, uint32_t joint);

// Has the joint's bodies find out anew whether they collide.
void RevisitJointed(Simulation& simulation, uint32_t joint);

// Brings a collider's bounds and contacts up to date, and wakes its neighbours.
void InvalidateCollider(Simulation& simulation, uint32_t collider);
// The same for all of a body's colliders and joints, and the body itself.
void InvalidateBody(Simulation& simulation, uint32_t body);
void ChangeProperties(Simulation& simulation, uint32_t index,
                      const BodyProperties& properties);
// Wakes the body too.
void SetVelocities(Simulation& simulation, uint32_t index, Vec3 linear,
                   Vec3 angular);

// A character is knocked back by it, and any other body that is not dynamic
// ignores it.
void Push(Simulation& simulation, uint32_t index, Vec3 impulse, Vec3 torque);

// Before a body is moved by other means than a step.
void NoteEdit(Simulation& simulation, uint32_t body);

// Has the body's colliders find out anew what they meet.
void RevisitBody(Simulation& simulation, uint32_t body);

// Catches up with edits to the body's colliders.
void UpdateMassIfStale(Simulation& simulation, uint32_t body);
void UpdateStaleMasses(Simulation& simulation);
// Ends the collider's contacts that can no longer be as they were made.
void DropUnfitContacts(State& state, uint32_t collider);

}  // namespace physd::internal

#endif  // PHYSD_CORE_WORLD_EDITS_H_
