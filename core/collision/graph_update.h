// Applies to the contact graph what the narrow phase has found: contacts that
// are new, that have parted or gone to sleep, and whose manifolds have changed.
//
// The work is split by what it writes, so no task needs a lock: the colours,
// the table of pairs, the lists of pairs, and a share of the colliders for each
// worker. Each task takes the changes in the same order, so the result is that
// of one thread.
#ifndef PHYSD_CORE_COLLISION_GRAPH_UPDATE_H_
#define PHYSD_CORE_COLLISION_GRAPH_UPDATE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/collision/broad_phase.h"
#include "core/collision/pairs/near_pair_update.h"
#include "core/parallel/worker_group.h"
#include "core/state/state.h"

namespace physd::internal {

// What has happened to one contact. It repeats the fields that most tasks need,
// so that they need not fetch the contact's own record.
struct ContactChange {
  // Runs of contacts are shuffled. Taken in order, a regular stack gets a
  // regular pattern of colours, and leans towards the side solved first.
  uint32_t Rank() const {
    return contact ^ ((contact >> 6) * 0x9E3779B1 >> 26);
  }
  bool stays_awake() const { return !parted && !asleep; }

  uint32_t contact;
  uint32_t collider_a;
  uint32_t collider_b;
  bool is_new = false;
  bool parted = false;
  bool asleep = false;
  bool touching : 1 = false;
  // Whether it has a manifold, and a body that sleeps.
  bool wakes : 1 = false;
  uint64_t spare_colors = 0;
};

// `changes` are in order of rank. `demoted` has the near pairs of those that
// have parted, whose records are left for the caller to free.
void UpdateGraph(State& state, PairFinder& finder, NearPairUpdater& updater,
                 std::span<const ContactChange> changes,
                 std::span<const NearPair> demoted, WorkerGroup& workers);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_GRAPH_UPDATE_H_
