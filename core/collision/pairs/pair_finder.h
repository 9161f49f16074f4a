// Keeps the list of near pairs, with no table of those that exist.
//
// Each collider has the bounds with which it last searched. Two colliders that
// may meet have a near pair exactly if those bounds overlap, they have no
// Contact, and one is awake. So a search adds what did not overlap before, and
// retires what no longer does. Emptying a collider's searched bounds retires
// all its near pairs, and has them found anew: that serves edits and waking.
#ifndef PHYSD_CORE_COLLISION_PAIRS_PAIR_FINDER_H_
#define PHYSD_CORE_COLLISION_PAIRS_PAIR_FINDER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/collision/pairs/near_pair.h"
#include "core/parallel/per_worker.h"
#include "core/state/state.h"
#include "physd/world.h"

namespace physd::internal {

// See World::TryStep.
struct PairLimit {
  size_t most;
  AdmitPairs admit;
};

class PairFinder {
 public:
  void MakeRoom(size_t colliders);

  // The collider's bounds have changed.
  void NoteMove(uint32_t collider) {
    if (std::exchange(has_moved_[collider], 1) == 0) moved_.push_back(collider);
  }
  void NoteMoves(std::span<const uint32_t> colliders);
  // Has its near pairs made anew, with the bounds that it has.
  void Revisit(uint32_t collider) {
    Forget(collider);
    NoteMove(collider);
  }
  // The same, once it is noted as moved. Different workers
  // may call this for different colliders.
  void Forget(uint32_t collider) { searched_[collider] = {}; }
  bool has_moves() const { return !moved_.empty(); }

  // Brings the pairs of the colliders that moved up to date. Pairs that are
  // only reported get their Contact at once. If the limit does not allow them
  // all, it changes nothing and returns false.
  bool Run(State& state, Proxies& proxies, const PairLimit& limit,
           WorkerGroup& workers);

  // In no order. It may hold pairs that the next search will retire.
  std::span<NearPair> near_pairs() { return near_pairs_; }
  std::span<const NearPair> near_pairs() const { return near_pairs_; }
  // Whether the two have a near pair unless they have a Contact.
  bool AreNear(uint32_t first, uint32_t second) const {
    return searched_[first].Overlaps(searched_[second]);
  }
  // For a pair that has lost its Contact, or is being loaded.
  void AddIfNear(const NearPair& pair) {
    if (AreNear(pair.collider_a, pair.collider_b)) near_pairs_.push_back(pair);
  }
  // `places` are in ascending order.
  void Remove(std::span<const uint32_t> places);

  // Writes or reads all but the pairs. Reading goes before ListMoved.
  static void Transfer(auto& archive, auto& self) {
    for (size_t i = 0; i < self.searched_.size(); ++i)
      archive(self.searched_[i], self.has_moved_[i]);
  }
  void ListMoved();

 private:
  struct Worker {
    size_t count() const { return found.size() + overlaps.size(); }

    std::vector<uint32_t> retired;
    std::vector<NearPair> found;
    // By PairKey, those that are only reported.
    std::vector<uint64_t> overlaps;
  };

  void FindRetired(const State& state, const Proxies& proxies, size_t begin,
                   size_t end, std::vector<uint32_t>& retired) const;
  void Consider(const State& state, const Proxies& proxies, uint32_t first,
                uint32_t second, Worker& worker) const;
  void Sift(const State& state, const Proxies& proxies,
            std::span<const uint32_t> searchers,
            std::span<const uint32_t> found, Worker& worker) const;
  template <typename Visit>
  void Search(const State& state, const Proxies& proxies, BodyType tree,
              std::span<const uint32_t> colliders, Visit visit) const;
  bool SearchAll(const State& state, const Proxies& proxies, size_t room,
                 WorkerGroup& workers);
  NewPairs MeasureFound(const State& state);
  void NoteSearched(const State& state, Proxies& proxies, WorkerGroup& workers);
  void ApplyFound(State& state);

  std::vector<NearPair> near_pairs_;
  // By collider.
  std::vector<Bounds> searched_;
  std::vector<uint8_t> has_moved_;
  std::vector<uint32_t> moved_;
  // Scratch space, which is empty between searches.
  std::vector<uint32_t> retired_;
  PerWorker<Worker> workers_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_PAIRS_PAIR_FINDER_H_
