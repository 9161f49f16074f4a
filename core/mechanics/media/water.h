// Buoyancy by Archimedes' principle, from the volume that each solid collider
// has under water.
#ifndef PHYSD_CORE_MECHANICS_MEDIA_WATER_H_
#define PHYSD_CORE_MECHANICS_MEDIA_WATER_H_

#include <cstdint>

#include "core/mechanics/loads.h"

namespace physd::internal {

struct WaterEffect {
  Submersion submersion;
  // The velocity of the water that holds most of the body.
  Vec3 flow{0};
};

// `gravity` is as the body feels it. Buoyancy and drag are added to `load`,
// unless that is null.
WaterEffect AddWater(const State& state, uint32_t body,
                     const Placement& placement, Vec3 gravity, Load* load);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_MEDIA_WATER_H_
