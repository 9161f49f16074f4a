// Finds the pairs of colliders whose padded bounds overlap. Static, kinematic
// and dynamic colliders have a tree each, and only those that moved search.
#ifndef PHYSD_CORE_COLLISION_BROAD_PHASE_H_
#define PHYSD_CORE_COLLISION_BROAD_PHASE_H_

#include <array>
#include <span>
#include <vector>

#include "core/collision/pairs/pair_finder.h"
#include "core/collision/pairs/proxies.h"
#include "core/parallel/per_worker.h"
#include "core/state/state.h"

namespace physd::internal {

class Forecast;

class BroadPhase {
 public:
  // Edits take effect in the trees at once, so that queries see them.
  void Insert(State& state, uint32_t collider);
  void Remove(uint32_t collider);
  void Update(State& state, uint32_t collider);
  // Has the collider look for pairs again, although it has not moved.
  void Revisit(uint32_t collider) { pairs_.Revisit(collider); }

  // Makes a body's bounds hold its next step, and also `path`: where its centre
  // has been, relative to where it is. Bodies may follow on different workers
  // at once, and the trees catch up in ApplyMoves. Returns whether the body may
  // have been near static or kinematic solids since it was last followed.
  bool Follow(State& state, const Body& body, const Bounds& path, int worker);
  void ApplyMoves(State& state, RunTasks run = RunInTurn);
  void ApplyMoves(State& state, WorkerGroup& workers);
  void Fit(const WorkerGroup& workers) { workers_.Fit(workers); }
  // Lets the near pairs of a body that has gone to sleep be retired.
  void NoteAsleep(const Body& body);
  // See ProxyMarks::near_level.
  void NoteNearLevel(uint32_t collider) {
    proxies_.marks[collider].near_level = true;
  }

  // See PairFinder::Run.
  bool FindPairs(State& state, const PairLimit& limit, WorkerGroup& workers);
  PairFinder& pairs() { return pairs_; }
  const PairFinder& pairs() const { return pairs_; }
  // By collider.
  const Proxy* proxies() const { return proxies_.of_collider.data(); }

  // See ProxyMarks::awake.
  bool IsAwake(uint32_t collider) const {
    return proxies_.marks[collider].awake;
  }

  // Whether a search would find the collider where it is.
  bool Holds(const State& state, uint32_t collider) const;

  bool has_moves() const { return pairs_.has_moves(); }
  const Bvh& tree(BodyType type) const { return proxies_.tree(type); }
  // The trees' coordinates are relative to this.
  const DVec3& origin() const { return origin_; }

  // Writes or reads all that results depend on, but for the near pairs. Reading
  // goes between MakeRoom and Rebuild.
  static void Transfer(auto& archive, auto& self) {
    archive(self.origin_, self.far_moves_);
    for (size_t i = 0; i < self.rotations_.size(); ++i) {
      auto& proxy = self.proxies_.of_collider[i];
      archive(proxy.position, proxy.turned, proxy.travel, proxy.swing,
              proxy.start, self.rotations_[i], self.proxies_.marks[i].fast,
              self.proxies_.marks[i].awake);
    }
    PairFinder::Transfer(archive, self.pairs_);
  }
  void MakeRoom(const State& state);
  // Whether what has been read could have been written.
  bool IsPlausible() const;
  void Rebuild(const State& state);

 private:
  struct Worker {
    std::vector<uint32_t> moved;
  };

  struct MoveCounts {
    std::array<uint32_t, 3> in_tree = {};
    // Those that are far from the origin.
    uint32_t far = 0;
  };

  Bvh& TreeOf(uint32_t collider) {
    return proxies_.trees[proxies_.marks[collider].tree];
  }
  void Place(State& state, uint32_t collider);
  bool Track(const Body& body, const Collider& collider, uint32_t index,
             const Forecast& forecast);
  void NoteMove(const State& state, uint32_t collider);
  void DropRepeats();
  MoveCounts Stretch(const State& state, std::span<const uint32_t> colliders);
  void MoveMany(const State& state, RunTasks run);
  void Recenter(State& state);
  void RebuildWornTrees(const State& state, RunTasks run);

  Proxies proxies_;
  // By collider, its body's as it was last followed.
  std::vector<Quat> rotations_;
  PairFinder pairs_;
  // Insertions, and a share for each move, since a tree was built.
  std::array<size_t, 3> wear_ = {};
  // The least that RefitAll has returned since then.
  std::array<float, 3> least_cost_ = {kHuge, kHuge, kHuge};
  DVec3 origin_{0};
  uint64_t far_moves_ = 0;
  std::vector<uint32_t> followed_;
  // By collider. All are zero outside DropRepeats.
  std::vector<uint8_t> listed_;
  PerWorker<Worker> workers_;
};

// Gives a pair a contact outside the narrow phase, and returns its index.
uint32_t ForceContact(State& state, BroadPhase& broad_phase, uint32_t first,
                      uint32_t second);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_BROAD_PHASE_H_
