// The narrow phase of a step: brings every awake pair's manifolds up to date,
// wakes what they reach, and hands them to the solver by colour.
#ifndef PHYSD_CORE_COLLISION_NARROW_PHASE_H_
#define PHYSD_CORE_COLLISION_NARROW_PHASE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/kind_batches.h"
#include "core/collision/broad_phase.h"
#include "core/collision/collide.h"
#include "core/collision/contact_update.h"
#include "core/collision/ghosts/buried_contacts.h"
#include "core/collision/graph_update.h"
#include "core/collision/pairs/near_pair_update.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/worker_group.h"
#include "core/state/manifold_bins.h"
#include "core/state/state.h"

namespace physd::internal {

class NarrowPhase {
 public:
  // The bins' lists lie in `arena`.
  void Run(State& state, BroadPhase& broad_phase, Arena& arena,
           WorkerGroup& workers);

  PerWorker<ManifoldBins>& bins() { return bins_; }
  // Contacts that were touching and have lost or gained a manifold.
  std::vector<uint32_t>& touch_candidates() { return touch_candidates_; }
  // The bodies, in order, that the level may reach deep into: see Intrudes.
  const std::vector<uint32_t>& intruded() const { return intruded_; }
  // How many contacts with a mesh it could not recycle.
  size_t mesh_collisions() const { return mesh_collisions_; }

 private:
  struct Worker {
    Collision scratch;
    std::vector<ContactChange> changes;
    std::vector<NearPair> demoted;
    std::vector<uint32_t> near_level;
    std::vector<uint32_t> intruded;
    size_t mesh_collisions = 0;
  };

  // So many contacts are recycled at once. Those that are due are collided once
  // there are enough for long runs of a kind, and while they are still cached.
  static constexpr size_t kBlock = 32;
  using DueContacts = KindBatches<uint32_t, 8 * kBlock>;

  void Recycle(State& state, std::span<const AwakeContact> rest, size_t count,
               int worker, DueContacts& due);
  void UpdateRange(State& state, std::span<const AwakeContact> range,
                   int worker);
  void UpdateAll(State& state, std::span<const AwakeContact> contacts,
                 WorkerGroup& workers);
  void CollideAnew(State& state, const DueContacts& due, int worker);
  void AddPromoted(State& state, const PairFinder& finder,
                   WorkerGroup& workers);
  void Fill(State& state, const Promotion& promotion, const NearPair& pair,
            uint32_t position, int worker);
  void Finish(State& state, uint32_t index, Contact& contact,
              const ContactUpdate& update, float gap, int worker);
  void NoteChange(const State& state, uint32_t index, const Contact& contact,
                  const ContactUpdate& update, int worker);
  void Submit(State& state, Contact& contact, const Body& a, const Body& b,
              int worker);
  // Returns how many awake contacts are up to date. The rest have just been
  // woken.
  size_t ApplyChanges(State& state, BroadPhase& broad_phase,
                      WorkerGroup& workers);
  void SubmitChanged(State& state, WorkerGroup& workers);

  // It holds during a step.
  const Proxy* proxies_ = nullptr;
  NearPairUpdater near_pairs_;
  PerWorker<Worker> workers_;
  PerWorker<ManifoldBins> bins_;
  std::vector<ContactChange> changes_;
  std::vector<NearPair> demoted_;
  std::vector<uint32_t> touch_candidates_;
  std::vector<uint32_t> intruded_;
  size_t mesh_collisions_ = 0;
  BuriedContacts buried_contacts_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_NARROW_PHASE_H_
