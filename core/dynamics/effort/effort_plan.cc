#include "core/dynamics/effort/effort_plan.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

constexpr double kStrainUnit = 1.0 / (1 << 20);
// An island is a heap or a net if it has more bodies than this, and more than
// the second figure of constraints between them for each. A tree has one.
constexpr uint32_t kLeastHeapBodies = 32;
constexpr float kHeapConstraintsPerBody = 1.5F;
// What a constraint costs the direct solver, over the iterative one.
constexpr uint32_t kDirectCost = 16;
// Past this many doublings the direct solver is preferred. It is exact for joints,
// and takes several steps for contacts that keep changing.
const int kMostDoublingsForJoints = getenv("MJ")?atoi(getenv("MJ")):1;
const int kMostDoublingsForContacts = getenv("MD")?atoi(getenv("MD")):3;

bool IsHeap(const GraphSizes& sizes) {
  return sizes.bodies > kLeastHeapBodies &&
         sizes.manifolds + sizes.joints - sizes.on_ground >
             kHeapConstraintsPerBody * sizes.bodies;
}

}  // namespace

void EffortPlan::GatherStrains(PerWorker<ManifoldBins>& bins,
                               WorkerGroup& workers) {
  const std::span<const ListedJoint> joints = graph_->joints();
  found_strains_.Fit(workers);
  workers.ForEach(
      joints.size(), 512, [&](size_t begin, size_t end, int worker) {
        for (const ListedJoint& listed : joints.subspan(begin, end - begin)) {
          const Joint& joint = state_->joints[listed.joint];
          const float strain = std::max(joint.strain, joint.least_strain);
          if (strain > kStrainTolerance &&
              (strain > kSevereStrain ||
               !IsLeftAlone(*state_, state_->bodies[listed.body])))
            found_strains_[worker].push_back(
                {listed.partner, listed.body, strain});
        }
      });
  strains_.clear();
  impacts_.clear();
  chosen_.clear();
  found_strains_.Gather(std::identity(), strains_);
  bins.Gather([](ManifoldBins& of) -> auto& { return of.strains.steady; },
              strains_);
  bins.Gather([](ManifoldBins& of) -> auto& { return of.strains.impacts; },
              impacts_);
  bins.Gather([](ManifoldBins& of) -> auto& { return of.strains.struck; },
              chosen_);
}

void EffortPlan::FollowImpacts(WorkerGroup& workers) {
  searches_.Fit(workers);
  found_bodies_.Fit(workers);
  workers.ForEach(
      impacts_.size(), 32, [&](size_t begin, size_t end, int worker) {
        for (size_t i = begin; i < end; ++i)
          searches_[worker].Run(*state_, impacts_[i], found_bodies_[worker]);
      });
  found_bodies_.Gather(std::identity(), chosen_);
}

inline uint32_t EffortPlan::IslandOf(const Strain& strain) const {
  return graph_->IslandOf(state_->bodies[strain.body_b].slot);
}

// Only a slender island buckles, and it is no higher than it has bodies.
inline float EffortPlan::Severity(const Strain& strain, uint32_t island) const {
  const GraphSizes& sizes = graph_->SizesOf(island);
  return IsHeap(sizes)
             ? strain.strain
             : WithBuckling(strain.strain,
                            std::min<float>(strain.weights, sizes.bodies));
}

void EffortPlan::SurveyIslands() {
  graph_->FindIslands();
  islands_.assign(state_->awake_bodies.size(), {});
  for (const Strain& strain : strains_) {
    const uint32_t index = IslandOf(strain);
    Island& island = islands_[index];
    if (island.strained++ == 0) strained_islands_.push_back(index);
    island.sum +=
        static_cast<uint64_t>(std::min(strain.strain, 1e6F) / kStrainUnit);
    island.worst = std::max(island.worst, Severity(strain, index));
    island.last_doublings = std::max(island.last_doublings,
                                     state_->bodies[strain.body_b].doublings);
  }
}

// The doublings that bring a strain of `excess` tolerances within one. An
// island is slower to give one up than to take it, so that it does not flicker.
int EffortPlan::DoublingsFor(float excess, const Island& island) const {
  const int most = std::bit_width<unsigned>(state_->settings.max_effort) - 1;
  int doublings = 0;
  while (doublings < most &&
         excess * (doublings < island.last_doublings ? kEffortHysteresis : 1) >
             1) {
    excess /= 4;
    ++doublings;
  }
  return doublings;
}

void EffortPlan::Decide(uint32_t index) {
  Island& island = islands_[index];
  const GraphSizes& sizes = graph_->SizesOf(index);
  const uint32_t constraints = sizes.manifolds + sizes.joints;
  island.heap = IsHeap(sizes);
  if (island.heap) {
    const float mean = kStrainUnit * island.sum / constraints;
    island.doublings = DoublingsFor(mean / kHeapStrainTolerance, island);
    island.direct_above = kSevereStrain * (1 << 2 * island.doublings);
    return;
  }
  const int doublings = DoublingsFor(island.worst / kStrainTolerance, island);
  const bool mild = island.worst <= kStrainTolerance * (1 << 2 * doublings) &&
 doublings <= (sizes.joints > 0 ? kMostDoublingsForJoints : kMostDoublingsForContacts) &&
                    ((1U << doublings) - 1) * constraints <
                        kDirectCost * (island.strained + sizes.joints);
  island.doublings = mild ? doublings : 0;
  island.direct_above = mild ? kHuge : kStrainTolerance;
}

void EffortPlan::ChooseBodies() {
  for (const Strain& strain : strains_) {
    const uint32_t island = IslandOf(strain);
    if (Severity(strain, island) <= islands_[island].direct_above) continue;
    chosen_.push_back(strain.body_a);
    chosen_.push_back(strain.body_b);
  }
}

// Substeps must then do what the direct solver would have done.
void EffortPlan::MakeUpForRefusals() {
  for (const uint32_t body : builder_.refused()) {
    Island& island = islands_[graph_->IslandOf(state_->bodies[body].slot)];
    const float tolerance =
        island.heap ? kHeapStrainTolerance : kStrainTolerance;
    island.doublings = std::max<int>(
        island.doublings, DoublingsFor(island.worst / tolerance, island));
  }
}

void EffortPlan::NoteInBodies() {
  for (const Strain& strain : strains_) {
    const Island& island = islands_[IslandOf(strain)];
    Body& body = state_->bodies[strain.body_b];
    body.doublings = island.doublings;
    body.in_calm_heap = island.heap && island.doublings == 0;
  }
}

void EffortPlan::Make(State& state, PerWorker<ManifoldBins>& bins,
                      ConstraintGraph& graph, WorkerGroup& workers) {
  state_ = &state;
  graph_ = &graph;
  most_doublings_ = 0;
  strained_islands_.clear();
  GatherStrains(bins, workers);
  FollowImpacts(workers);
  if (!strains_.empty() || !chosen_.empty()) SurveyIslands();
  for (const uint32_t island : strained_islands_) Decide(island);
  ChooseBodies();
  builder_.Run(state, chosen_, graph);
  MakeUpForRefusals();
  NoteInBodies();
  for (const uint32_t island : strained_islands_)
    most_doublings_ =
        std::max<int>(most_doublings_, islands_[island].doublings);
}

}  // namespace physd::internal
