// A block of manifolds. Included once for each SIMD target.
//
// A manifold's points share a plane, so the speed at which point (u, v) opens
// is x + u y + v z, where x is the speed at the centre and y and z are rates of
// tilt. Points are solved in that space, and the bodies are pushed once. In a
// planar world the points share a line, and there is no v.
#if defined(PHYSD_CORE_DYNAMICS_CONTACT_BLOCK_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_CONTACT_BLOCK_INL_H_
#undef PHYSD_CORE_DYNAMICS_CONTACT_BLOCK_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_CONTACT_BLOCK_INL_H_
#endif

#include <array>
#include <cstdint>

#include "core/base/tolerances.h"
#include "core/dynamics/kernels.h"
#include "core/dynamics/wide_bodies-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// A gap that never closes, yet stays finite when divided by a substep.
inline constexpr float kFarGap = 1e18F;

template <typename S>
struct ContactAxes;

template <>
struct ContactAxes<Spatial> {
  HWY_INLINE ContactAxes(const WideVector& unit_normal,
                         const WideVector& unit_tangent)
      : normal(unit_normal),
        tangent(unit_tangent),
        bitangent(Cross(normal, tangent)) {}

  // The part of a vector that lies in the surface.
  HWY_INLINE WideVector2 Flatten(const WideVector& v) const {
    return {Dot(v, tangent), Dot(v, bitangent)};
  }
  HWY_INLINE WideVector Unflatten(const WideVector2& v) const {
    return AddScaled(tangent * v.x, bitangent, v.y);
  }
  // From a motion at the centre and a rotation, to the points' space.
  HWY_INLINE WideVector Opening(const WideVector& linear,
                                const WideVector& angular) const {
    return {Dot(linear, normal), hn::Neg(Dot(angular, bitangent)),
            Dot(angular, tangent)};
  }
  // The torque of impulses whose sum and moments are `load`.
  HWY_INLINE WideVector Tilting(const WideVector& load) const {
    return SubtractScaled(tangent * load.z, bitangent, load.y);
  }

  WideVector normal, tangent, bitangent;
};

// The tangent is a quarter turn clockwise from the normal.
template <>
struct ContactAxes<Planar> {
  HWY_INLINE ContactAxes(const WideVector2& unit_normal, Absent /*tangent*/)
      : normal(unit_normal) {}

  HWY_INLINE Wide Flatten(const WideVector2& v) const {
    return Cross(v, normal);
  }
  HWY_INLINE WideVector2 Unflatten(Wide v) const { return Cross(normal, v); }
  HWY_INLINE WideVector2 Opening(const WideVector2& linear,
                                 Wide angular) const {
    return {Dot(linear, normal), angular};
  }
  static HWY_INLINE Wide Tilting(const WideVector2& load) { return load.y; }

  WideVector2 normal;
};

// The value at a point, of a function that is given in the points' space.
HWY_INLINE Wide ValueAt(const WideVector2& at, const WideVector& plane) {
  return Fused(at.x, plane.y, Fused(at.y, plane.z, plane.x));
}
HWY_INLINE Wide ValueAt(Wide at, const WideVector2& line) {
  return Fused(at, line.y, line.x);
}

// The change of opening per impulse at a point.
HWY_INLINE WideVector ResponseAt(const WideVector2& at,
                                 const WideSymmetric& k) {
  return {ValueAt(at, {k.xx, k.xy, k.xz}), ValueAt(at, {k.xy, k.yy, k.yz}),
          ValueAt(at, {k.xz, k.yz, k.zz})};
}
HWY_INLINE WideVector2 ResponseAt(Wide at, const WideSymmetric2& k) {
  return {ValueAt(at, {k.xx, k.xy}), ValueAt(at, {k.xy, k.yy})};
}

template <typename S>
struct WidePoint {
  HWY_INLINE Wide Of(const S::Vector& plane) const {
    return ValueAt(at, plane);
  }

  Wide impulse, separation;
  // Zero if it is the manifold's only point.
  S::Tangential at;
  // For relaxation.
  Wide first_separation, total_impulse;
};

// Friction against spin about the normal.
struct WideTwist {
  Wide radius, impulse;
};

struct TwistMass {
  Wide mass;
  // The spin that a unit of each sliding impulse gives.
  WideVector2 by_sliding;
};

// Calls visit(i) for each of `count` points, with i known to the compiler.
template <typename Visit>
HWY_INLINE void ForEachPoint(int count, Visit visit) {
  visit(0);
  if (count < 2) return;
  visit(1);
  if (count < 3) return;
  visit(2);
  visit(3);
}

// What side a is in a block. If it has the motion of any one lane, all can be
// solved as that.
enum class Support : uint8_t { kStatic, kKinematic, kDynamic };

// It fits in one lane: see narrow_blocks-inl.h.
struct ContactHeader {
  HWY_INLINE bool ground() const { return support != Support::kDynamic; }
  HWY_INLINE bool a_moves() const { return support != Support::kStatic; }
  HWY_INLINE bool Has(uint8_t flag) const { return (flags & flag) != 0; }
  HWY_INLINE ContactHeader WithOnePoint() const {
    return {1, flags, support, manifold_count};
  }
  HWY_INLINE Roles roles() const {
    return {ground() ? 0 : kEveryLane, kEveryLane, a_moves()};
  }

  // 1, 2 or 4. A manifold with fewer has the others out of reach.
  uint8_t point_count;
  uint8_t flags;
  Support support;
  // The lanes past these repeat the last one, so that all can be stored alike.
  uint8_t manifold_count;
};

// What follows from the bodies' masses and the arms: see contact_masses-inl.h.
template <typename S>
struct alignas(CacheLine) ContactMasses {
  // Inverses, or zero for a body that dominates the other. Those of side a are
  // not set if it cannot be pushed.
  WideMass<S> a, b;
  // The change of opening for each load, in the points' space.
  S::Matrix coupling;
  std::array<Wide, 4> points;
  S::TangentialMatrix sliding;
  [[no_unique_address]] SpatialOnly<S, TwistMass> twist;
};

template <typename S>
struct alignas(CacheLine) ContactBlock {
  using Vector = S::Vector;

  HWY_INLINE ContactAxes<S> Axes() const { return {normal, tangent}; }
  HWY_INLINE WidePair<S> Pair(ContactHeader own, const ContactMasses<S>& masses,
                              SolverBodies& bodies) const {
    return {a, masses.a, b, masses.b, own.roles(), bodies, bodies.velocities};
  }

  // Whether the block's storage ends with its masses.
  static HWY_INLINE bool HasMasses(const SolverContext& context) {
    return S::kPlanar || context.holds_masses;
  }
  HWY_INLINE ContactMasses<S>& StoredMasses(const SolverContext& context) {
    return reinterpret_cast<ContactMasses<S>*>(
        reinterpret_cast<CacheLine*>(this) + context.contact_block_lines)[-1];
  }
  HWY_INLINE ContactMasses<S>& MassesOr(ContactMasses<S>& spare,
                                        const SolverContext& context) {
    return HasMasses(context) ? StoredMasses(context) : spare;
  }

  ContactHeader header;
  WideAnchor<S> a, b;
  Vector normal;
  [[no_unique_address]] SpatialOnly<S, Vector> tangent;
  // What SetFrictionMasses returned. It is set only if the block has no masses.
  [[no_unique_address]] SpatialOnly<S, Wide> least_response;

  // For relaxation.
  Wide rolling_radius_a, rolling_radius_b;
  Wide friction;
  S::Tangential sliding_impulse;
  [[no_unique_address]] SpatialOnly<S, WideTwist> twist;
  // For bounces, and the results.
  Vector first_opening;
  std::array<WidePoint<S>, 4> points;

  // From here on it has storage only if some manifold has a rare feature.
  Wide restitution, rolling_resistance;
  S::Tangential surface_velocity;
  // The sum of the points' impulses in the last step.
  Wide earlier_load;
  S::Spin rolling_impulse;
  // See FollowTip.
  Vector first_arm_b;
  Wide follows_tip;
};

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
