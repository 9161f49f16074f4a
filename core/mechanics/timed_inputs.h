// Inputs of characters and vehicles that last a given number of steps, so that
// nothing runs on when its controller has gone.
#ifndef PHYSD_CORE_MECHANICS_TIMED_INPUTS_H_
#define PHYSD_CORE_MECHANICS_TIMED_INPUTS_H_

#include "core/state/state.h"

namespace physd::internal {

bool HasTimedInputs(const State& state);

// At the end of a step.
void CountDownInputs(State& state);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_TIMED_INPUTS_H_
