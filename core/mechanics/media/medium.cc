#include "core/mechanics/media/medium.h"

namespace physd::internal {

// The drag is replaced by its tangent at the present speed v, which for -k v^2
// is k v^2 - 2 k v u at the new speed u. With the secant, a light body's speed
// would swing about its terminal value for ever.
void AddDrag(const Drag& drag, const Body& body, const PlacedShape& shape,
             Load& load) {
  const Vec3 relative = body.linear - drag.flow;
  const Vec3 of_square = SurfaceOf(*shape.shape).facing_areas *
                         (drag.quadratic * length(relative));
  const Vec3 secant = of_square + Vec3(drag.linear);
  const Mat3& axes = shape.rotation;
  const Vec3 slope = secant + of_square;
  const Mat3 tangent =
      Mat3(axes[0] * slope.x(), axes[1] * slope.y(), axes[2] * slope.z()) *
      transpose(axes);
  load.AddForce(-(axes * (secant * (relative * axes))), drag.arm);
  load.force += tangent * body.linear;
  load.drag = load.drag + tangent;
  // A spin moves an offset part through the fluid.
  load.spin_damping += MaxComponent(secant) * LengthSquared(drag.arm) *
                       MinComponent(body.inverse_inertia);
}

}  // namespace physd::internal
