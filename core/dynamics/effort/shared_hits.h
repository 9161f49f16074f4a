// Finds the small islands in which several constraints are about to share a
// hit, as the legs of a table do when it lands flat.
//
// The iterative solver takes those constraints one after another. The first leg
// stops its own corner, which sets the table spinning, and its friction turns
// that spin into a sideways kick before the others have acted. The kick stays,
// since friction is strong only during the hit. More substeps do not help, for
// the hit falls within one of any length. So such an island goes to the direct
// solver for that step, which finds all the impulses together.
//
// Only a hit whose outcome a player can foresee is worth that: a flat one, or
// two equal ones on a body at once. In any other, as in a pile or a ragdoll,
// nobody could tell the kick from the tumbling.
#ifndef PHYSD_CORE_DYNAMICS_EFFORT_SHARED_HITS_H_
#define PHYSD_CORE_DYNAMICS_EFFORT_SHARED_HITS_H_

#include <cstdint>
#include <vector>

#include "core/dynamics/constraint_graph.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/worker_group.h"
#include "core/state/state.h"
#include "core/state/strain.h"

namespace physd::internal {

class SharedHits {
 public:
  // Empties the bins' new hits, and adds the bodies of those islands to
  // `chosen`.
  void Choose(const State& state, PerWorker<ManifoldBins>& bins,
              ConstraintGraph& graph, WorkerGroup& workers,
              std::vector<uint32_t>& chosen);

 private:
  void GatherHits(PerWorker<ManifoldBins>& bins);
  void FindIslands(const State& state, ConstraintGraph& graph,
                   WorkerGroup& workers);

  std::vector<NewHit> hits_;
  // In rising order.
  std::vector<uint32_t> islands_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_EFFORT_SHARED_HITS_H_
