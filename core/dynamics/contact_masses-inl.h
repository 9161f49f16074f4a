// The masses of a block of manifolds. Included once for each SIMD target.
//
// They are two fifths of a block, so a large group does not store them, and
// each pass works out those that it needs. The formulas are the same either
// way, and so are the results.
#if defined(PHYSD_CORE_DYNAMICS_CONTACT_MASSES_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_CONTACT_MASSES_INL_H_
#undef PHYSD_CORE_DYNAMICS_CONTACT_MASSES_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_CONTACT_MASSES_INL_H_
#endif

#include "core/dynamics/contact_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// One body's share of the inverse masses of the points.
struct PointResponse {
  static HWY_INLINE WideSymmetric Of(const ContactAxes<Spatial>& axes,
                                     const WideVector& arm,
                                     const WideMass<Spatial>& mass) {
    const auto& [normal, tangent, bitangent] = axes;
    WideSymmetric k = Sandwich(mass.angular, Cross(arm, normal),
                               ZeroVector() - bitangent, tangent);
    k.xx += mass.Between(normal, normal);
    return k;
  }
  static HWY_INLINE WideSymmetric2 Of(const ContactAxes<Planar>& axes,
                                      const WideVector2& arm,
                                      const WideMass<Planar>& mass) {
    const Wide lever = Cross(arm, axes.normal);
    const Wide turn = mass.angular * lever;
    return {Fused(turn, lever, mass.Between(axes.normal, axes.normal)),
            mass.angular, turn};
  }
};

// The same for friction. In space, the third row is the twist.
struct FrictionResponse {
  static HWY_INLINE WideSymmetric Of(const ContactAxes<Spatial>& axes,
                                     const WideVector& arm,
                                     const WideMass<Spatial>& mass) {
    const auto& [normal, tangent, bitangent] = axes;
    WideSymmetric k = Sandwich(mass.angular, Cross(arm, tangent),
                               Cross(arm, bitangent), normal);
    k.xx += mass.Between(tangent, tangent);
    k.xy += mass.Between(tangent, bitangent);
    k.yy += mass.Between(bitangent, bitangent);
    return k;
  }
  static HWY_INLINE Wide Of(const ContactAxes<Planar>& axes,
                            const WideVector2& arm,
                            const WideMass<Planar>& mass) {
    const WideVector2 tangent = axes.Unflatten(Splat(1));
    const Wide height = Dot(arm, axes.normal);
    return Fused(mass.angular * height, height, mass.Between(tangent, tangent));
  }
};

// At the arms with which the step began: see FollowTip.
template <typename Response, typename S>
HWY_INLINE auto ResponseOfBoth(ContactHeader header, const ContactAxes<S>& axes,
                               const ContactBlock<S>& block,
                               const ContactMasses<S>& masses) {
  const auto of_b = Response::Of(
      axes, header.Has(Manifold::kGyroscopic) ? block.first_arm_b : block.b.arm,
      masses.b);
  return header.ground() ? of_b
                         : of_b + Response::Of(axes, block.a.arm, masses.a);
}

// Locks can leave a direction in which nothing gives, bar rounding. These
// return the inverse mass below which that is so.
HWY_INLINE Wide SetFrictionMasses(const WideSymmetric& k,
                                  ContactMasses<Spatial>& masses) {
  const Wide trace = k.xx + k.yy;
  const Wide floor = Fused(Splat(1e-6F), trace, Splat(1e-30F));
  // With one such direction, k / trace^2 is the pseudo-inverse.
  const Wide determinant = FusedMinus(k.xy, k.xy, k.xx * k.yy);
  const Mask regular = determinant > floor * trace;
  const Wide scale = Reciprocal(Select(regular, determinant, trace * trace));
  masses.sliding = {Select(regular, k.yy, k.xx) * scale,
                    Select(regular, k.xx, k.yy) * scale,
                    Select(regular, hn::Neg(k.xy), k.xy) * scale};
  masses.twist.mass = Reciprocal(k.zz);
  masses.twist.by_sliding = {k.xz, k.yz};
  return floor;
}

HWY_INLINE Wide SetFrictionMasses(Wide k, ContactMasses<Planar>& masses) {
  masses.sliding = Reciprocal(k, Splat(1e-18F));
  return Fused(Splat(1e-6F), k, Splat(1e-30F));
}

// A lone point is at the centre, so one entry of the coupling settles its mass.
// A point that is there only for other lanes must never take an impulse.
template <typename S>
HWY_INLINE void SetPointMasses(int count, const typename S::Matrix& coupling,
                               Wide least_response,
                               const ContactBlock<S>& block,
                               ContactMasses<S>& masses) {
  ForEachPoint(count, [&](int i) PHYSD_INLINE_LAMBDA {
    const WidePoint<S>& point = block.points[i];
    const Wide response =
        count == 1 ? coupling.xx : point.Of(ResponseAt(point.at, coupling));
    masses.points[i] =
        hn::IfThenZeroElse(point.first_separation > Splat(0.5F * kFarGap),
                           Reciprocal(response, least_response));
  });
}

// Which masses a pass needs beside those of the bodies and the points.
struct MassNeeds {
  bool coupling = true;
  bool friction = true;
};

// The block's stored masses, or else `spare` with those that are needed.
template <typename S>
HWY_INLINE const ContactMasses<S>& MassesOf(const SolverContext& context,
                                            ContactHeader header,
                                            MassNeeds needs,
                                            ContactBlock<S>& block,
                                            ContactMasses<S>& spare) {
  if (block.HasMasses(context)) return block.StoredMasses(context);
  const ContactAxes<S> axes = block.Axes();
  spare.b = block.b.slots.template LoadMass<S>(*context.bodies);
  if (!header.ground())
    spare.a = block.a.slots.template LoadMass<S>(*context.bodies);
  const auto coupling =
      ResponseOfBoth<PointResponse>(header, axes, block, spare);
  if (needs.coupling) spare.coupling = coupling;
  if constexpr (!S::kPlanar)
    SetPointMasses(header.point_count, coupling, block.least_response, block,
                   spare);
  if (needs.friction)
    SetFrictionMasses(
        ResponseOfBoth<FrictionResponse>(header, axes, block, spare), spare);
  return spare;
}

// These two ask for the masses of a later block, or for what they follow from.
template <typename S>
HWY_INLINE void AskForMasses(const SolverContext& context, ContactHeader header,
                             Lookahead ahead, ContactBlock<S>& block) {
  if (!block.HasMasses(context))
    return ahead(block.tangent, block.least_response);
  ahead(block.StoredMasses(context).b);
  if (!header.ground()) ahead(block.StoredMasses(context).a);
}

template <typename S>
HWY_INLINE void AskForResponses(const SolverContext& context,
                                ContactHeader header, MassNeeds needs,
                                Lookahead ahead, ContactBlock<S>& block) {
  if (!block.HasMasses(context)) return;
  const ContactMasses<S>& masses = block.StoredMasses(context);
  if (needs.coupling) ahead(masses.coupling);
  ForEachPoint(header.point_count,
               [&](int i) PHYSD_INLINE_LAMBDA { ahead(masses.points[i]); });
  if (needs.friction) ahead(masses.sliding);
  if (!S::kPlanar && needs.friction && header.point_count > 1)
    ahead(masses.twist);
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
