#include "core/serialization/component_caches.h"

namespace physd::internal {
namespace {

void VehicleFields(auto& archive, auto& vehicle) {
  archive(vehicle.engine_torque, vehicle.turning_force,
          vehicle.shift_seconds_left);
  for (auto& wheel : vehicle.forces)
    archive(wheel.spring, wheel.stop, wheel.forward, wheel.side, wheel.brake,
            wheel.differential);
}

// The records that the definitions have made, under the indices that were read.
void CopyDefined(const State& defined, State& state) {
  const Components& from = defined.components;
  Components& to = state.components;
  const auto body_for = [&](uint32_t index) {
    return state.BodyOrWorld(defined.bodies[index].id);
  };
  for (const auto& [index, vehicle] : from.vehicles)
    to.vehicles[body_for(index)] = {vehicle.state, vehicle.forces};
  for (const auto& [index, attachment] : from.attachments)
    to.attachments[body_for(index)] = attachment;
  for (const auto& [parent, index] : from.children)
    to.children.emplace(parent, body_for(index));
  for (const auto& [index, forces] : from.forces)
    to.forces[body_for(index)] = forces;
  for (const uint32_t index : from.speed_limited)
    to.speed_limited.insert(body_for(index));
  for (const auto& [index, coupling] : from.couplings)
    to.couplings[state.joint_of_id.at(defined.joint_details[index].id)];
  to.medium_count = from.medium_count;
}

}  // namespace

void WriteComponents(const State& state, Writer& writer) {
  const Components& all = state.components;
  writer(all.ground_edited && !all.vehicles.empty());
  for (const auto& [index, vehicle] : all.vehicles)
    VehicleFields(writer, vehicle);
  for (const auto& [index, coupling] : all.couplings)
    writer(coupling.force, coupling.error);
  writer(static_cast<uint32_t>(all.foot_loads.size()));
  for (const auto& [index, force] : all.foot_loads)
    writer(state.bodies[index].id, force);
  writer(static_cast<uint32_t>(all.submersions.size()));
  for (const auto& [index, wet] : all.submersions)
    writer(state.bodies[index].id, wet.share, wet.depth, wet.water);
}

void ReadComponents(const State& defined, Reader& reader, State& state) {
  if (!reader.ok()) return;
  CopyDefined(defined, state);
  Components& all = state.components;
  reader(all.ground_edited);
  for (auto& [index, vehicle] : all.vehicles) VehicleFields(reader, vehicle);
  for (auto& [index, coupling] : all.couplings)
    reader(coupling.force, coupling.error);
  for (uint32_t left = reader.Count(); left > 0 && reader.ok(); --left) {
    const uint32_t index = state.BodyOrWorld(reader.Next<BodyId>());
    reader(all.foot_loads[index]);
    reader.Require(state.characters.contains(index));
  }
  for (uint32_t left = reader.Count(); left > 0 && reader.ok(); --left) {
    const uint32_t index = state.BodyOrWorld(reader.Next<BodyId>());
    Submersion& wet = all.submersions[index];
    reader(wet.share, wet.depth, wet.water);
    reader.Require(index != kWorldBody);
  }
}

}  // namespace physd::internal
