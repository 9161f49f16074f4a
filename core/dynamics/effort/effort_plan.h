// Decides where a step spends extra effort, from the strains of state/strain.h.
//
// There are two remedies. Doubling an island's substeps costs twice as much and
// leaves a quarter of every strain, which suits a mild strain, or one that a
// whole heap shares. The direct solver leaves none whatever the masses, and
// costs about as much as three doublings, but only for the bodies that need it.
// It also takes the small islands that shared_hits.h finds, strained or not.
//
// Every choice follows from the state of one island, and from the tick.
#ifndef PHYSD_CORE_DYNAMICS_EFFORT_EFFORT_PLAN_H_
#define PHYSD_CORE_DYNAMICS_EFFORT_EFFORT_PLAN_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/dynamics/constraint_graph.h"
#include "core/dynamics/effort/load_paths.h"
#include "core/dynamics/effort/shared_hits.h"
#include "core/dynamics/effort/system_builder.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/worker_group.h"
#include "core/state/strain.h"

namespace physd::internal {

class EffortPlan {
 public:
  // Takes the direct systems' constraints out of `graph`, and empties the bins'
  // strains. DoublingsOf lasts until `arena` is closed.
  void Make(State& state, PerWorker<ManifoldBins>& bins, ConstraintGraph& graph,
            Arena& arena, WorkerGroup& workers);

  // If either of these is not nothing, the graph has its islands.
  std::span<const DirectSystem> systems() const { return builder_.systems(); }
  int most_doublings() const { return most_doublings_; }

  // How often an island's substeps are doubled.
  int DoublingsOf(uint32_t island) const {
    return most_doublings_ > 0 ? islands_[island].doublings : 0;
  }

 private:
  // How well an island hides its errors.
  enum class Shape : uint8_t { kSlender, kPile, kHeap };

  struct Island {
    Shape shape = Shape::kSlender;
    // Whether it is in `strained_islands_`.
    bool listed = false;
    // Of its strains: how many are over their tolerance, the greatest excess,
    // and their sum in fixed point, so that their order does not matter.
    uint32_t excessive = 0;
    float worst = 0;
    uint64_t sum = 0;
    // The excess of its gyroscopic bodies, which only substeps can relieve.
    float spin = 0;
    // Whether substeps are no remedy. They would stop a heavy body as a spring
    // does, and throw it back.
    bool needs_direct = false;
    // The most that any of its strained bodies had in their last such step.
    uint8_t last_doublings = 0;

    uint8_t doublings = 0;
    // Whether what those leave in excess is solved directly.
    bool direct = false;
    // Whether all of it is, in place of the doublings that its mean strain asks
    // for.
    bool all_direct = false;
    // Those that its spin and its mean strain ask for.
    uint8_t shared_doublings = 0;
    // Those that its worst strain asks for.
    uint8_t wanted_doublings = 0;
  };

  static Shape ShapeOf(const GraphSizes& sizes);
  void ListStrains(std::span<const ListedJoint> joints,
                   std::vector<Strain>& strains) const;
  void GatherStrains(PerWorker<ManifoldBins>& bins, WorkerGroup& workers);
  uint32_t IslandOf(const Strain& strain) const;
  float CurableStrain(const Strain& strain, uint32_t island) const;
  float ExcessOfJoint(const Strain& strain, uint32_t island) const;
  float ExcessOf(const Strain& strain, uint32_t island) const;
  void SurveyIslands(WorkerGroup& workers);
  int DoublingsFor(float excess, const Island& island) const;
  static float SharedExcess(const Island& island, const GraphSizes& sizes);
  static bool PrefersDirect(const Island& island, const GraphSizes& sizes);
  void Decide(uint32_t island);
  void ChooseBodies();
  void MakeUpForRefusals();
  void ForgetFormerHeaps();
  void NoteInBodies();

  State* state_ = nullptr;
  ConstraintGraph* graph_ = nullptr;
  Arena* arena_ = nullptr;
  PerWorker<std::vector<Strain>> found_strains_;
  PerWorker<LoadPathSearch> searches_;
  std::span<const Strain> strains_;
  std::vector<HeavyHit> heavy_hits_;
  SharedHits shared_hits_;
  // By slot, for those that are islands.
  std::span<Island> islands_;
  std::vector<uint32_t> strained_islands_;
  std::vector<uint32_t> chosen_;
  SystemBuilder builder_;
  int most_doublings_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_EFFORT_EFFORT_PLAN_H_
