// The first half of the narrow phase: measures the near pairs that have used up
// their room, and lists those that may touch in this step.
#ifndef PHYSD_CORE_COLLISION_PAIRS_NEAR_PAIR_UPDATE_H_
#define PHYSD_CORE_COLLISION_PAIRS_NEAR_PAIR_UPDATE_H_

#include <vector>

#include "core/collision/broad_phase.h"
#include "core/collision/collide.h"

namespace physd::internal {

// A near pair that is to have a Contact.
struct Promotion {
  uint64_t key() const { return PairKey(collider_a, collider_b); }

  uint32_t collider_a;
  uint32_t collider_b;
  // In the list of near pairs.
  uint32_t place;
  // The Contact, with the manifolds that were found. If it is null, the pair is
  // collided again, with the same result.
  Contact* draft;
};

class NearPairUpdater {
 public:
  // Adds to `intruded` the bodies for which Intrudes holds.
  void Run(const State& state, BroadPhase& broad_phase, WorkerGroup& workers,
           std::vector<uint32_t>& intruded);

  // In order of their keys. Their near pairs stay until RemovePromoted.
  std::span<const Promotion> promotions() const { return promotions_; }
  void RemovePromoted(PairFinder& finder);

 private:
  static constexpr size_t kChunk = 512;
  // More would only add to the memory of a world's first step.
  static constexpr size_t kMostDrafts = 256;

  struct Worker {
    Collision scratch;
    std::vector<Promotion> promotions;
    std::vector<Contact> drafts;
    // The places of the pairs that are no longer to be near ones.
    std::vector<uint32_t> places;
    std::vector<uint32_t> near_level;
    std::vector<uint32_t> intruded;
  };

  static void Promote(const State& state, const PairFinder& finder,
                      const CollisionQuery& query, uint32_t place,
                      Worker& worker);
  static void Measure(const State& state, BroadPhase& broad_phase,
                      const CollisionQuery& query, uint32_t place,
                      Worker& worker);
  static void UpdateChunk(const State& state, BroadPhase& broad_phase,
                          size_t begin, size_t end, Worker& worker);

  PerWorker<Worker> workers_;
  std::vector<Promotion> promotions_;
};

// The near pair that stands for a contact which was collided, and had no patch.
NearPair NearPairOf(const State& state, const Proxy* proxies,
                    const Contact& contact);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_PAIRS_NEAR_PAIR_UPDATE_H_
