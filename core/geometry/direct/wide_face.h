// A core over a face of a box that is wide enough to stand for a plane: a floor
// or a wall. Its patch is then just its low vertices.
#ifndef PHYSD_CORE_GEOMETRY_DIRECT_WIDE_FACE_H_
#define PHYSD_CORE_GEOMETRY_DIRECT_WIDE_FACE_H_

#include <optional>

#include "core/geometry/patch.h"
#include "core/geometry/shape_data.h"

namespace physd::internal {

class WideFace {
 public:
  // If `a` is a box, returns the face that all of `b` stays over while it moves
  // by up to `path`.
  static std::optional<WideFace> Under(const PlacedShape& a,
                                       const PlacedShape& b, float path) {
    const Convex& box = a.shape->convex;
    const Convex& core = b.shape->convex;
    const float room = b.shape->outer_radius + path;
    if (box.kind != ConvexKind::kBox || !(MaxComponent(box.size) > room) ||
        !core.HasFewVertices())
      return std::nullopt;
    const Vec3 center =
        (Vec3(b.position - a.position) + b.rotation * core.center) * a.rotation;
    const Vec3 excess = abs(center) - box.size;
    const int axis = LargestAxis(excess);
    if (!(MaxComponent(excess.With(axis, -kHuge)) < -room)) return std::nullopt;
    const Vec3 normal = a.rotation[axis] * SignOf(center[axis]);
    return WideFace(
        normal, dot(Vec3(b.position - a.position), normal) - box.size[axis]);
  }

  Vec3 normal() const { return normal_; }

  // Makes the patch of the vertices within `margin`, and returns the least gap.
  float FindPatch(const PlacedShape& b, float margin, Patch& patch) const;

 private:
  WideFace(Vec3 normal, float height) : normal_(normal), height_(height) {}

  Vec3 normal_;
  // Of b's origin.
  float height_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_DIRECT_WIDE_FACE_H_
