#include "embedded/prediction/held_inputs.h"

#include <optional>

namespace physd::embedded {
namespace {

// The steps that an input of a character or a vehicle lasts, where 0 is for
// ever.
std::optional<uint32_t> SteeringTicks(const v1::Command& command) {
  switch (command.kind_case()) {
    case v1::Command::kDriveVehicle:
      return command.drive_vehicle().ticks();
    case v1::Command::kDriveVehicles:
      return command.drive_vehicles().ticks();
    case v1::Command::kMoveCharacter:
      return command.move_character().ticks();
    case v1::Command::kMoveCharacters:
      return command.move_characters().ticks();
    default:
      return std::nullopt;
  }
}

bool IsForceOfOneStep(const v1::Command& command) {
  const v1::ApplyForce& force = command.apply_force();
  return command.has_apply_forces() ||
         (command.has_apply_force() &&
          (!force.has_ticks() || force.ticks() == 1));
}

void AddWithoutJump(const v1::Command& command, server::Commands& held) {
  v1::Command& added = *held.Add() = command;
  if (added.has_move_character())
    added.mutable_move_character()->clear_jump_speed();
  if (added.has_move_characters())
    added.mutable_move_characters()->clear_jump_speeds();
}

}  // namespace

void HoldExpiring(const server::Commands& batch, uint64_t age,
                  server::Commands& held) {
  for (const v1::Command& command : batch) {
    const uint32_t ticks =
        IsForceOfOneStep(command) ? 1 : SteeringTicks(command).value_or(0);
    if (age < ticks) AddWithoutJump(command, held);
  }
}

void HoldSteering(const server::Commands& batch, uint64_t steps,
                  server::Commands& held) {
  for (const v1::Command& command : batch) {
    const std::optional<uint32_t> ticks = SteeringTicks(command);
    if (ticks && (*ticks == 0 || steps < *ticks)) AddWithoutJump(command, held);
  }
}

}  // namespace physd::embedded
