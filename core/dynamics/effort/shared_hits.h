// Finds the bodies that are about to be hit in several places at once, as a
// table is when it lands flat on its legs.
//
// The iterative solver takes a body's manifolds one after another. The first
// stops its own side, which sets the body spinning, and its friction turns that
// spin into a sideways kick before the others have acted. The kick stays, since
// friction is strong only during the hit. More substeps do not help, for the
// hit falls within one of any length. So such bodies go to the direct solver,
// which finds all the impulses together.
#ifndef PHYSD_CORE_DYNAMICS_EFFORT_SHARED_HITS_H_
#define PHYSD_CORE_DYNAMICS_EFFORT_SHARED_HITS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/state/state.h"
#include "core/state/strain.h"

namespace physd::internal {

class SharedHits {
 public:
  // `hits` may be in any order. Returns the dynamic bodies on both sides of
  // those that are shared, in no order and with repeats.
  std::span<const uint32_t> Find(const State& state,
                                 std::span<const NewHit> hits);

 private:
  // A hit, as one of its bodies has it.
  struct Side {
    uint32_t body;
    uint32_t other;
    float seconds;
    float speed;
  };

  static bool AreShared(const Side& earlier, const Side& later,
                        float length_unit);
  void ListSides(const State& state, std::span<const NewHit> hits);

  std::vector<Side> sides_;
  std::vector<uint32_t> bodies_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_EFFORT_SHARED_HITS_H_
