#ifndef PHYSD_CORE_STATE_COLLIDER_H_
#define PHYSD_CORE_STATE_COLLIDER_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "core/base/tolerances.h"
#include "core/geometry/shape_data.h"
#include "core/state/body.h"
#include "physd/collider.h"

namespace physd::internal {

// The turns of its body that leave a collider's surface where it is.
enum class Symmetry : uint8_t { kNone, kAboutY, kFull };

// What a query needs of a collider.
struct ColliderForm {
  // The shape as seen from `origin`, with its body at `placement`.
  PlacedShape Place(const Placement& placement, const DVec3& origin) const {
    PlacedShape placed;
    Place(placement, origin, placed);
    return placed;
  }
  // The same in place. A copy of doubles that were just stored would stall.
  [[gnu::always_inline]] void Place(const Placement& placement,
                                    const DVec3& origin,
                                    PlacedShape& placed) const {
    const Mat3 axes = mat3_cast(placement.rotation);
    const DVec3 arm = far_offset ? Rotate(placement.rotation, offset)
                                 : DVec3(axes * Vec3(offset));
    placed.shape = shape;
    placed.rotation = turned ? mat3_cast(placement.rotation * rotation) : axes;
    for (int i = 0; i < 3; ++i)
      placed.position[i] = placement.center[i] - origin[i] + arm[i];
  }

  // A conveyor's, in the world's axes, with its body at `placement`.
  Vec3 SurfaceVelocity(const Placement& placement,
                       const ColliderDefinition& definition) const {
    return placement.rotation * rotation * ToFloat(definition.surface_velocity);
  }

  // See PlacedShape::MaterialNear.
  std::optional<uint8_t> MaterialNear(const Placement& placement,
                                      const DVec3& point) const {
    if (!shape->HasMaterials()) return std::nullopt;
    return Place(placement, point).MaterialNear(Vec3(0));
  }

  // The part of its body's turn that moves its surface. `axes` are its own, as
  // it is placed.
  Vec3 SurfaceTurn(Vec3 turn, const Mat3& axes) const {
    if (symmetry == Symmetry::kNone) return turn;
    return symmetry == Symmetry::kFull ? Vec3(0) : Across(turn, axes[1]);
  }

  bool IsEccentric() const {
    const Convex& convex = shape->convex;
    if (convex.radius == 0 && convex.HasVertices()) return false;
    const Vec3 arm = conjugate(rotation) * Vec3(offset);
    return (convex.kind == ConvexKind::kPoint ? arm : arm * Vec3(1, 0, 1)) !=
           Vec3(0);
  }

  // Null in a free record.
  const ShapeData* shape = nullptr;
  // Empty while it is switched off.
  CollisionFilter filter;
  bool sensor = false;
  bool turned = false;
  // Whether its offset is too long for floats.
  bool far_offset = false;
  Symmetry symmetry = Symmetry::kNone;
  // ShapeData::SpinReach about the body's centre of mass.
  float reach = 0;
  // In the body's frame, from the centre of mass.
  DVec3 offset{0};
  Quat rotation = kNoRotation;
  ColliderId id{};
  // The distance from the body's centre of mass to the shape's inner point, and
  // ShapeData::SpinReach about that point.
  float inner_arm = 0;
  float own_reach = 0;
};

struct alignas(64) Collider : ColliderForm {
  uint32_t body = kNone;
  // Its body's, so that a search for pairs need not read that.
  BodyType type = BodyType::kStatic;
  // Whether it was added since the last step.
  bool fresh = false;
  bool reacts : 1 = false;
  // Whether it holds water or a field.
  bool medium : 1 = false;
  // Whether its body has a group, ignored bodies or an attachment.
  bool selective : 1 = false;
  // How many of its contacts have Contact::level, with it as side b.
  uint32_t level_contacts = 0;
  absl::InlinedVector<uint32_t, 6> contacts;
};

static_assert(sizeof(Collider) == 2 * 64);

inline bool FiltersMatch(const CollisionFilter& a, const CollisionFilter& b) {
  return (a.layers & b.mask) != 0 && (b.layers & a.mask) != 0;
}

// Whether a collider holds what it meets along `outward`. All but one-way
// colliders do.
inline bool IsOnHeldSide(const ColliderDefinition& definition,
                         const PlacedShape& shape, Vec3 outward) {
  return !definition.one_way_normal ||
         dot(shape.rotation *
                 Vec3(normalize(ToDouble(*definition.one_way_normal))),
             outward) >= kOneWayCosine;
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_COLLIDER_H_
