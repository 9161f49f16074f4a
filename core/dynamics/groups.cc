#include "core/dynamics/groups.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/dynamics/scalar_constraint.h"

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
// The fewest constraints that are worth a thread of their own, to copy.
constexpr size_t kLeastPiece = 2048;
// `max_effort` is at most 2^8.
constexpr size_t kMostDoublings = 8;

}  // namespace

size_t Groups::WeighIslands() {
  work_of_island_ = arena_->AllocateFilled<size_t>(state_->awake_bodies.size());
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
  group_of_slot_ = arena_->AllocateFilled<uint32_t>(work_of_island_.size());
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
    sizes_[group].scalars += graph_->SizesOf(slot).scalars;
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
  scalars_.resize(graph_->scalars().size());
  Sizes first;
  for (size_t i = 0; i < groups_.size(); ++i) {
    const Sizes sizes = std::exchange(sizes_[i], first);
    Group& group = groups_[i];
    group.manifolds =
        std::span(manifolds_).subspan(first.manifolds, sizes.manifolds);
    group.joints = std::span(joints_).subspan(first.joints, sizes.joints);
    group.systems = std::span(systems_).subspan(first.systems, sizes.systems);
    group.scalars = std::span(scalars_).subspan(first.scalars, sizes.scalars);
    group.shared_slots = graph_->shared_slots();
    group.own_slots = std::span(own_slots_).subspan(first.bodies, sizes.bodies);
    group.place_of_slot = place_of_slot_.data();
    first = {first.bodies + sizes.bodies, first.manifolds + sizes.manifolds,
             first.joints + sizes.joints, first.systems + sizes.systems,
             first.scalars + sizes.scalars};
  }
}

void Groups::PlaceBodies() {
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
}

// The lists are cut into pieces. Each piece counts what it has for each group,
// which tells the later ones where theirs goes.
void Groups::DealConstraints(WorkerGroup& workers) {
  const size_t manifolds = graph_->sizes().manifolds;
  const std::span<const ListedJoint> joints = graph_->joints();
  const size_t pieces = std::min<size_t>(
      workers.size(), (manifolds + joints.size()) / kLeastPiece + 1);
  // Rows do not share a cache line.
  const size_t stride = groups_.size() + 8;
  const auto visit_piece = [&](size_t piece, size_t row, auto on_manifold,
                               auto on_joint) {
    Cursor* cursors = &cursors_[row * stride];
    graph_->ForEachPart(
        manifolds * piece / pieces, manifolds * (piece + 1) / pieces,
        [&](std::span<const ListedManifold> part, size_t /*first*/) {
          for (const ListedManifold listed : part)
            on_manifold(cursors[group_of_slot_[listed.slot_b]].manifolds++,
                        listed);
        });
    for (size_t i = joints.size() * piece / pieces;
         i < joints.size() * (piece + 1) / pieces; ++i)
      on_joint(cursors[group_of_slot_[graph_->SlotOf(joints[i].body)]].joints++,
               joints[i]);
  };
  cursors_.assign(pieces * stride, {});
  const auto skip = [](auto&&...) {};
  workers.ForEach(pieces - 1, 1, [&](size_t begin, size_t end, int /*worker*/) {
    for (size_t piece = begin; piece < end; ++piece)
      visit_piece(piece, piece + 1, skip, skip);
  });
  for (size_t group = 0; group < groups_.size(); ++group) {
    Cursor sum = {sizes_[group].manifolds, sizes_[group].joints};
    for (size_t i = group; i < cursors_.size(); i += stride)
      sum = cursors_[i] = {sum.manifolds + cursors_[i].manifolds,
                           sum.joints + cursors_[i].joints};
  }
  workers.ForEach(pieces, 1, [&](size_t begin, size_t end, int /*worker*/) {
    for (size_t piece = begin; piece < end; ++piece)
      visit_piece(
          piece, piece,
          [&](uint32_t place, const ListedManifold& listed) {
            manifolds_[place] = listed;
          },
          [&](uint32_t place, const ListedJoint& listed) {
            joints_[place] = listed;
          });
  });
}

void Groups::FillGroups(WorkerGroup& workers) {
  PlaceBodies();
  DealConstraints(workers);
  for (const DirectSystem& system : plan_->systems())
    systems_[sizes_[GroupOf(system)].systems++] = &system;
  for (ScalarConstraint* scalar : graph_->scalars())
    scalars_[sizes_[group_of_slot_[state_->bodies[scalar->body].slot]]
                 .scalars++] = scalar;
}

void Groups::KeepWhole(WorkerGroup& workers) {
  workers.ForEach(
      manifolds_.size(), kLeastPiece,
      [&](size_t begin, size_t end, int /*worker*/) {
        graph_->ForEachPart(
            begin, end,
            [&](std::span<const ListedManifold> part, size_t first) {
              std::ranges::copy(part, &manifolds_[first]);
            });
      });
  std::ranges::transform(plan_->systems(), systems_.begin(),
                         [](const DirectSystem& system) { return &system; });
  groups_.assign(1, {.manifolds = manifolds_,
                     .joints = graph_->joints(),
                     .systems = systems_,
                     .scalars = graph_->scalars(),
                     .flags = graph_->flags(),
                     .planar = graph_->planar()});
}

void Groups::Divide(ConstraintGraph& graph, WorkerGroup& workers) {
  const State& state = *state_;
  const EffortPlan& plan = *plan_;
  // Islands with different substeps cannot share a group.
  const bool must_part = plan.most_doublings() > 0;
  const size_t least_work =
      2 * (workers.size() > 1 ? kLeastGroupWork : kMostGroupWork);
  const size_t work = graph.sizes().work() + kDirectWork * systems_.size();
  // Bodies with no constraints are shared out well enough as they lie.
  const bool mostly_free = work < graph.sizes().bodies * 3 / 4;
  if (!must_part && (work < least_work || mostly_free ||
                     state.HasSubstepCode() || --steps_to_skip_ > 0))
    return KeepWhole(workers);
  graph.FindIslands(workers);
  // Users' code sees the whole world in every substep.
  const bool all_for_team =
      state.HasSubstepCode() || graph.shared_slots().size() > kMostSharedSlots;
  const bool worthwhile =
      PackIslands(WeighIslands(), workers.size(), all_for_team) &&
      !all_for_team;
  steps_to_skip_ = worthwhile ? 0 : kStepsBetweenSearches;
  if (!worthwhile && !must_part) return KeepWhole(workers);
  LayOutGroups();
  FillGroups(workers);
}

void Groups::Build(const State& state, ConstraintGraph& graph,
                   const EffortPlan& plan, Arena& arena, WorkerGroup& workers) {
  state_ = &state;
  graph_ = &graph;
  plan_ = &plan;
  arena_ = &arena;
  manifolds_.resize(graph.sizes().manifolds);
  systems_.resize(plan.systems().size());
  Divide(graph, workers);
  graph.ForEachList([](ArenaList<ListedManifold>& list) { list.Release(); });
}

}  // namespace physd::internal
