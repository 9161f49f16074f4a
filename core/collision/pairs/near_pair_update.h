// The first half of the narrow phase: measures the near pairs that have used up
// their room, and gives a Contact to those that may touch in this step.
#ifndef PHYSD_CORE_COLLISION_PAIRS_NEAR_PAIR_UPDATE_H_
#define PHYSD_CORE_COLLISION_PAIRS_NEAR_PAIR_UPDATE_H_

#include <vector>

#include "core/collision/broad_phase.h"
#include "core/collision/collide.h"

namespace physd::internal {

class NearPairUpdater {
 public:
  // Adds to `intruded` the bodies for which Intrudes holds.
  void Run(State& state, BroadPhase& broad_phase, WorkerGroup& workers,
           std::vector<uint32_t>& intruded);

 private:
  static constexpr size_t kChunk = 512;

  struct Worker {
    Collision scratch;
    // Places in the list of near pairs.
    std::vector<uint32_t> promoted;
    std::vector<uint32_t> near_level;
    std::vector<uint32_t> intruded;
  };

  static bool MayTouch(const State& state, const Proxy* proxies, NearPair& pair,
                       Worker& worker);
  static void UpdateChunk(const State& state, BroadPhase& broad_phase,
                          size_t begin, size_t end, Worker& worker);
  void Promote(State& state, PairFinder& finder);

  PerWorker<Worker> workers_;
  std::vector<uint32_t> places_;
  std::vector<NearPair> promoted_;
};

// The near pair that stands for a contact which was collided, and had no patch.
NearPair NearPairOf(const State& state, const Proxy* proxies,
                    const Contact& contact);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_PAIRS_NEAR_PAIR_UPDATE_H_
