// The constraints that a step has to solve, and the islands that they make of
// the awake bodies. Those are found only if somebody asks.
#ifndef PHYSD_CORE_DYNAMICS_CONSTRAINT_GRAPH_H_
#define PHYSD_CORE_DYNAMICS_CONSTRAINT_GRAPH_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/arena.h"
#include "core/dynamics/joints/joint_list.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/worker_group.h"
#include "core/state/manifold_bins.h"
#include "core/state/state.h"

namespace physd::internal {

class ScalarConstraint;

struct GraphSizes {
  void Add(const GraphSizes& more) {
    bodies += more.bodies;
    manifolds += more.manifolds;
    joints += more.joints;
    touching += more.touching;
    anchors += more.anchors;
    scalars += more.scalars;
    scalar_work += more.scalar_work;
  }
  // About in proportion to the iterative solver's time.
  size_t work() const {
    return bodies / 2 + manifolds + 2 * joints + scalar_work;
  }

  uint32_t bodies = 0;
  uint32_t manifolds = 0;
  uint32_t joints = 0;
  // Of the manifolds, as of the last step.
  uint32_t touching = 0;
  // Of the joints, those with a side that is not dynamic.
  uint32_t anchors = 0;
  // The scalar constraints, and the sum of their work.
  uint32_t scalars = 0;
  uint32_t scalar_work = 0;
};

class ConstraintGraph {
 public:
  // The arguments must last until the step's groups are built. The islands lie
  // in `arena`.
  void Reset(const State& state, const JointList& joints,
             PerWorker<ManifoldBins>& bins,
             std::span<ScalarConstraint* const> scalars, Arena& arena);

  const GraphSizes& sizes() const { return sizes_; }
  uint64_t colors() const { return contact_colors_ | joint_colors_; }
  // As in ManifoldBins, of all workers.
  uint16_t flags() const { return flags_; }
  // Whether the world and all its awake joints are.
  bool planar() const { return planar_; }

  // Both in order of colour. They are what is left to the iterative solver.
  template <typename Visit>
  void ForEachList(Visit visit) const {
    for (uint64_t colors = contact_colors_; colors != 0; colors &= colors - 1) {
      bins_->ForEach([&](ManifoldBins& of_worker) {
        for (auto& list : of_worker.lists[std::countr_zero(colors)])
          visit(list);
      });
    }
  }
  // Calls visit(manifolds, first) for the parts of those lists that hold the
  // manifolds from `begin` to `end`. `first` counts those before the part.
  template <typename Visit>
  void ForEachPart(size_t begin, size_t end, Visit visit) const {
    size_t first = 0;
    ForEachList([&](const ArenaList<ListedManifold>& list) {
      const size_t low = std::max(begin, first);
      const size_t high = std::min(end, first + list.size());
      if (low < high) visit(list.items().subspan(low - first, high - low), low);
      first += list.size();
    });
  }
  std::span<const ListedJoint> joints() const { return joints_; }
  std::span<ScalarConstraint* const> scalars() const { return scalars_; }

  // These take constraints away from the iterative solver. Islands that were
  // found before still count them.
  template <typename IsTaken>
  void TakeManifolds(IsTaken is_taken) {
    ForEachList([&](ArenaList<ListedManifold>& list) {
      sizes_.manifolds -= list.EraseIf(is_taken);
    });
  }
  template <typename IsTaken>
  void TakeJoints(IsTaken is_taken) {
    kept_joints_.assign(joints_.begin(), joints_.end());
    sizes_.joints -= std::erase_if(kept_joints_, is_taken);
    joints_ = kept_joints_;
  }

  // Call it before any is taken, and before the rest.
  void FindIslands(WorkerGroup& workers);
  // The least slot of the island, or 0 for a shared slot.
  uint32_t IslandOf(uint32_t slot) const { return parents_[slot]; }
  const GraphSizes& SizesOf(uint32_t island) const { return islands_[island]; }
  // Slot 0 and the kinematic bodies that constraints name.
  std::span<const uint32_t> shared_slots() const { return shared_slots_; }
  // For a dynamic body with a joint, without reading its record.
  uint32_t SlotOf(uint32_t body) const { return slot_of_body_[body]; }

 private:
  // What a body has as side b of manifolds, or as the dynamic side of joints:
  // their count in the low half, and that of GraphSizes::touching or anchors in
  // the high one.
  struct Tally {
    uint64_t manifolds = 0;
    uint64_t joints = 0;
  };

  // These run on several threads at once if `kShared`.
  template <bool kShared>
  void LinkManifolds(ManifoldBins& bins);
  template <bool kShared>
  void LinkJoints(std::span<const ListedJoint> joints);
  void LinkScalars();
  void SumIslands();

  const State* state_ = nullptr;
  PerWorker<ManifoldBins>* bins_ = nullptr;
  Arena* arena_ = nullptr;
  std::span<const ListedJoint> joints_;
  std::vector<ListedJoint> kept_joints_;
  std::span<ScalarConstraint* const> scalars_;
  GraphSizes sizes_;
  uint64_t contact_colors_ = 0;
  uint64_t joint_colors_ = 0;
  uint16_t flags_ = 0;
  bool planar_ = false;

  bool has_islands_ = false;
  std::vector<uint32_t> slot_of_body_;
  // By slot.
  std::span<uint32_t> parents_;
  std::span<Tally> tallies_;
  std::span<GraphSizes> islands_;
  std::vector<uint32_t> shared_slots_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_CONSTRAINT_GRAPH_H_
