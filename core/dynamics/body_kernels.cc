// The passes over bodies.
#include <bit>
#include <cstddef>
#include <span>

#include "core/dynamics/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/dynamics/body_kernels.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "core/dynamics/wide_bodies-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {
namespace {

// For the records of neighbouring places.
struct FromPlace {
  HWY_INLINE size_t operator()(size_t lane) const {
    return (first + lane) * sizeof(Float4);
  }

  size_t first;
};

HWY_INLINE Wide Least(const WideVector& v) {
  return Smaller(Smaller(v.x, v.y), v.z);
}

// The inverse inertia in world axes, of a body that has no angular lock.
HWY_INLINE WideSymmetric TurnInertia(const WideQuad& axes,
                                     const WideVector& inverse) {
  const auto [x, y, z] = axes.xyz;
  const WideVector twice = axes.xyz + axes.xyz;
  const WideVector squares = Product(axes.xyz, twice);
  const WideVector odd = twice * axes.w;
  const WideVector second = {x * twice.y - odd.z,
                             Splat(1) - (squares.x + squares.z),
                             y * twice.z + odd.x};
  const WideVector third = {x * twice.z + odd.y, y * twice.z - odd.x,
                            Splat(1) - (squares.x + squares.y)};
  const WideVector first = {Splat(1) - (squares.y + squares.z),
                            x * twice.y + odd.z, x * twice.z - odd.y};
  // Built up from the least moment, a ball's is exact at every rotation.
  const Wide least = Least(inverse);
  WideSymmetric sum = {least, least, least, Zeros(), Zeros(), Zeros()};
  const auto add = [&](const WideVector& axis,
                       Wide moment) PHYSD_INLINE_LAMBDA {
    const WideVector scaled = axis * (moment - least);
    sum = {Fused(scaled.x, axis.x, sum.xx), Fused(scaled.y, axis.y, sum.yy),
           Fused(scaled.z, axis.z, sum.zz), Fused(scaled.x, axis.y, sum.xy),
           Fused(scaled.x, axis.z, sum.xz), Fused(scaled.y, axis.z, sum.yz)};
  };
  add(first, inverse.x);
  add(second, inverse.y);
  add(third, inverse.z);
  return sum;
}

// Sets `usual` to the lanes for which this is what InverseMass::Of gives.
template <typename S>
HWY_INLINE S::Inertia InertiaOf(const WideVector& moments, const WideQuad& axes,
                                const WideQuad& rotation,
                                const WideVector& free, Wide jointed,
                                Mask& usual) {
  const Wide least = Least(moments);
  const Wide most = Select(hn::And(jointed > Zeros(), least > Zeros()),
                           least / Splat(kLeastInertiaShare), Splat(kHuge));
  const WideVector inverse = {Smaller(moments.x, most),
                              Smaller(moments.y, most),
                              Smaller(moments.z, most)};
  if constexpr (S::kPlanar) {
    usual = least > Zeros();
    const WideVector z = Rotate(Conjugate(axes), WideUnit(2));
    return free.z / Dot(z, {z.x / inverse.x, z.y / inverse.y, z.z / inverse.z});
  } else {
    usual = Least(free) > Zeros();
    return TurnInertia(rotation * axes, inverse);
  }
}

HWY_INLINE void StoreDecays(Wide linear, Wide angular, int doublings,
                            SolverBodies& bodies, FromPlace places) {
  for (; doublings > 0; --doublings) {
    linear = hn::Sqrt(linear);
    angular = hn::Sqrt(angular);
  }
  hn::StoreInterleaved2(
      linear, angular, Tag(),
      reinterpret_cast<float*>(bodies.decays.data()) + 2 * places.first);
}

// Returns a bit for each lane whose inertia needs the general formula.
template <typename S>
HWY_INLINE uint32_t PrepareBlock(const Records<const Body>& records,
                                 const WideVector& torque, Wide jointed,
                                 float seconds, int doublings,
                                 SolverBodies& bodies, FromPlace places) {
  const auto [linear, angular] =
      LoadOctet(records, &Body::linear, &Body::angular);
  const auto velocity = RecordOf(
      WideVelocity<S>{S::VectorOf(linear.xyz), S::SpinOf(angular.xyz)});
  StoreRecords(velocity, bodies.velocities, places);
  StoreRecords(velocity, bodies.unconstrained, places);
  StoreRecords(
      RecordOf(WideDelta<S>{{}, S::RotationOf({ZeroVector(), Splat(1)})}),
      bodies.deltas, places);
  const WideQuad free_linear = LoadQuads([&](size_t lane) PHYSD_INLINE_LAMBDA {
    return &records.of_lane[lane]->free_linear();
  });
  const WideQuad free_angular = LoadQuads([&](size_t lane) PHYSD_INLINE_LAMBDA {
    return &records.of_lane[lane]->free_angular();
  });
  const auto [moments, axes] =
      LoadOctet(records, &Body::inverse_inertia, &Body::inverse_mass,
                &Body::inertia_rotation);
  Mask usual;
  const WideMass<S> mass = {
      S::VectorOf(free_linear.xyz) * moments.w,
      InertiaOf<S>(moments.xyz, axes, records.Load(&Body::rotation),
                   free_angular.xyz, jointed, usual)};
  StoreRecords(RecordOf(mass), bodies.inverse_masses, places);
  StoreRecords(
      RecordOf(WideVelocity<S>{
          S::VectorOf(records.Load(&Body::acceleration).xyz) * Splat(seconds),
          mass.angular * S::SpinOf(torque) * Splat(seconds)}),
      bodies.gains, places);
  const auto scalars = records.Load(&Body::linear_decay, &Body::angular_decay,
                                    &Body::extent, &Body::reach);
  StoreDecays(scalars[0], scalars[1], doublings, bodies, places);
  return LanesOutside(usual);
}

template <typename S>
void Prepare(std::span<const Body* const> sources,
             std::span<const Vec3> torques, float seconds, int doublings,
             SolverBodies& bodies, size_t begin) {
  for (size_t first = 0; first < sources.size(); first += kLanes) {
    Records<const Body> records;
    HWY_ALIGN float jointed[kLanes];
    for (size_t lane = 0; lane < kLanes; ++lane) {
      records.of_lane[lane] =
          sources[std::min(first + lane, sources.size() - 1)];
      jointed[lane] = records.of_lane[lane]->jointed ? 1 : 0;
    }
    const auto torque_of = [&](size_t lane) PHYSD_INLINE_LAMBDA {
      return &torques[std::min(first + lane, torques.size() - 1)];
    };
    uint32_t unusual = PrepareBlock<S>(records, LoadQuads(torque_of).xyz,
                                       hn::Load(Tag(), jointed), seconds,
                                       doublings, bodies, {begin + first});
    for (unusual &= kEveryLane; unusual != 0; unusual &= unusual - 1) {
      const size_t lane = __builtin_ctz(unusual);
      bodies.SetInertia(begin + first + lane, *records.of_lane[lane],
                        *torque_of(lane), seconds,
                        jointed[lane] * kLeastInertiaShare);
    }
  }
}

// Each number is on its own here, so the records need no transposing. Each
// half of a record has one decay.
template <typename S>
void IntegrateVelocities(SolverBodies& bodies, size_t begin, size_t end) {
  auto* velocities = reinterpret_cast<float*>(bodies.velocities.data());
  auto* unconstrained = reinterpret_cast<float*>(bodies.unconstrained.data());
  const auto* gains = reinterpret_cast<const float*>(bodies.gains.data());
  const auto* decays = reinterpret_cast<const float*>(bodies.decays.data());
  constexpr size_t kHalf = S::kPlanar ? 2 : 4;
  const hn::RebindToSigned<Tag> integers;
  const auto decay_of_lane = hn::IndicesFromVec(
      Tag(), hn::ShiftRight<std::countr_zero(kHalf)>(hn::Iota(integers, 0)));
  Mask in_range = hn::FirstN(Tag(), kLanes);
  for (size_t i = begin * 2 * kHalf; i < end * 2 * kHalf; i += kLanes) {
    const Wide before = hn::Load(Tag(), velocities + i);
    const Wide decay = hn::TableLookupLanes(
        hn::LoadU(Tag(), decays + i / kHalf), decay_of_lane);
    const Wide free = (before + hn::Load(Tag(), gains + i)) * decay;
    const Wide after = CutOff(
        free + (before - hn::Load(Tag(), unconstrained + i)), kLeastSpeed);
    hn::Store(after, Tag(), velocities + i);
    hn::Store(free, Tag(), unconstrained + i);
    in_range = hn::And(in_range, hn::Abs(after) < Splat(kOverflowSpeed / 3));
  }
  if (!hn::AllTrue(Tag(), in_range)) bodies.MarkOverflows(begin, end);
}

// The rotation by twice `half`, up to scale: the Pade approximant of the
// tangent is exact to rounding up to a radian, and good to a whole turn.
template <typename S>
HWY_INLINE S::Rotation RotationOfHalf(const typename S::Spin& half) {
  const Wide s = Smaller(Dot(half, half), Splat(1e6F));
  return {
      half * Fused(Fused(s, Splat(1.0F / 945), Splat(-1.0F / 9)), s, Splat(1)),
      Fused(Fused(s, Splat(1.0F / 63), Splat(-4.0F / 9)), s, Splat(1))};
}

template <typename S>
void IntegratePositions(SolverBodies& bodies, float seconds, size_t begin,
                        size_t end) {
  for (FromPlace places = {begin}; places.first < end; places.first += kLanes) {
    auto velocity = LoadRecords<S>(bodies.velocities, places);
    for (WideQuad& quad : velocity)
      quad = {CutOff(quad.xyz, kLeastSpeed), CutOff(quad.w, kLeastSpeed)};
    const auto [linear, angular] = S::VelocityOf(velocity);
    const auto [shift, turn] =
        S::DeltaOf(LoadRecords<S>(bodies.deltas, places));
    const auto [axis, w] =
        RotationOfHalf<S>(angular * Splat(0.5F * seconds)) * turn;
    const Wide scale = Splat(1) / hn::Sqrt(Fused(w, w, Dot(axis, axis)));
    StoreRecords(RecordOf(WideDelta<S>{AddScaled(shift, linear, Splat(seconds)),
                                       {axis * scale, w * scale}}),
                 bodies.deltas, places);
  }
}

template <typename S>
constexpr BodyKernels kKernels = {&Prepare<S>, &IntegrateVelocities<S>,
                                  &IntegratePositions<S>};

const BodyKernels* GetBodyKernels(bool planar) {
  return planar ? &kKernels<Planar> : &kKernels<Spatial>;
}

}  // namespace
}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace physd::internal {

HWY_EXPORT(GetBodyKernels);

const BodyKernels& BodyKernels::Best(bool planar) {
  return *HWY_DYNAMIC_DISPATCH(GetBodyKernels)(planar);
}

}  // namespace physd::internal
#endif
