#include "core/world/step_context.h"

#include <algorithm>
#include <utility>

#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

constexpr size_t kLeastLargeWork = 2000;
// A step with less is over before another thread could be woken.
constexpr size_t kLeastWorkForHelpers = 1000;
// What colliding a pair with a mesh adds to a step's time, in the same units.
constexpr size_t kMeshCollisionWork = 5;

// About in proportion to a step's time and scratch space.
size_t WorkOf(const Simulation& simulation) {
  const State& state = simulation.state;
  return state.awake_bodies.size() + state.awake_contacts.size() +
         simulation.broad_phase.pairs().near_pairs().size() / 8 +
         state.awake_overlaps.size() + state.awake_joints.size();
}

std::unique_ptr<StepContext>& ContextOfThread() {
  thread_local std::unique_ptr<StepContext> context;
  return context;
}

}  // namespace

bool IsWorthSharing(const Simulation& simulation) {
  return WorkOf(simulation) + kMeshCollisionWork * simulation.mesh_collisions +
             simulation.scalar_work >=
         kLeastWorkForHelpers;
}

std::unique_ptr<StepContext> BorrowStepContext(Simulation& simulation) {
  std::unique_ptr<StepContext> context =
      std::move(WorkOf(simulation) < kLeastLargeWork ? ContextOfThread()
                                                     : simulation.context);
  if (context == nullptr) context = std::make_unique<StepContext>();
  NoteWork(simulation, *context);
  return context;
}

void NoteWork(const Simulation& simulation, StepContext& context) {
  context.most_work = std::max(context.most_work, WorkOf(simulation));
}

void ReturnStepContext(Simulation& simulation,
                       std::unique_ptr<StepContext> context) {
  const bool small = context->most_work < kLeastLargeWork;
  (small ? ContextOfThread() : simulation.context) = std::move(context);
}

// A world with nothing awake may not be stepped again for long.
void TrimMemory(Simulation& simulation) {
  TrimContacts(simulation.state);
  if (simulation.context != nullptr &&
      (simulation.state.awake_bodies.size() == 1 ||
       4 * WorkOf(simulation) < simulation.context->most_work))
    simulation.context.reset();
}

}  // namespace physd::internal
