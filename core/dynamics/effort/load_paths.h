// Whether a heavy body is about to squash what it hits.
//
// A light body that has room just flies off, which the iterative solver gets
// right. It is squashed only if the bodies behind it reach to the ground, to a
// joint or to something heavy. So the search follows contacts that face the way
// of the hit, for as far as the hit can close their gaps within the step.
#ifndef PHYSD_CORE_DYNAMICS_EFFORT_LOAD_PATHS_H_
#define PHYSD_CORE_DYNAMICS_EFFORT_LOAD_PATHS_H_

#include <cstdint>
#include <vector>

#include "core/state/state.h"
#include "core/state/strain.h"

namespace physd::internal {

class LoadPathSearch {
 public:
  // Appends a strain for each body that would be squashed, and for the heavy
  // one.
  void Run(const State& state, const HeavyHit& hit,
           std::vector<Strain>& strains);

 private:
  struct Visit {
    uint32_t body;
    // The visit that led here.
    uint32_t parent;
    // The way in which it is pushed, and the sum of the gaps up to it.
    Packed3 direction;
    float gap;
    bool backed = false;
  };

  void Follow(uint32_t visit, const Contact& contact);
  void MarkBacked(uint32_t visit);

  const State* state_ = nullptr;
  const HeavyHit* hit_ = nullptr;
  std::vector<Visit> visits_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_EFFORT_LOAD_PATHS_H_
