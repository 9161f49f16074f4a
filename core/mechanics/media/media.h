// Finds what water and fields do to bodies in one step.
#ifndef PHYSD_CORE_MECHANICS_MEDIA_MEDIA_H_
#define PHYSD_CORE_MECHANICS_MEDIA_MEDIA_H_

#include <cstdint>
#include <vector>

#include "core/mechanics/loads.h"
#include "core/parallel/worker_group.h"

namespace physd::internal {

// Wakes the sleepers near a medium that is new, edited or moving.
void WakeInMedia(State& state);

class Media {
 public:
  // Lists the loads on awake dynamic bodies, and renews the submersions.
  void Run(State& state, WorkerGroup& workers,
           std::vector<LoadConstraint>& loads);

 private:
  struct Effect {
    Load load;
    Submersion submersion;
    bool pushes = false;
    // Whether a flow carries it, which may be slower than its speed for sleep.
    bool drifts = false;
  };

  void ListBodies(const State& state);
  static Effect EffectOn(const State& state, uint32_t index);

  std::vector<uint32_t> bodies_;
  std::vector<Effect> effects_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_MEDIA_MEDIA_H_
