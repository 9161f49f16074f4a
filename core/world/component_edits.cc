// Reading and setting the states of vehicles, attachments, forces and
// submersions.
#include <algorithm>
#include <vector>

#include "core/mechanics/forces.h"
#include "core/state/waking.h"
#include "core/world/components.h"
#include "core/world/edits.h"
#include "physd/validation.h"
#include "physd/world.h"

namespace physd {
namespace {

using internal::IndexOf;
using internal::kNone;
using internal::State;
using internal::Unknown;

absl::StatusOr<uint32_t> FindVehicle(const State& state, BodyId id) {
  return FindWith(state, state.components.vehicles, id, "a vehicle");
}

absl::StatusOr<uint32_t> FindAttached(const State& state, BodyId id) {
  return FindWith(state, state.components.attachments, id, "attached");
}

template <typename Table>
absl::StatusOr<typename Table::mapped_type> EntryOrDefault(const State& state,
                                                           const Table& table,
                                                           BodyId id) {
  const uint32_t index = IndexOf(state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  const auto found = table.find(index);
  return found == table.end() ? typename Table::mapped_type() : found->second;
}

Vector3 BoundedSum(const Vector3& sum, internal::Vec3 more) {
  return internal::ToPublic(
      clamp(internal::ToDouble(sum) + internal::DVec3(more),
            -internal::kLargestForce, internal::kLargestForce));
}

void PutInSlot(const Force& force, std::vector<Force>& slots) {
  std::erase_if(slots,
                [&](const Force& old) { return old.slot == force.slot; });
  if (force.force != Vector3() || force.torque != Vector3())
    slots.insert(std::ranges::lower_bound(slots, force.slot, {}, &Force::slot),
                 force);
}

}  // namespace

// A game sends the same input in every tick, and that must not keep a parked
// car awake.
absl::Status World::SetVehicleInput(BodyId id, const VehicleInput& input) {
  State& state = simulation_->state;
  const absl::StatusOr<uint32_t> index = FindVehicle(state, id);
  if (!index.ok()) return index.status();
  if (absl::Status status = Validate(input); !status.ok()) return status;
  if (!std::exchange(state.components.vehicles.at(*index).state.input, input)
           .DrivesAs(input))
    internal::Wake(state, *index);
  return absl::OkStatus();
}

absl::Status World::SetVehicleState(BodyId id, const VehicleState& state) {
  const absl::StatusOr<uint32_t> index = FindVehicle(simulation_->state, id);
  if (!index.ok()) return index.status();
  if (absl::Status status = Validate(state); !status.ok()) return status;
  internal::Vehicle& vehicle =
      simulation_->state.components.vehicles.at(*index);
  vehicle.state = state;
  FitWheels(simulation_->state, *index, vehicle);
  internal::Wake(simulation_->state, *index);
  return absl::OkStatus();
}

absl::StatusOr<VehicleState> World::GetVehicleState(BodyId id) const {
  const absl::StatusOr<uint32_t> index = FindVehicle(simulation_->state, id);
  if (!index.ok()) return index.status();
  return simulation_->state.components.vehicles.at(*index).state;
}

absl::Status World::SetAttachmentState(BodyId id,
                                       const AttachmentState& state) {
  State& world = simulation_->state;
  const absl::StatusOr<uint32_t> index = FindAttached(world, id);
  if (!index.ok()) return index.status();
  if (absl::Status status = Validate(state, world.settings.planar);
      !status.ok())
    return status;
  world.components.attachments.at(*index) = state;
  internal::Wake(world, *index);
  if (!state.offset) return absl::OkStatus();
  std::vector<internal::Follower> followers;
  AppendFollowers(world, id, followers);
  PlaceFollowers(*simulation_, followers);
  followers.insert(
      followers.begin(),
      {*index, world.BodyOrWorld(
                   world.body_details[*index].properties->attachment->parent)});
  PlaceFollowers(*simulation_, followers);
  return absl::OkStatus();
}

absl::StatusOr<AttachmentState> World::GetAttachmentState(BodyId id) const {
  const absl::StatusOr<uint32_t> index = FindAttached(simulation_->state, id);
  if (!index.ok()) return index.status();
  return simulation_->state.components.attachments.at(*index);
}

std::vector<BodyId> World::AttachedTo(BodyId id) const {
  std::vector<internal::Follower> followers;
  AppendFollowers(simulation_->state, id, followers);
  std::vector<BodyId> ids;
  ids.reserve(followers.size());
  for (const internal::Follower& follower : followers)
    ids.push_back(simulation_->state.bodies[follower.body].id);
  return ids;
}

absl::Status World::ApplyForce(BodyId id, const Force& force) {
  State& state = simulation_->state;
  const uint32_t index = IndexOf(state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  if (absl::Status status = Validate(force); !status.ok()) return status;
  UpdateMassIfStale(*simulation_, index);
  ForcesState& forces = state.components.forces[index];
  if (force.ticks == 1) {
    internal::Load load;
    AddForce(force, state.bodies[index],
             PlacementForLoads(state.tuning, state.bodies[index]), load);
    forces.force = BoundedSum(forces.force, load.force);
    forces.torque = BoundedSum(forces.torque, load.torque);
  } else {
    PutInSlot(force, forces.slots);
  }
  if (state.bodies[index].dynamic()) internal::Wake(state, index);
  return absl::OkStatus();
}

absl::Status World::SetForcesState(BodyId id, const ForcesState& state) {
  const uint32_t index = IndexOf(simulation_->state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  if (absl::Status status = Validate(state); !status.ok()) return status;
  ForcesState& forces = simulation_->state.components.forces[index] = {
      {}, state.force, state.torque};
  for (const Force& force : state.slots) PutInSlot(force, forces.slots);
  internal::Wake(simulation_->state, index);
  return absl::OkStatus();
}

absl::StatusOr<ForcesState> World::GetForcesState(BodyId id) const {
  return EntryOrDefault(simulation_->state,
                        simulation_->state.components.forces, id);
}

absl::StatusOr<Submersion> World::GetSubmersion(BodyId id) const {
  return EntryOrDefault(simulation_->state,
                        simulation_->state.components.submersions, id);
}

std::span<const BodyId> World::changed_vehicles() const {
  return simulation_->state.components.changed.vehicles;
}

std::span<const BodyId> World::changed_attachments() const {
  return simulation_->state.components.changed.attachments;
}

std::span<const BodyId> World::changed_forces() const {
  return simulation_->state.components.changed.forces;
}

std::span<const BodyId> World::changed_submersions() const {
  return simulation_->state.components.changed.submersions;
}

}  // namespace physd
