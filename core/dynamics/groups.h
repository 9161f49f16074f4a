// Islands do not affect each other within a step, so small ones are packed into
// groups that one worker solves from start to end: within its cache, and with
// no waiting between colours. No result depends on the grouping.
#ifndef PHYSD_CORE_DYNAMICS_GROUPS_H_
#define PHYSD_CORE_DYNAMICS_GROUPS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/dynamics/constraint_graph.h"
#include "core/dynamics/effort/effort_plan.h"
#include "core/state/state.h"

namespace physd::internal {

struct Group {
  // Both in order of colour.
  std::span<ListedManifold> manifolds;
  std::span<const ListedJoint> joints;
  std::span<const DirectSystem* const> systems;
  // In the order in which the step listed them.
  std::span<ScalarConstraint* const> scalars;
  // Slot 0 and the kinematic bodies that constraints name. Every group has its
  // own copy of these, ahead of its own slots.
  std::span<const uint32_t> shared_slots;
  std::span<const uint32_t> own_slots;
  // By slot, the place among those. Null if the group is the whole world, and
  // then both lists are empty.
  const uint32_t* place_of_slot = nullptr;
  // As in ManifoldBins, of the whole world.
  uint16_t flags = 0;
  // How often the substeps of all its islands are doubled.
  uint8_t doublings = 0;
  // Whether the planar kernels solve it.
  bool planar = false;
};

class Groups {
 public:
  // Empties the graph's lists of manifolds.
  void Build(const State& state, ConstraintGraph& graph, const EffortPlan& plan,
             Arena& arena, WorkerGroup& workers);

  std::span<const Group> all() const { return groups_; }
  // The first of them, which all workers solve together: one for each count of
  // doublings from none up. They may be empty.
  std::span<const Group> for_team() const {
    return all().first(plan_->most_doublings() + 1);
  }

 private:
  struct Sizes {
    uint32_t bodies = 0;
    uint32_t manifolds = 0;
    uint32_t joints = 0;
    uint32_t systems = 0;
    uint32_t scalars = 0;
    size_t work = 0;
  };

  // Where the next constraints go.
  struct Cursor {
    uint32_t manifolds = 0;
    uint32_t joints = 0;
  };

  size_t WeighIslands();
  uint32_t AddGroup(int doublings);
  // Returns false if one group would have nearly all the work.
  bool PackIslands(size_t work, int workers, bool all_for_team);
  uint32_t GroupOf(const DirectSystem& system) const;
  void LayOutGroups();
  void PlaceBodies();
  void DealConstraints(WorkerGroup& workers);
  void FillGroups(WorkerGroup& workers);
  void KeepWhole(WorkerGroup& workers);
  void Divide(ConstraintGraph& graph, WorkerGroup& workers);

  // These hold during a build.
  const State* state_ = nullptr;
  const ConstraintGraph* graph_ = nullptr;
  const EffortPlan* plan_ = nullptr;
  Arena* arena_ = nullptr;
  // By slot, in the arena.
  std::span<size_t> work_of_island_;
  std::span<uint32_t> group_of_slot_;

  int steps_to_skip_ = 0;
  // By slot.
  std::vector<uint32_t> place_of_slot_;
  // By group: its sizes, and later where its next items go.
  std::vector<Sizes> sizes_;
  // By piece of the lists, and then by group.
  std::vector<Cursor> cursors_;

  std::vector<uint32_t> own_slots_;
  std::vector<ListedManifold> manifolds_;
  std::vector<ListedJoint> joints_;
  std::vector<const DirectSystem*> systems_;
  std::vector<ScalarConstraint*> scalars_;
  std::vector<Group> groups_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_GROUPS_H_
