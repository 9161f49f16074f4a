#ifndef PHYSD_CORE_MECHANICS_MEDIA_FIELDS_H_
#define PHYSD_CORE_MECHANICS_MEDIA_FIELDS_H_

#include <cstdint>

#include "core/mechanics/loads.h"

namespace physd::internal {

struct FieldEffect {
  // On top of the world's gravity, and before the body's `gravity_scale`.
  Vec3 acceleration{0};
  // The part of that which fields with a `planet_radius` give.
  Vec3 of_planets{0};
  bool windy = false;
};

// Finds the fields that hold the body's centre of mass, and adds their drag.
FieldEffect AddFields(const State& state, uint32_t body,
                      const Placement& placement, Load& load);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_MEDIA_FIELDS_H_
