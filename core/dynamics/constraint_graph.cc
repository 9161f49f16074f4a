#include "core/dynamics/constraint_graph.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "core/dynamics/scalar_constraint.h"

namespace physd::internal {

namespace {

// Less is done before a helper has fetched it.
constexpr size_t kLeastWorkToShare = 2000;

// A union-find in which a shared slot's parent is slot 0, and any other's root
// is its island's least. A parent is always a lower slot, so threads need agree
// only on who gives a root its parent (Anderson and Woll, 1991).
template <bool kShared>
class Forest {
 public:
  explicit Forest(uint32_t* parents) : parents_(parents) {}

  void Link(uint32_t slot, uint32_t other, bool other_is_dynamic) const {
    if (!other_is_dynamic) {
      if (ParentOf(other) != 0) SetParent(other, 0);
      return;
    }
    uint32_t first = Climb(slot);
    uint32_t second = Climb(other);
    while (first != second) {
      const auto [low, high] = std::minmax({first, second});
      if (Adopt(high, low)) return;
      first = Climb(high);
      second = low;
    }
  }

 private:
  uint32_t ParentOf(uint32_t slot) const {
    return std::atomic_ref(parents_[slot]).load(std::memory_order_relaxed);
  }
  void SetParent(uint32_t slot, uint32_t parent) const {
    std::atomic_ref(parents_[slot]).store(parent, std::memory_order_relaxed);
  }

  // Returns the grandparent, and halves the path.
  uint32_t Climb(uint32_t slot) const {
    const uint32_t parent = ParentOf(slot);
    const uint32_t grandparent = ParentOf(parent);
    if (!kShared || grandparent != parent) SetParent(slot, grandparent);
    return grandparent;
  }

  // Fails unless `root` is one.
  bool Adopt(uint32_t root, uint32_t parent) const {
    if (ParentOf(root) != root) return false;
    if (kShared)
      return std::atomic_ref(parents_[root])
          .compare_exchange_strong(root, parent, std::memory_order_relaxed);
    SetParent(root, parent);
    return true;
  }

  uint32_t* parents_;
};

// Adds 1 to the low half, and `also` to the high one.
template <bool kShared>
void Count(uint64_t& tally, bool also) {
  const uint64_t more = 1 + (uint64_t{also} << 32);
  if (kShared) {
    std::atomic_ref(tally).fetch_add(more, std::memory_order_relaxed);
  } else {
    tally += more;
  }
}

}  // namespace

void ConstraintGraph::Reset(const State& state, const JointList& joints,
                            PerWorker<ManifoldBins>& bins,
                            std::span<ScalarConstraint* const> scalars,
                            Arena& arena) {
  state_ = &state;
  bins_ = &bins;
  arena_ = &arena;
  joints_ = joints.joints;
  joint_colors_ = joints.colors;
  sizes_ = {.bodies = static_cast<uint32_t>(state.awake_bodies.size()),
            .joints = static_cast<uint32_t>(joints_.size())};
  scalars_ = scalars;
  for (const ScalarConstraint* scalar : scalars)
    sizes_.Add({.scalars = 1, .scalar_work = scalar->work});
  contact_colors_ = 0;
  flags_ = 0;
  planar_ = state.settings.planar && joints.planar;
  has_islands_ = false;
  bins.ForEach([&](ManifoldBins& of_worker) {
    contact_colors_ |= std::exchange(of_worker.colors, 0);
    flags_ |= std::exchange(of_worker.flags, 0);
    sizes_.manifolds += std::exchange(of_worker.count, 0);
  });
}

template <bool kShared>
void ConstraintGraph::LinkManifolds(ManifoldBins& bins) {
  const Forest<kShared> forest(parents_.data());
  Tally* tallies = tallies_.data();
  for (uint64_t colors = contact_colors_; colors != 0; colors &= colors - 1) {
    for (const auto& list : bins.lists[std::countr_zero(colors)]) {
      for (const ListedManifold listed : list.items()) {
        forest.Link(listed.slot_b, listed.slot_a, !listed.ground());
        Count<kShared>(tallies[listed.slot_b].manifolds, listed.touching);
      }
    }
  }
}

template <bool kShared>
void ConstraintGraph::LinkJoints(std::span<const ListedJoint> joints) {
  const Forest<kShared> forest(parents_.data());
  for (const ListedJoint& listed : joints) {
    const uint32_t slot = slot_of_body_[listed.body];
    const uint32_t partner = listed.partner_is_dynamic
                                 ? slot_of_body_[listed.partner]
                                 : state_->bodies[listed.partner].slot;
    forest.Link(slot, partner, listed.partner_is_dynamic);
    Count<kShared>(tallies_[slot].joints, !listed.partner_is_dynamic);
  }
}

void ConstraintGraph::LinkScalars() {
  const Forest<false> forest(parents_.data());
  for (const ScalarConstraint* scalar : scalars_) {
    for (const uint32_t index : scalar->partners) {
      const Body& partner = state_->bodies[index];
      forest.Link(state_->bodies[scalar->body].slot, partner.slot,
                  partner.dynamic() && partner.awake());
    }
  }
}

// A parent comes before its children.
void ConstraintGraph::SumIslands() {
  islands_ = arena_->Allocate<GraphSizes>(parents_.size());
  shared_slots_.clear();
  for (uint32_t slot = 0; slot < parents_.size(); ++slot) {
    const uint32_t root = parents_[slot] = parents_[parents_[slot]];
    const Tally tally = tallies_[slot];
    const GraphSizes own = {
        .bodies = 1,
        .manifolds = static_cast<uint32_t>(tally.manifolds),
        .joints = static_cast<uint32_t>(tally.joints),
        .touching = static_cast<uint32_t>(tally.manifolds >> 32),
        .anchors = static_cast<uint32_t>(tally.joints >> 32)};
    if (root == 0) {
      shared_slots_.push_back(slot);
    } else if (root == slot) {
      islands_[slot] = own;
    } else {
      islands_[root].Add(own);
    }
  }
  for (const ScalarConstraint* scalar : scalars_)
    islands_[IslandOf(state_->bodies[scalar->body].slot)].Add(
        {.scalars = 1, .scalar_work = scalar->work});
}

// Each worker takes the manifolds that it listed, which lie in its own region.
void ConstraintGraph::FindIslands(WorkerGroup& workers) {
  if (std::exchange(has_islands_, true)) return;
  const std::vector<uint32_t>& awake = state_->awake_bodies;
  parents_ = arena_->Allocate<uint32_t>(awake.size());
  std::iota(parents_.begin(), parents_.end(), 0);
  tallies_ = arena_->AllocateFilled<Tally>(awake.size());
  LinkScalars();
  if (!joints_.empty()) {
    slot_of_body_.resize(state_->bodies.end());
    for (uint32_t slot = 0; slot < awake.size(); ++slot)
      slot_of_body_[awake[slot]] = slot;
  }
  if (workers.size() == 1 || sizes_.work() < kLeastWorkToShare) {
    bins_->ForEach([&](ManifoldBins& bins) { LinkManifolds<false>(bins); });
    LinkJoints<false>(joints_);
    return SumIslands();
  }
  const size_t count = workers.size();
  workers.ForEach(count, 1, [&](size_t begin, size_t end, int /*worker*/) {
    for (size_t i = begin; i < end; ++i) LinkManifolds<true>((*bins_)[i]);
    const size_t first = joints_.size() * begin / count;
    LinkJoints<true>(
        joints_.subspan(first, joints_.size() * end / count - first));
  });
  SumIslands();
}

}  // namespace physd::internal
