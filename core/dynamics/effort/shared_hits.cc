#include "core/dynamics/effort/shared_hits.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "core/base/sort.h"
#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

// A laid table, or a cart with its wheels, has no more than these.
constexpr uint32_t kMostBodies = 16;
constexpr uint32_t kMostJoints = 6;
// One hit alone moves nothing aside by over a few millimetres below this speed,
// in metres a second.
constexpr float kLoneHitSpeed = 0.9F;
// Speeds that differ by less than this share are equal.
constexpr float kSpeedShare = 0.1F;

bool MayShareHits(const GraphSizes& sizes) {
  return sizes.manifolds + sizes.joints > 1 && sizes.bodies <= kMostBodies &&
         sizes.joints <= kMostJoints;
}

// `hits` are all those of one island, in order of time. For two to come at
// once, the later must have all but arrived when the earlier does.
bool NeedsDirectSolver(std::span<const NewHit> hits, float length_unit) {
  const auto are_alike = [&](const NewHit& earlier, const NewHit& later) {
    return (later.seconds - earlier.seconds) * later.speed <
               kSharedHitGap * length_unit &&
           std::abs(later.speed - earlier.speed) < kSpeedShare * later.speed;
  };
  const auto is_hard_and_square = [&](const NewHit& hit) {
    return hit.square && hit.speed > kLoneHitSpeed * length_unit;
  };
  return std::ranges::any_of(hits, is_hard_and_square) ||
         std::ranges::adjacent_find(hits, are_alike) != hits.end();
}

}  // namespace

// Ghosts are found after the hits, so they are left out only here.
void SharedHits::SortByIsland(const State& state,
                              const ConstraintGraph& graph) {
  for (NewHit& hit : hits_)
    hit.island = graph.IslandOf(state.bodies[hit.body].slot);
  std::erase_if(hits_, [&](const NewHit& hit) {
    return !MayShareHits(graph.SizesOf(hit.island)) || hit.manifold->IsGhost();
  });
  Sort(hits_, {}, [](const NewHit& hit) {
    return std::tuple(hit.island, hit.seconds, hit.speed);
  });
}

void SharedHits::Choose(const State& state, PerWorker<ManifoldBins>& bins,
                        ConstraintGraph& graph, WorkerGroup& workers,
                        std::vector<uint32_t>& chosen) {
  hits_.clear();
  bins.Gather([](ManifoldBins& of) -> auto& { return of.strains.new_hits; },
              hits_);
  if (hits_.empty()) return;
  graph.FindIslands(workers);
  SortByIsland(state, graph);
  islands_.clear();
  for (auto first = hits_.begin(); first != hits_.end();) {
    const uint32_t island = first->island;
    const auto last = std::find_if(first, hits_.end(), [&](const NewHit& hit) {
      return hit.island != island;
    });
    if (NeedsDirectSolver({first, last}, state.tuning.length_unit))
      islands_.push_back(island);
    first = last;
  }
  if (islands_.empty()) return;
  for (uint32_t slot = 1; slot < state.awake_bodies.size(); ++slot) {
    if (std::ranges::binary_search(islands_, graph.IslandOf(slot)))
      chosen.push_back(state.awake_bodies[slot]);
  }
}

}  // namespace physd::internal
