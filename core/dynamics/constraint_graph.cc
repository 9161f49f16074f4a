#include "core/dynamics/constraint_graph.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/union_find.h"

namespace physd::internal {

void ConstraintGraph::Reset(const State& state, const JointList& joints,
                            PerWorker<ManifoldBins>& bins) {
  state_ = &state;
  bins_ = &bins;
  joints_ = joints.joints;
  joint_colors_ = joints.colors;
  sizes_ = {.bodies = static_cast<uint32_t>(state.awake_bodies.size()),
            .joints = static_cast<uint32_t>(joints_.size())};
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

// A shared slot's parent is slot 0, and any other's root is its island's least.
inline void ConstraintGraph::Link(uint32_t slot, uint32_t other,
                                  bool other_is_dynamic) {
  if (!other_is_dynamic) {
    if (std::exchange(parents_[other], 0) != 0) shared_slots_.push_back(other);
    return;
  }
  if (parents_[slot] == parents_[other]) return;
  const uint32_t first = FindRoot(parents_, slot);
  const uint32_t second = FindRoot(parents_, other);
  parents_[std::max(first, second)] = std::min(first, second);
}

void ConstraintGraph::FindIslands() {
  if (std::exchange(has_islands_, true)) return;
  const State& state = *state_;
  const size_t count = state.awake_bodies.size();
  parents_.resize(count);
  std::iota(parents_.begin(), parents_.end(), 0);
  islands_.assign(count, {.bodies = 1});
  shared_slots_.assign(1, 0);
  ForEachList([&](const std::vector<ListedManifold>& list) {
    for (const ListedManifold& listed : list) {
      Link(listed.slot_b, listed.slot_a, !listed.ground());
      ++islands_[listed.slot_b].manifolds;
      islands_[listed.slot_b].touching += listed.touching;
    }
  });
  if (!joints_.empty()) {
    slot_of_body_.resize(state.bodies.end());
    for (uint32_t slot = 0; slot < count; ++slot)
      slot_of_body_[state.awake_bodies[slot]] = slot;
  }
  for (const ListedJoint& listed : joints_) {
    const uint32_t partner = listed.partner_is_dynamic
                                 ? slot_of_body_[listed.partner]
                                 : state.bodies[listed.partner].slot;
    Link(slot_of_body_[listed.body], partner, listed.partner_is_dynamic);
    GraphSizes& island = islands_[slot_of_body_[listed.body]];
    ++island.joints;
    island.anchors += listed.partner_is_dynamic ? 0 : 1;
  }
  for (uint32_t slot = 1; slot < count; ++slot) {
    const uint32_t root = parents_[slot] = parents_[parents_[slot]];
    if (root != slot) islands_[root].Add(islands_[slot]);
  }
}

}  // namespace physd::internal
