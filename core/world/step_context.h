// Lends a step its scratch space, and gives memory back once a world shrinks.
// No result depends on any of it.
#ifndef PHYSD_CORE_WORLD_STEP_CONTEXT_H_
#define PHYSD_CORE_WORLD_STEP_CONTEXT_H_

#include <cstddef>
#include <memory>

#include "core/world/simulation.h"

namespace physd::internal {

// Whether the next step is likely to gain from helpers.
bool IsWorthSharing(const Simulation& simulation);

// Small worlds that take turns on a thread share a context, which is then in
// its cache. The caller owns it meanwhile, since a user's code might step
// another world in the middle.
std::unique_ptr<StepContext> BorrowStepContext(Simulation& simulation);
// Call it whenever a phase may have found more work.
void NoteWork(const Simulation& simulation, StepContext& context);
// One that has grown large goes to the world, never back to the thread.
void ReturnStepContext(Simulation& simulation,
                       std::unique_ptr<StepContext> context);

// Frees what the world needed for far more work than it has now. It mostly
// takes constant time.
void TrimMemory(Simulation& simulation);

}  // namespace physd::internal

#endif  // PHYSD_CORE_WORLD_STEP_CONTEXT_H_
