#include "core/dynamics/effort/effort_plan.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/prefetch.h"
#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

constexpr double kStrainUnit = 1.0 / (1 << 20);
// A pile of more bodies than this is a heap, and so is a net with more loops
// than the second figure.
constexpr uint32_t kMostPileBodies = 96;
constexpr uint32_t kMostNetLoops = 512;
constexpr uint32_t kMostAllDirectBodies = 400;
// The most of a pile's weight that any constraint in it is believed to bear.
constexpr float kMostWeightsPerBody = 1.5F;
// What a constraint costs the direct solver, over the iterative one, where it
// takes one step and where contacts keep changing.
constexpr uint32_t kSlenderDirectCost = 16;
constexpr uint32_t kTangledDirectCost = 64;
// Past this many doublings the direct solver is preferred, if it can be had.
constexpr int kMostColumnDoublings = 1;
constexpr int kMostChainDoublings = 2;
constexpr int kMostTangledDoublings = 3;

// A chain or a bridge that merely touches a heap still shows every error.
bool HasFewJoints(const GraphSizes& sizes) {
  return sizes.anchors > 0 && 2 * sizes.joints < sizes.bodies;
}

}  // namespace

// With the ground as one more body, a chain or a column has no loops.
EffortPlan::Shape EffortPlan::ShapeOf(const GraphSizes& sizes) {
  const uint32_t few = 4 + sizes.bodies / 4;
  if (sizes.touching > few &&
      sizes.touching + sizes.joints > sizes.bodies + few)
    return sizes.bodies > kMostPileBodies ? Shape::kHeap : Shape::kPile;
  return sizes.joints > sizes.bodies + kMostNetLoops ? Shape::kHeap
                                                     : Shape::kSlender;
}

void EffortPlan::ListStrains(std::span<const ListedJoint> joints,
                             std::vector<Strain>& strains) const {
  constexpr size_t kAhead = 24;
  const State& state = *state_;
  for (size_t i = 0; i < joints.size(); ++i) {
    if (i + kAhead < joints.size()) {
      Prefetch<1>(state.joints[joints[i + kAhead].joint]);
      Prefetch<1>(state.bodies[joints[i + kAhead].body].in_calm_heap);
    }
    const ListedJoint& listed = joints[i];
    const Joint& joint = state.joints[listed.joint];
    const float least = joint.misplaced ? 1 : joint.least_strain;
    const float strain = std::max(joint.strain, least);
    if (strain <= (IsLeftAlone(state, state.bodies[listed.body])
                       ? kHeapJointTolerance
                       : kHangingTolerance))
      continue;
    strains.push_back({least >= 1 ? Strain::kDirectJoint : Strain::kJoint,
                       listed.partner, listed.body, strain,
                       least > 0 ? strain / least : 0});
  }
}

void EffortPlan::GatherStrains(PerWorker<ManifoldBins>& bins,
                               WorkerGroup& workers) {
  const std::span<const ListedJoint> joints = graph_->joints();
  found_strains_.Fit(workers);
  workers.ForEach(
      joints.size(), 512, [&](size_t begin, size_t end, int worker) {
        ListStrains(joints.subspan(begin, end - begin), found_strains_[worker]);
      });
  heavy_hits_.clear();
  bins.Gather([](ManifoldBins& of) -> auto& { return of.strains.heavy_hits; },
              heavy_hits_);
  searches_.Fit(workers);
  workers.ForEach(heavy_hits_.size(), 32,
                  [&](size_t begin, size_t end, int worker) {
                    for (size_t i = begin; i < end; ++i)
                      searches_[worker].Run(*state_, heavy_hits_[i],
                                            found_strains_[worker]);
                  });
  ArenaList<Strain>& all = bins[0].strains.known;
  bins.ForEach([&](ManifoldBins& of) {
    if (&of.strains.known != &all)
      all.Append(of.strains.known.Release(), *arena_);
  });
  found_strains_.ForEach([&](std::vector<Strain>& found) {
    all.Append(found, *arena_);
    found.clear();
  });
  strains_ = all.Release();
}

inline uint32_t EffortPlan::IslandOf(const Strain& strain) const {
  return graph_->IslandOf(state_->bodies[strain.body_b].slot);
}

// A load in a pile that is more than the pile's weight could explain comes from
// bodies that are jammed into each other. No effort would relieve it.
inline float EffortPlan::CurableStrain(const Strain& strain,
                                       uint32_t island) const {
  const float most = kMostWeightsPerBody * graph_->SizesOf(island).bodies;
  return strain.weights > most ? strain.strain * (most / strain.weights)
                               : strain.strain;
}

// Before any load is measured, half of an anchor's bodies are taken to hang on
// it.
inline float EffortPlan::ExcessOfJoint(const Strain& strain,
                                       uint32_t island) const {
  const Shape shape = islands_[island].shape;
  const GraphSizes& sizes = graph_->SizesOf(island);
  if (shape == Shape::kHeap && !HasFewJoints(sizes))
    return CurableStrain(strain, island) / kHeapJointTolerance;
  if (shape == Shape::kPile && sizes.anchors == 0)
    return CurableStrain(strain, island) / kPileWorstTolerance;
  if (shape != Shape::kSlender || sizes.anchors == 0)
    return strain.strain / kLooseJointTolerance;
  const float hanging = 0.5F * sizes.bodies / sizes.anchors;
  const float growth =
      strain.weights > 0 ? std::max(1.0F, hanging / strain.weights) : 1;
  return growth * strain.strain / kHangingTolerance;
}

// How many times its tolerance a strain is. A hit's falls only in proportion to
// the substeps, so it counts squared. A column is no higher than its island has
// bodies.
inline float EffortPlan::ExcessOf(const Strain& strain, uint32_t island) const {
  const Shape shape = islands_[island].shape;
  if (strain.kind == Strain::kDirectJoint)
    return strain.strain / kHangingTolerance;
  if (strain.kind >= Strain::kSpin)
    return Square(strain.strain /
                  (shape == Shape::kHeap ? kHeapHitTolerance : kHitTolerance));
  if (strain.kind == Strain::kJoint) return ExcessOfJoint(strain, island);
  if (shape == Shape::kHeap) return 0;
  if (shape == Shape::kPile)
    return CurableStrain(strain, island) / kPileWorstTolerance;
  const GraphSizes& sizes = graph_->SizesOf(island);
  const float height = std::min<float>(strain.weights, sizes.bodies);
  return WithBuckling(strain.strain, height) / kStrainTolerance;
}

void EffortPlan::SurveyIslands(WorkerGroup& workers) {
  graph_->FindIslands(workers);
  islands_ = arena_->AllocateFilled<Island>(state_->awake_bodies.size());
  for (const Strain& strain : strains_) {
    const uint32_t index = IslandOf(strain);
    Island& island = islands_[index];
    if (!std::exchange(island.listed, true)) {
      strained_islands_.push_back(index);
      island.shape = ShapeOf(graph_->SizesOf(index));
    }
    const float excess = ExcessOf(strain, index);
    island.last_doublings = std::max(island.last_doublings,
                                     state_->bodies[strain.body_b].doublings);
    if (strain.kind == Strain::kSpin) {
      island.spin = std::max(island.spin, excess);
      continue;
    }
    island.excessive += excess > 1 ? 1 : 0;
    island.needs_direct |= excess > 1 && strain.kind >= Strain::kCrush;
    island.worst = std::max(island.worst, excess);
    if (strain.kind < Strain::kSpin)
      island.sum += static_cast<uint64_t>(
          std::min(CurableStrain(strain, index), 1e3F) / kStrainUnit);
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

// The excess that all of an island shares, which only substeps can relieve.
float EffortPlan::SharedExcess(const Island& island, const GraphSizes& sizes) {
  if (island.shape == Shape::kSlender) return island.spin;
  const float mean = kStrainUnit * island.sum / (sizes.touching + sizes.joints);
  const float tolerance =
      island.shape == Shape::kHeap ? kHeapMeanTolerance : kPileMeanTolerance;
  return std::max(island.spin, mean / tolerance);
}

// Stiffer joints that were still stretched would fling their load, so a hanging
// island gets more substeps only after the direct solver has closed it.
bool EffortPlan::PrefersDirect(const Island& island, const GraphSizes& sizes) {
  const int wanted = island.wanted_doublings;
  const bool slender = island.shape == Shape::kSlender;
  if (island.needs_direct || island.worst > (1 << 2 * wanted) ||
      (slender && sizes.anchors > 0 && wanted > island.last_doublings))
    return true;
  if (wanted <= island.shared_doublings) return false;
  const int most = !slender           ? kMostTangledDoublings
                   : sizes.joints > 0 ? kMostChainDoublings
                                      : kMostColumnDoublings;
  // A joint brings about ten others into its direct system.
  const uint64_t direct_cost =
      uint64_t{slender ? kSlenderDirectCost : kTangledDirectCost} *
      (island.excessive + std::min(sizes.joints, 10 * island.excessive));
  const uint64_t substeps_cost =
      uint64_t{(1U << wanted) - (1U << island.shared_doublings)} *
      (sizes.manifolds + sizes.joints);
  return wanted > most || substeps_cost > direct_cost;
}

void EffortPlan::Decide(uint32_t index) {
  Island& island = islands_[index];
  const GraphSizes& sizes = graph_->SizesOf(index);
  island.shared_doublings = DoublingsFor(SharedExcess(island, sizes), island);
  island.wanted_doublings = DoublingsFor(island.worst, island);
  island.direct = PrefersDirect(island, sizes);
  // Both remedies at once would cost more than the direct solver for all.
  island.all_direct = island.direct && island.shared_doublings > 0 &&
                      sizes.bodies <= kMostAllDirectBodies;
  island.doublings = island.all_direct ? DoublingsFor(island.spin, island)
                     : island.direct   ? island.shared_doublings
                                       : std::max(island.shared_doublings,
                                                  island.wanted_doublings);
}

void EffortPlan::ChooseBodies() {
  chosen_.clear();
  if (std::ranges::any_of(strained_islands_, [&](uint32_t island) {
        return islands_[island].all_direct;
      })) {
    for (uint32_t slot = 1; slot < islands_.size(); ++slot) {
      if (islands_[graph_->IslandOf(slot)].all_direct)
        chosen_.push_back(state_->awake_bodies[slot]);
    }
  }
  for (const Strain& strain : strains_) {
    const uint32_t index = IslandOf(strain);
    const Island& island = islands_[index];
    const int relief =
        strain.kind >= Strain::kCrush ? 1 : 1 << 2 * island.doublings;
    if (!island.direct || strain.kind == Strain::kSpin ||
        ExcessOf(strain, index) <= relief)
      continue;
    chosen_.push_back(strain.body_a);
    chosen_.push_back(strain.body_b);
  }
}

// Substeps must then do what the direct solver would have done.
void EffortPlan::MakeUpForRefusals() {
  // Only a step with strains fills `islands_`. Without any, what was refused
  // had a shared hit, which substeps would not help.
  if (strained_islands_.empty()) return;
  for (const uint32_t body : builder_.refused()) {
    Island& island = islands_[graph_->IslandOf(state_->bodies[body].slot)];
    island.doublings =
        std::max<int>(island.shared_doublings, island.wanted_doublings);
  }
}

// Clears `in_calm_heap` for the awake bodies outside this step's heaps.
// NoteInBodies cannot do that, since it visits only strained bodies, and one
// that has left its heap may have no strain. In a step without any strain,
// `islands_` is not filled in, and no island counts as a heap.
void EffortPlan::ForgetFormerHeaps() {
  for (uint32_t slot = 1; slot < state_->awake_bodies.size(); ++slot) {
    if (strains_.empty() ||
        islands_[graph_->IslandOf(slot)].shape != Shape::kHeap)
      state_->bodies[state_->awake_bodies[slot]].in_calm_heap = false;
  }
}

void EffortPlan::NoteInBodies() {
  for (const Strain& strain : strains_) {
    const Island& island = islands_[IslandOf(strain)];
    Body& body = state_->bodies[strain.body_b];
    body.doublings = island.shape == Shape::kSlender
                         ? std::max(island.doublings, island.wanted_doublings)
                         : island.doublings;
    body.in_calm_heap =
        island.shape == Shape::kHeap &&
        island.doublings + island.shared_doublings == 0 &&
        !(body.jointed && HasFewJoints(graph_->SizesOf(IslandOf(strain))));
  }
}

void EffortPlan::Make(State& state, PerWorker<ManifoldBins>& bins,
                      ConstraintGraph& graph, Arena& arena,
                      WorkerGroup& workers) {
  state_ = &state;
  graph_ = &graph;
  arena_ = &arena;
  most_doublings_ = 0;
  strained_islands_.clear();
  GatherStrains(bins, workers);
  if (!strains_.empty()) SurveyIslands(workers);
  for (const uint32_t island : strained_islands_) Decide(island);
  ChooseBodies();
  shared_hits_.Choose(state, bins, graph, workers, chosen_);
  builder_.Run(state, chosen_, graph);
  MakeUpForRefusals();
  if (IsSurveyStep(state)) ForgetFormerHeaps();
  NoteInBodies();
  for (const uint32_t island : strained_islands_)
    most_doublings_ =
        std::max<int>(most_doublings_, islands_[island].doublings);
}

}  // namespace physd::internal
