// The bodies on one side of a block of constraints. Included once for each
// SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_WIDE_BODIES_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_WIDE_BODIES_INL_H_
#undef PHYSD_CORE_DYNAMICS_WIDE_BODIES_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_WIDE_BODIES_INL_H_
#endif

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/dynamics/solver_bodies.h"
#include "core/math/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

struct WideVelocity {
  HWY_INLINE Mask IsInRange() const {
    return Dot(linear, linear) + Dot(angular, angular) <
           Splat(Square(kOverflowSpeed));
  }

  WideVector linear;
  WideVector angular;
};

struct WideDelta {
  WideVector shift;
  WideQuad turn;
};

struct WideSlots {
  static constexpr uint32_t kEveryLane = (1U << kLanes) - 1;
  static constexpr uint32_t kRecordBytes = 32;

  HWY_INLINE void Clear() {
    offsets = {};
    moving = false;
    pushed = 0;
  }
  HWY_INLINE void Set(size_t lane, uint32_t slot, bool dynamic) {
    offsets[lane] = slot * kRecordBytes;
    moving |= slot != 0;
    pushed |= static_cast<uint16_t>(dynamic && slot != 0) << lane;
  }

  // The quad at `field` of slot 0, for each lane's slot.
  HWY_INLINE WideQuad Load(const void* field) const {
    return LoadQuads([&](size_t lane) HWY_ATTR {
      return static_cast<const std::byte*>(field) + offsets[lane];
    });
  }
  HWY_INLINE WideVelocity Load(const Velocity* velocities) const {
    return {Load(&velocities->linear).xyz, Load(&velocities->angular).xyz};
  }
  HWY_INLINE WideDelta Load(const Delta* deltas) const {
    return {Load(&deltas->shift).xyz, Load(&deltas->turn)};
  }

  // Bodies that cannot be pushed are shared between threads, so stay unwritten.
  // So do the lanes that have a bit in `skipped`.
  HWY_INLINE void Store(const WideVelocity& velocity, uint32_t skipped,
                        Velocity* velocities) const {
    const uint32_t lanes = pushed & ~skipped;
    if (lanes == kEveryLane) {
      StoreTo(velocity, offsets, velocities);
    } else if (lanes != 0) {
      StoreSome(velocity, lanes, velocities);
    }
  }

  std::array<uint32_t, kLanes> offsets;
  // A bit for each lane whose body impulses move.
  uint16_t pushed;
  // Whether any lane's body is awake. With `pushed` it fits in one lane: see
  // narrow_blocks-inl.h.
  bool moving;

 private:
  static HWY_INLINE void StoreTo(const WideVelocity& velocity,
                                 const std::array<uint32_t, kLanes>& places,
                                 Velocity* velocities) {
    auto* bytes = reinterpret_cast<std::byte*>(velocities);
    StoreQuads({velocity.linear, Zeros()},
               [&](size_t lane) HWY_ATTR { return bytes + places[lane]; });
    StoreQuads({velocity.angular, Zeros()}, [&](size_t lane) HWY_ATTR {
      return bytes + places[lane] + offsetof(Velocity, angular);
    });
  }

  HWY_INLINE void StoreSome(const WideVelocity& velocity, uint32_t lanes,
                            Velocity* velocities) const {
    alignas(Velocity) float all[kLanes][8];
    StoreQuads({velocity.linear, Zeros()},
               [&](size_t lane) HWY_ATTR { return all[lane]; });
    StoreQuads({velocity.angular, Zeros()},
               [&](size_t lane) HWY_ATTR { return all[lane] + 4; });
    auto* bytes = reinterpret_cast<std::byte*>(velocities);
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      std::memcpy(bytes + offsets[lane], all[lane], 16);
      std::memcpy(bytes + offsets[lane] + 16, all[lane] + 4, 16);
    }
  }
};
static_assert(sizeof(Velocity) == WideSlots::kRecordBytes &&
              sizeof(Delta) == WideSlots::kRecordBytes &&
              sizeof(Forcing) == WideSlots::kRecordBytes);

struct WideMass {
  HWY_INLINE void Load(const SolverBodies& bodies, const WideSlots& slots,
                       Wide response) {
    Records<const InverseMass> records;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      records.of_lane[lane] =
          &bodies.inverse_masses[slots.offsets[lane] / WideSlots::kRecordBytes];
    }
    const auto [of_mass, xx] =
        records.Load(&InverseMass::linear, &InverseMass::xx);
    const auto [yy, zz, xy, xz] = records.Load(
        &InverseMass::yy, &InverseMass::zz, &InverseMass::xy, &InverseMass::xz);
    const auto [padding, yz] =
        records.Load(&InverseMass::padding, &InverseMass::yz);
    linear = of_mass * response;
    angular = {xx * response, yy * response, zz * response,
               xy * response, xz * response, yz * response};
  }

  // The change of velocity along `a` per impulse along `b`, without turning.
  HWY_INLINE Wide Between(const WideVector& a, const WideVector& b) const {
    return Dot({a.x * linear.x, a.y * linear.y, a.z * linear.z}, b);
  }

  HWY_INLINE void Push(const WideVector& impulse, const WideVector& torque,
                       WideVelocity& velocity) const {
    velocity.linear = {Fused(linear.x, impulse.x, velocity.linear.x),
                       Fused(linear.y, impulse.y, velocity.linear.y),
                       Fused(linear.z, impulse.z, velocity.linear.z)};
    velocity.angular = velocity.angular + angular * torque;
  }
  HWY_INLINE void Pull(const WideVector& impulse, const WideVector& torque,
                       WideVelocity& velocity) const {
    velocity.linear = {FusedMinus(linear.x, impulse.x, velocity.linear.x),
                       FusedMinus(linear.y, impulse.y, velocity.linear.y),
                       FusedMinus(linear.z, impulse.z, velocity.linear.z)};
    velocity.angular = velocity.angular - angular * torque;
  }

  // Inverses.
  WideVector linear;
  WideSymmetric angular;
};

struct WideSide {
  WideSlots slots;
  // From the centre of mass to where impulses act.
  WideVector arm;
  WideMass mass;
};

// The velocities of a block's bodies while it is solved. Skipping side a where
// it cannot move or be pushed changes no result, so blocks may be cut anywhere.
class WidePair {
 public:
  HWY_INLINE WidePair(const WideSide& a, const WideSide& b,
                      Velocity* velocities)
      : a_(a),
        b_(b),
        velocities_(velocities),
        of_a_(a.slots.moving ? a.slots.Load(velocities)
                             : WideVelocity{ZeroVector(), ZeroVector()}),
        of_b_(b.slots.Load(velocities)) {}

  // Of b relative to a, at the arms.
  HWY_INLINE WideVector Linear() const {
    return AddCross(of_b_.linear, of_b_.angular, b_.arm) -
           AddCross(of_a_.linear, of_a_.angular, a_.arm);
  }
  // The same where b will be, `seconds` after it has moved by `shift` from a.
  // With the arms as they were, a load would spiral off a turntable.
  HWY_INLINE WideVector LinearAfter(const WideVector& shift,
                                    float seconds) const {
    if (!a_.slots.moving) return Linear();
    return AddCross(
        Linear(), AddScaled(shift, of_b_.linear - of_a_.linear, Splat(seconds)),
        of_a_.angular);
  }
  // What that adds to Linear().
  HWY_INLINE WideVector Lead(const WideVector& shift, float seconds) const {
    return Cross(AddScaled(shift, of_b_.linear - of_a_.linear, Splat(seconds)),
                 of_a_.angular);
  }
  HWY_INLINE const WideVector& AngularOfA() const { return of_a_.angular; }
  HWY_INLINE const WideVector& AngularOfB() const { return of_b_.angular; }
  HWY_INLINE WideVector Angular() const {
    return of_b_.angular - of_a_.angular;
  }

  // To b, and the opposite to a.
  HWY_INLINE void Apply(const WideVector& impulse, const WideVector& torque) {
    b_.mass.Push(impulse, AddCross(torque, b_.arm, impulse), of_b_);
    if (a_.slots.pushed == 0) return;
    a_.mass.Pull(impulse, AddCross(torque, a_.arm, impulse), of_a_);
  }
  HWY_INLINE void ApplyTorque(const WideVector& torque) {
    of_b_.angular = of_b_.angular + b_.mass.angular * torque;
    if (a_.slots.pushed == 0) return;
    of_a_.angular = of_a_.angular - a_.mass.angular * torque;
  }

  // Returns a bit for each lane that it left out, because a velocity there has
  // overflowed: see solver_bodies.h.
  HWY_INLINE uint32_t Store() const {
    Mask in_range = of_b_.IsInRange();
    if (a_.slots.pushed != 0) in_range = hn::And(in_range, of_a_.IsInRange());
    uint32_t overflowed = 0;
    if (HWY_UNLIKELY(!hn::AllTrue(Tag(), in_range))) {
      overflowed = (LanesOutside(of_a_.IsInRange()) & a_.slots.pushed) |
                   (LanesOutside(of_b_.IsInRange()) & b_.slots.pushed);
      Blame(overflowed, a_.slots, b_.slots, velocities_);
    }
    a_.slots.Store(of_a_, overflowed, velocities_);
    b_.slots.Store(of_b_, overflowed, velocities_);
    return overflowed;
  }

 private:
  static HWY_NOINLINE void Blame(uint32_t lanes, const WideSlots& a,
                                 const WideSlots& b, Velocity* velocities) {
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      BlameOverflow(velocities[a.offsets[lane] / WideSlots::kRecordBytes],
                    (a.pushed >> lane & 1) != 0,
                    velocities[b.offsets[lane] / WideSlots::kRecordBytes],
                    (b.pushed >> lane & 1) != 0);
    }
  }

  const WideSide& a_;
  const WideSide& b_;
  Velocity* velocities_;
  WideVelocity of_a_;
  WideVelocity of_b_;
};

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
