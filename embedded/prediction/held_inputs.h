// A player who steers in one tick most likely does so in the next. These pick
// the commands of a batch that go on in that way. A jump, an impulse or an edit
// happens once.
#ifndef PHYSD_EMBEDDED_PREDICTION_HELD_INPUTS_H_
#define PHYSD_EMBEDDED_PREDICTION_HELD_INPUTS_H_

#include <cstdint>

#include "server/sim/commands/batch.h"

namespace physd::embedded {

// Adds those that would run out by themselves, unless they had done so `age`
// ticks after their first step. The world holds the others already.
void HoldExpiring(const server::Commands& batch, uint64_t age,
                  server::Commands& held);

// Adds the inputs of characters and vehicles, as they are after `steps` steps,
// for a world that was made from frames and so has none.
void HoldSteering(const server::Commands& batch, uint64_t steps,
                  server::Commands& held);

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_HELD_INPUTS_H_
