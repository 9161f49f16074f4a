#include "core/dynamics/effort/shared_hits.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/sort.h"
#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

// A laid table, or a cart with its wheels, has no more than these.
constexpr uint32_t kMostBodies = 16;
constexpr uint32_t kMostJoints = 6;
// Speeds that differ by less than this share are equal.
constexpr float kSpeedShare = 0.1F;

// For two hits to come at once, the later must have all but arrived when the
// earlier does.
bool AreAlike(const NewHit& earlier, const NewHit& later, float length_unit) {
  return earlier.body == later.body &&
         (later.seconds - earlier.seconds) * later.speed <
             kSharedHitGap * length_unit &&
         std::abs(later.speed - earlier.speed) < kSpeedShare * later.speed;
}

}  // namespace

// Ghosts are found after the hits, so they are left out only here.
void SharedHits::GatherHits(PerWorker<ManifoldBins>& bins) {
  hits_.clear();
  bins.Gather([](ManifoldBins& of) -> auto& { return of.strains.new_hits; },
              hits_);
  std::erase_if(hits_,
                [](const NewHit& hit) { return hit.manifold->IsGhost(); });
  Sort(hits_, {}, [](const NewHit& hit) {
    return std::tuple(hit.body, hit.seconds, hit.speed);
  });
}

// Finding the islands is the main cost, and most steps need not.
void SharedHits::FindIslands(const State& state, ConstraintGraph& graph,
                             WorkerGroup& workers) {
  islands_.clear();
  for (size_t i = 0; i < hits_.size(); ++i) {
    const NewHit& hit = hits_[i];
    if (!hit.flat &&
        !(i > 0 && AreAlike(hits_[i - 1], hit, state.tuning.length_unit)))
      continue;
    graph.FindIslands(workers);
    const uint32_t island = graph.IslandOf(state.bodies[hit.body].slot);
    const GraphSizes& sizes = graph.SizesOf(island);
    if (sizes.bodies <= kMostBodies && sizes.joints <= kMostJoints)
      islands_.push_back(island);
  }
  Sort(islands_);
}

void SharedHits::Choose(const State& state, PerWorker<ManifoldBins>& bins,
                        ConstraintGraph& graph, WorkerGroup& workers,
                        std::vector<uint32_t>& chosen) {
  GatherHits(bins);
  FindIslands(state, graph, workers);
  if (islands_.empty()) return;
  for (uint32_t slot = 1; slot < state.awake_bodies.size(); ++slot) {
    if (std::ranges::binary_search(islands_, graph.IslandOf(slot)))
      chosen.push_back(state.awake_bodies[slot]);
  }
}

}  // namespace physd::internal
