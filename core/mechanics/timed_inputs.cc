#include "core/mechanics/timed_inputs.h"

#include <algorithm>
#include <utility>

#include "core/state/waking.h"

namespace physd::internal {

bool HasTimedInputs(const State& state) {
  return std::ranges::any_of(
             state.characters,
             [](const auto& entry) { return entry.second.input.ticks > 0; }) ||
         std::ranges::any_of(state.components.vehicles, [](const auto& entry) {
           return entry.second.state.input.ticks > 0;
         });
}

void CountDownInputs(State& state) {
  for (auto& [body, character] : state.characters) {
    if (character.input.ticks == 0 || --character.input.ticks > 0) continue;
    character.input.velocity = {};
    state.characters_unsettled = true;
  }
  for (auto& [body, vehicle] : state.components.vehicles) {
    VehicleInput& input = vehicle.state.input;
    if (input.ticks == 0 || --input.ticks > 0) continue;
    const VehicleInput stop = {.brake = 1};
    if (std::exchange(input, stop) != stop) Wake(state, body);
  }
}

}  // namespace physd::internal
