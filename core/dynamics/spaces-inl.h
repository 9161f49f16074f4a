// The two spaces that the kernels are compiled for. A kernel is a template over
// one of them, and has its formulas once. Included once for each SIMD target.
//
// Besides its types, a space says how to take them from a world's vectors and
// back, and from the records of SolverBodies and back.
#if defined(PHYSD_CORE_DYNAMICS_SPACES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_SPACES_INL_H_
#undef PHYSD_CORE_DYNAMICS_SPACES_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_SPACES_INL_H_
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/dynamics/octets-inl.h"
#include "core/dynamics/planar_lanes-inl.h"
#include "core/dynamics/solver_bodies.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

template <typename S>
struct WideVelocity {
  HWY_INLINE Mask IsInRange() const {
    return Dot(linear, linear) + Dot(angular, angular) <
           Splat(Square(kOverflowSpeed));
  }

  S::Vector linear;
  S::Spin angular;
};

template <typename S>
struct WideDelta {
  S::Vector shift;
  S::Rotation turn;
};

// Inverses. The linear one differs by axis if one is locked.
template <typename S>
struct WideMass {
  using Vector = S::Vector;
  using Spin = S::Spin;

  HWY_INLINE WideMass operator*(Wide scale) const {
    return {linear * scale, angular * scale};
  }

  // The change of velocity along `a` per impulse along `b`, without turning.
  HWY_INLINE Wide Between(const Vector& a, const Vector& b) const {
    return Dot(Product(a, linear), b);
  }

  HWY_INLINE void Push(const Vector& impulse, const Spin& torque,
                       WideVelocity<S>& velocity) const {
    velocity.linear = AddProduct(velocity.linear, linear, impulse);
    velocity.angular = velocity.angular + angular * torque;
  }
  HWY_INLINE void Pull(const Vector& impulse, const Spin& torque,
                       WideVelocity<S>& velocity) const {
    velocity.linear = SubtractProduct(velocity.linear, linear, impulse);
    velocity.angular = velocity.angular - angular * torque;
  }

  Vector linear;
  S::Inertia angular;
};

struct Spatial {
  static constexpr bool kPlanar = false;
  using Vector = WideVector;
  using Spin = WideVector;
  using Rotation = WideQuad;
  // These act on a vector and on a spin.
  using Matrix = WideSymmetric;
  using Inertia = WideSymmetric;
  // The same within the surface of a contact.
  using Tangential = WideVector2;
  using TangentialMatrix = WideSymmetric2;
  using Record = WideOctet;

  static HWY_INLINE Vector VectorOf(const WideVector& v) { return v; }
  static HWY_INLINE Spin SpinOf(const WideVector& v) { return v; }
  static HWY_INLINE Rotation RotationOf(const WideQuad& q) { return q; }
  static HWY_INLINE WideVector Lift(const WideVector& v) { return v; }

  static HWY_INLINE WideVelocity<Spatial> VelocityOf(const Record& record);
  static HWY_INLINE WideDelta<Spatial> DeltaOf(const Record& record);
  static HWY_INLINE WideMass<Spatial> MassOf(const Record& record);
};

struct Planar {
  static constexpr bool kPlanar = true;
  using Vector = WideVector2;
  using Spin = Wide;
  using Rotation = WideRotation2;
  using Matrix = WideSymmetric2;
  using Inertia = Wide;
  using Tangential = Wide;
  using TangentialMatrix = Wide;
  using Record = std::array<WideQuad, 1>;

  static HWY_INLINE Vector VectorOf(const WideVector& v) { return {v.x, v.y}; }
  static HWY_INLINE Spin SpinOf(const WideVector& v) { return v.z; }
  static HWY_INLINE Rotation RotationOf(const WideQuad& q) {
    return {q.xyz.z, q.w};
  }
  static HWY_INLINE WideVector Lift(const Vector& v) {
    return {v.x, v.y, Zeros()};
  }
  static HWY_INLINE WideVector Lift(Spin spin) {
    return {Zeros(), Zeros(), spin};
  }

  static HWY_INLINE WideVelocity<Planar> VelocityOf(const Record& record);
  static HWY_INLINE WideDelta<Planar> DeltaOf(const Record& record);
  static HWY_INLINE WideMass<Planar> MassOf(const Record& record);
};

// A member that planar blocks do without.
struct Absent {};
template <typename S, typename Value>
using SpatialOnly = std::conditional_t<S::kPlanar, Absent, Value>;

HWY_INLINE WideVelocity<Spatial> Spatial::VelocityOf(const Record& record) {
  return {record[0].xyz, record[1].xyz};
}
HWY_INLINE WideDelta<Spatial> Spatial::DeltaOf(const Record& record) {
  return {record[0].xyz, record[1]};
}
HWY_INLINE WideMass<Spatial> Spatial::MassOf(const Record& record) {
  const hn::RebindToSigned<Tag> integers;
  const auto free = hn::ConvertTo(integers, record[1].w);
  const auto along = [&](int axis) PHYSD_INLINE_LAMBDA {
    return hn::IfThenElseZero(
        hn::RebindMask(Tag(), hn::TestBit(free, hn::Set(integers, 1 << axis))),
        record[0].w);
  };
  const WideVector& diagonal = record[0].xyz;
  const WideVector& corner = record[1].xyz;
  return {{along(0), along(1), along(2)},
          {diagonal.x, diagonal.y, diagonal.z, corner.x, corner.y, corner.z}};
}

HWY_INLINE WideVelocity<Planar> Planar::VelocityOf(const Record& record) {
  return {VectorOf(record[0].xyz), SpinOf(record[0].xyz)};
}
HWY_INLINE WideDelta<Planar> Planar::DeltaOf(const Record& record) {
  return {VectorOf(record[0].xyz), RotationOf(record[0])};
}
HWY_INLINE WideMass<Planar> Planar::MassOf(const Record& record) {
  return {VectorOf(record[0].xyz), SpinOf(record[0].xyz)};
}

HWY_INLINE Spatial::Record RecordOf(const WideVelocity<Spatial>& velocity) {
  return {WideQuad{velocity.linear, Zeros()},
          WideQuad{velocity.angular, Zeros()}};
}
HWY_INLINE Spatial::Record RecordOf(const WideDelta<Spatial>& delta) {
  return {WideQuad{delta.shift, Zeros()}, delta.turn};
}
HWY_INLINE Spatial::Record RecordOf(const WideMass<Spatial>& mass) {
  const auto& [x, y, z] = mass.linear;
  const WideSymmetric& m = mass.angular;
  const Wide free = hn::IfThenElseZero(x > Zeros(), Splat(1)) +
                    hn::IfThenElseZero(y > Zeros(), Splat(2)) +
                    hn::IfThenElseZero(z > Zeros(), Splat(4));
  return {WideQuad{{m.xx, m.yy, m.zz}, Larger(Larger(x, y), z)},
          WideQuad{{m.xy, m.xz, m.yz}, free}};
}

HWY_INLINE Planar::Record RecordOf(const WideVelocity<Planar>& velocity) {
  return {WideQuad{{velocity.linear.x, velocity.linear.y, velocity.angular},
                   Zeros()}};
}
HWY_INLINE Planar::Record RecordOf(const WideDelta<Planar>& delta) {
  return {WideQuad{{delta.shift.x, delta.shift.y, delta.turn.z}, delta.turn.w}};
}
HWY_INLINE Planar::Record RecordOf(const WideMass<Planar>& mass) {
  return RecordOf(WideVelocity<Planar>{mass.linear, mass.angular});
}

// These move the record at offset(lane) for each lane. An offset is a place
// times the size of a quad, in either space.
template <typename S, typename Offset>
HWY_INLINE S::Record LoadRecords(const BodyArray& array, Offset offset) {
  const auto* first = reinterpret_cast<const std::byte*>(array.data());
  const auto address = [&](size_t lane) PHYSD_INLINE_LAMBDA {
    return first + (S::kPlanar ? 1 : 2) * size_t{offset(lane)};
  };
  if constexpr (S::kPlanar) {
    return {LoadQuads(address)};
  } else {
    return LoadOctets(address);
  }
}

template <size_t kQuads, typename Offset>
HWY_INLINE void StoreRecords(const std::array<WideQuad, kQuads>& record,
                             BodyArray& array, Offset offset) {
  auto* first = reinterpret_cast<std::byte*>(array.data());
  const auto address = [&](size_t lane) PHYSD_INLINE_LAMBDA {
    return first + kQuads * size_t{offset(lane)};
  };
  if constexpr (kQuads == 1) {
    StoreQuads(record[0], address);
  } else {
    StoreOctets(record, address);
  }
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
