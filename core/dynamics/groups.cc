#include "core/dynamics/groups.h"

#include <algorithm>
#include <array>
#include <utility>

namespace physd::internal {

namespace {

// A larger group leaves the cache, and a smaller one has half-empty blocks.
constexpr size_t kMostGroupWork = 1500;
constexpr size_t kLeastGroupWork = 300;
// After a search that found one great island.
constexpr int kStepsBetweenSearches = 16;
constexpr size_t kMostSharedSlots = 128;
// What a direct system adds to its island's work, for each body.
constexpr size_t kDirectWork = 20;
// `max_effort` is at most 2^8.
constexpr size_t kMostDoublings = 8;

}  // namespace

size_t Groups::WeighIslands() {
  work_of_island_.assign(state_->awake_bodies.size(), 0);
  for (const DirectSystem& system : plan_->systems()) {
    work_of_island_[graph_->IslandOf(state_->bodies[system.bodies[0]].slot)] +=
        kDirectWork * system.bodies.size();
  }
  size_t sum = 0;
  for (uint32_t slot = 1; slot < work_of_island_.size(); ++slot) {
    if (graph_->IslandOf(slot) != slot) continue;
    work_of_island_[slot] += graph_->SizesOf(slot).work();
    sum += work_of_island_[slot] << plan_->DoublingsOf(slot);
  }
  return sum;
}

uint32_t Groups::AddGroup(int doublings) {
  groups_.push_back({.flags = graph_->flags(),
                     .doublings = static_cast<uint8_t>(doublings),
                     .planar = graph_->planar()});
  sizes_.emplace_back();
  return groups_.size() - 1;
}

bool Groups::PackIslands(size_t work, int workers, bool all_for_team) {
  const size_t share = work / workers;
  const size_t groups_each = share / kMostGroupWork + 1;
  const size_t target = std::max(share / groups_each, kLeastGroupWork);
  group_of_slot_.resize(work_of_island_.size());
  groups_.clear();
  sizes_.clear();
  for (int doublings = 0; doublings <= plan_->most_doublings(); ++doublings)
    AddGroup(doublings);
  // By doublings, the group for one worker that takes more islands, or 0.
  std::array<uint32_t, kMostDoublings + 1> open = {};
  size_t largest = 0;
  for (uint32_t slot = 1; slot < group_of_slot_.size(); ++slot) {
    if (const uint32_t island = graph_->IslandOf(slot); island != slot) {
      group_of_slot_[slot] = group_of_slot_[island];
      continue;
    }
    const int doublings = plan_->DoublingsOf(slot);
    const size_t island = work_of_island_[slot];
    largest = std::max(largest, island);
    const bool for_team = all_for_team || 4 * (island << doublings) > 5 * share;
    uint32_t& last = open[doublings];
    if (!for_team && (last == 0 || sizes_[last].work + island / 2 > target))
      last = AddGroup(doublings);
    const uint32_t group = for_team ? doublings : last;
    group_of_slot_[slot] = group;
    sizes_[group].bodies += graph_->SizesOf(slot).bodies;
    sizes_[group].manifolds += graph_->SizesOf(slot).manifolds;
    sizes_[group].joints += graph_->SizesOf(slot).joints;
    sizes_[group].work += island;
  }
  return 4 * largest < 3 * work;
}

uint32_t Groups::GroupOf(const DirectSystem& system) const {
  return group_of_slot_[state_->bodies[system.bodies[0]].slot];
}

void Groups::LayOutGroups() {
  for (const DirectSystem& system : plan_->systems()) {
    Sizes& sizes = sizes_[GroupOf(system)];
    sizes.manifolds -= system.manifolds.size();
    sizes.joints -= system.joints.size();
    ++sizes.systems;
  }
  own_slots_.resize(group_of_slot_.size());
  place_of_slot_.resize(group_of_slot_.size());
  joints_.resize(graph_->joints().size());
  Sizes first;
  for (size_t i = 0; i < groups_.size(); ++i) {
    const Sizes sizes = std::exchange(sizes_[i], first);
    Group& group = groups_[i];
    group.manifolds =
        std::span(manifolds_).subspan(first.manifolds, sizes.manifolds);
    group.joints = std::span(joints_).subspan(first.joints, sizes.joints);
    group.systems = std::span(systems_).subspan(first.systems, sizes.systems);
    group.shared_slots = graph_->shared_slots();
    group.own_slots = std::span(own_slots_).subspan(first.bodies, sizes.bodies);
    group.place_of_slot = place_of_slot_.data();
    first = {first.bodies + sizes.bodies, first.manifolds + sizes.manifolds,
             first.joints + sizes.joints, first.systems + sizes.systems};
  }
}

void Groups::FillGroups() {
  const std::span<const uint32_t> shared = graph_->shared_slots();
  for (uint32_t i = 0; i < shared.size(); ++i) place_of_slot_[shared[i]] = i;
  for (uint32_t slot = 1; slot < group_of_slot_.size(); ++slot) {
    if (graph_->IslandOf(slot) == 0) continue;
    const uint32_t group = group_of_slot_[slot];
    uint32_t& entry = own_slots_[sizes_[group].bodies++];
    entry = slot;
    place_of_slot_[slot] =
        shared.size() + (&entry - groups_[group].own_slots.data());
  }
  graph_->ForEachList([&](std::vector<ListedManifold>& list) {
    for (const ListedManifold& listed : list)
      manifolds_[sizes_[group_of_slot_[listed.slot_b]].manifolds++] = listed;
    list.clear();
  });
  for (const ListedJoint& listed : graph_->joints())
    joints_[sizes_[group_of_slot_[graph_->SlotOf(listed.body)]].joints++] =
        listed;
  for (const DirectSystem& system : plan_->systems())
    systems_[sizes_[GroupOf(system)].systems++] = &system;
}

void Groups::KeepWhole() {
  auto next = manifolds_.begin();
  graph_->ForEachList([&](std::vector<ListedManifold>& list) {
    next = std::ranges::copy(list, next).out;
    list.clear();
  });
  std::ranges::transform(plan_->systems(), systems_.begin(),
                         [](const DirectSystem& system) { return &system; });
  groups_.assign(1, {.manifolds = manifolds_,
                     .joints = graph_->joints(),
                     .systems = systems_,
                     .flags = graph_->flags(),
                     .planar = graph_->planar()});
}

void Groups::Build(const State& state, ConstraintGraph& graph,
                   const EffortPlan& plan, int workers) {
  state_ = &state;
  graph_ = &graph;
  plan_ = &plan;
  manifolds_.resize(graph.sizes().manifolds);
  systems_.resize(plan.systems().size());
  // Islands with different substeps cannot share a group.
  const bool must_part = plan.most_doublings() > 0;
  const size_t least_work =
      2 * (workers > 1 ? kLeastGroupWork : kMostGroupWork);
  const size_t work = graph.sizes().work() + kDirectWork * systems_.size();
  if (!must_part &&
      (work < least_work || state.HasSubstepCode() || --steps_to_skip_ > 0))
    return KeepWhole();
  graph.FindIslands();
  // Users' code sees the whole world in every substep.
  const bool all_for_team =
      state.HasSubstepCode() || graph.shared_slots().size() > kMostSharedSlots;
  const bool worthwhile =
      PackIslands(WeighIslands(), workers, all_for_team) && !all_for_team;
  steps_to_skip_ = worthwhile ? 0 : kStepsBetweenSearches;
  if (!worthwhile && !must_part) return KeepWhole();
  LayOutGroups();
  FillGroups();
}

}  // namespace physd::internal
