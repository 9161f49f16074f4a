// Contact reduction: gathers the patches of a pair's pieces into a few, of four
// points each. What goes is what is least likely to bear load.
#ifndef PHYSD_CORE_COLLISION_REDUCTION_H_
#define PHYSD_CORE_COLLISION_REDUCTION_H_

#include <array>
#include <vector>

#include "core/collision/collide.h"

namespace physd::internal {

class PatchReducer {
 public:
  // Empties `patches`, and gathers into it.
  PatchReducer(const CollisionQuery& query, Patches& patches)
      : query_(query), patches_(patches) {
    patches_.clear();
  }

  // Where the next patch is to be made.
  Patch& Next() { return *patches_.end(); }
  // Takes that patch in, if it has points.
  void AddNext();
  void Finish();

 private:
  void Merge(Patch& from, Patch& into);
  void DropOnePatch();
  void ReducePoints(Patch& patch) const;

  const CollisionQuery& query_;
  Patches& patches_;
  // By patch, so that a run of merges does not search its points for it.
  std::array<float, Patches::capacity()> least_gaps_;
};

// The least gap that the patch has, now or at the end of the step.
float LeastGapInStep(const Patch& patch, const PairMotion& motion);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_REDUCTION_H_
