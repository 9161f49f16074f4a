// What attachments, vehicles, couplings, water, fields and forces do around the
// solver, in the order of a step.
#ifndef PHYSD_CORE_MECHANICS_MECHANICS_H_
#define PHYSD_CORE_MECHANICS_MECHANICS_H_

#include <span>
#include <vector>

#include "core/dynamics/islands.h"
#include "core/mechanics/attachments.h"
#include "core/mechanics/characters/controller.h"
#include "core/mechanics/couplings.h"
#include "core/mechanics/media/media.h"
#include "core/mechanics/vehicles/vehicles.h"

namespace physd::internal {

// Whether a step has any of that to do.
bool HasMechanics(const State& state);

// It remembers nothing from one step to the next.
class Mechanics {
 public:
  void Begin(State& state);
  Attachments& attachments() { return attachments_; }
  CharacterEffects& characters() { return characters_; }

  // Before the narrow phase, which then finds the contacts of what this wakes.
  void WakeBodies(State& state, const BroadPhase& broad_phase,
                  WorkerGroup& workers);
  // After it, when no more bodies will wake. The list lasts until the next
  // Begin.
  std::span<ScalarConstraint* const> ListConstraints(
      State& state, const BroadPhase& broad_phase, WorkerGroup& workers);
  // Once the bodies are where they end the step. It adds the couplings that
  // break.
  void End(State& state, BroadPhase& broad_phase,
           std::vector<uint32_t>& broken_joints);

  IslandLinks links() const { return {scalars_, characters_.carriers}; }
  // After islands have gone to sleep: stops the bodies that rode them.
  void StopRiders(State& state) const;

 private:
  Attachments attachments_;
  CharacterEffects characters_;
  Vehicles vehicles_;
  Media media_;
  std::vector<LoadConstraint> loads_;
  std::vector<CouplingConstraint> couplings_;
  std::vector<SpeedLimit> speed_limits_;
  std::vector<ScalarConstraint*> scalars_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_MECHANICS_H_
