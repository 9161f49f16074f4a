// A hub is a heavy body with more contacts than there are colours, such as a
// loaded deck. Its contacts all push it, so no two could share a block.
//
// So it is split into sixteen copies, each with a sixteenth of its mass.
// Sixteen contacts are solved at once against one copy each, and the hub then
// takes the mean of their velocities, which keeps momentum (Tonge, Benevolenski
// and Voroshilov, "Mass Splitting for Jitter-Free Parallel Rigid Body
// Simulation", 2012). The number is the same at every SIMD width, so the
// results are too.
#ifndef PHYSD_CORE_DYNAMICS_HUBS_H_
#define PHYSD_CORE_DYNAMICS_HUBS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/dynamics/kernels.h"

namespace physd::internal {

class Hubs {
 public:
  static constexpr uint32_t kCopies = 16;

  // Takes the hubs' manifolds out of `manifolds`, and returns the others, still
  // in order of colour. The copies are the places from `first_copy` on.
  std::span<ListedManifold> Take(const SolverContext& context,
                                 uint32_t first_copy,
                                 std::span<ListedManifold> manifolds);
  void Run(Pass pass, SolverResults& results);

 private:
  struct Spoke {
    // The hub's body, how many earlier spokes it has to the same body, and then
    // the manifold's contact. That order follows from the world's state alone.
    uint32_t body;
    uint32_t round;
    uint32_t contact;
    uint32_t hub;
    ListedManifold listed;
  };
  // The blocks that are solved against one set of copies.
  struct Batch {
    uint32_t hub;
    uint32_t first_block;
    uint32_t blocks;
  };

  bool FindHubs(std::span<const ListedManifold> manifolds, uint32_t places);
  uint32_t HubOf(const ListedManifold& listed) const;
  size_t ListSpokes(std::span<ListedManifold> manifolds);
  void SortSpokes();
  size_t MakeBatches(std::span<ListedManifold> spare);
  void AddBatch(std::span<const Spoke> spokes);
  void Split(Pass pass, uint32_t hub);
  void Merge(uint32_t hub, BodyArray& velocities);

  const SolverContext* context_ = nullptr;
  uint32_t first_copy_ = 0;
  // By place.
  std::vector<uint32_t> counts_;
  std::vector<Spoke> spokes_;
  std::vector<ListedManifold> manifolds_;
  std::vector<ContactBatch> blocks_;
  std::vector<Batch> batches_;
  LineBuffer lines_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_HUBS_H_
