#ifndef PHYSD_CORE_CONTACTS_RENEWAL_H_
#define PHYSD_CORE_CONTACTS_RENEWAL_H_

#include <cstdint>

#include "core/narrow_phase/collide.h"
#include "core/state/state.h"

namespace physd::internal {

// What a pair's renewal leaves for the stepping thread.
struct Renewal {
  // Colours that the pair no longer needs.
  uint64_t spare_colors = 0;
  // Whether a manifold has come or gone.
  bool changed = false;
};

// Collides the pair, and replaces its manifolds. `scratch` saves allocations.
Renewal Renew(const State& state, uint32_t index, Contact& contact,
              Collision& scratch);

}  // namespace physd::internal

#endif  // PHYSD_CORE_CONTACTS_RENEWAL_H_
