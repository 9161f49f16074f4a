#ifndef PHYSD_CORE_GEOMETRY_POINT_PICKER_H_
#define PHYSD_CORE_GEOMETRY_POINT_PICKER_H_

#include "core/geometry/patch.h"

namespace physd::internal {

// Keeps up to four of a patch's two or more points, so that they span much
// area. Points nearer than `spacing` count as one.
//
// Between flat faces the gaps are linear, and the outline is all that matters.
// On rough ground only the peaks bear load. So a point counts half if it is
// `scale` shallower than the deepest, both as they lie and with the patch's
// tilt removed. The deepest is always kept, to within a quarter of `scale`.
void PickPoints(float spacing, float scale, Patch& patch);

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_POINT_PICKER_H_
