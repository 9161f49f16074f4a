// A block of manifolds: filling it, and reading the results out. Included once
// for each SIMD target.
//
// A manifold's points share a plane, so the speed at which point (u, v) opens
// is x + u y + v z, where x is the speed at the centre and y and z are rates of
// tilt. Points are solved in that space, and the bodies are pushed once.
#if defined(PHYSD_CORE_DYNAMICS_CONTACT_BLOCK_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_CONTACT_BLOCK_INL_H_
#undef PHYSD_CORE_DYNAMICS_CONTACT_BLOCK_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_CONTACT_BLOCK_INL_H_
#endif

#include <algorithm>
#include <array>

#include "core/base/tolerances.h"
#include "core/dynamics/kernels.h"
#include "core/dynamics/wide_bodies-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// A gap that never closes, yet stays finite when divided by a substep.
inline constexpr float kFarGap = 1e18F;

struct WidePoint {
  HWY_INLINE Wide Of(const WideVector& plane) const {
    return Fused(u, plane.y, Fused(v, plane.z, plane.x));
  }

  Wide u, v, mass, impulse, separation;
};

struct alignas(CacheLine) ContactBlock {
  HWY_INLINE WideVector Bitangent() const { return Cross(normal, tangent); }
  // From a motion at the centre and a rotation, to the points' space.
  HWY_INLINE WideVector Opening(const WideVector& linear,
                                const WideVector& angular) const {
    return {Dot(linear, normal), hn::Neg(Dot(angular, Bitangent())),
            Dot(angular, tangent)};
  }
  // The torque of impulses whose sum and moments are `load`.
  HWY_INLINE WideVector Tilting(const WideVector& load) const {
    return SubtractScaled(tangent * load.z, Bitangent(), load.y);
  }
  // The change of opening per impulse at a point.
  HWY_INLINE WideVector Response(const WidePoint& point) const {
    return {point.Of({coupling.xx, coupling.xy, coupling.xz}),
            point.Of({coupling.xy, coupling.yy, coupling.yz}),
            point.Of({coupling.xz, coupling.yz, coupling.zz})};
  }

  // These three fit in one lane: see narrow_blocks-inl.h.
  uint8_t point_count;
  uint8_t flags;
  bool ground;
  WideSide a, b;
  WideVector normal, tangent;
  WideSymmetric coupling;
  std::array<WidePoint, 4> points;

  // For relaxation.
  std::array<Wide, 4> first_separation, total_impulse;
  Wide rolling_radius_a, rolling_radius_b;
  Wide friction, twist_radius;
  Wide mass_uu, mass_uv, mass_vv, twist_mass;
  // The spin about the normal that a unit of each sliding impulse gives.
  Wide twist_by_u, twist_by_v;
  // Along the tangent and the bitangent, and about the normal.
  WideVector friction_impulse;

  // For bounces, and the results.
  WideVector first_opening;

  // From here on it has storage only if some manifold has a rare feature.
  Wide surface_u, surface_v;
  Wide restitution, rolling_resistance;
  // The sum of the points' impulses in the last step.
  Wide earlier_load;
  WideVector rolling_impulse;
  // See FollowTip.
  WideVector first_arm_b;
  Wide follows_tip;
};

HWY_INLINE std::array<Wide, 4> Spread(const WideQuad& quad) {
  return {quad.xyz.x, quad.xyz.y, quad.xyz.z, quad.w};
}

// Spare lanes get `padding`, a manifold with no points between no bodies.
HWY_INLINE Records<Manifold> RecordsOf(const ContactBatch& batch,
                                       Manifold& padding) {
  Records<Manifold> records;
  records.of_lane.fill(&padding);
  std::ranges::transform(batch.manifolds, records.of_lane.begin(),
                         &ListedManifold::manifold);
  return records;
}

// Returns the lanes whose manifolds are ghosts.
HWY_INLINE Mask LoadHeaders(const SolverContext& context,
                            const ContactBatch& batch, ContactBlock& block) {
  HWY_ALIGN float ghosts[kLanes] = {};
  bool any_ghost = false;
  block.point_count = 1;
  block.flags = 0;
  block.ground = batch.ground;
  block.a.slots.Clear();
  block.b.slots.Clear();
  for (size_t lane = 0; lane < batch.manifolds.size(); ++lane) {
    const ListedManifold& listed = batch.manifolds[lane];
    block.point_count =
        std::max(block.point_count, listed.manifold->point_count);
    block.flags |= listed.manifold->flags;
    const auto place_of = [&](uint32_t slot) {
      const uint32_t place = context.PlaceOf(slot);
      return place == batch.hub ? batch.first_copy + lane : place;
    };
    block.a.slots.Set(lane, place_of(listed.slot_a), !batch.ground);
    block.b.slots.Set(lane, place_of(listed.slot_b), true);
    if (HWY_LIKELY(!listed.manifold->IsGhost())) continue;
    ghosts[lane] = 1;
    any_ghost = true;
  }
  return any_ghost ? hn::Load(Tag(), ghosts) > Zeros() : hn::FirstN(Tag(), 0);
}

HWY_INLINE void LoadSurface(const Records<Manifold>& records,
                            ContactBlock& block) {
  if ((block.flags & (Manifold::kConveys | Manifold::kBounces)) == 0) return;
  const auto [surface, restitution] =
      records.Load(&Manifold::surface_velocity, &Manifold::restitution);
  block.restitution = restitution;
  block.surface_u = Dot(surface, block.tangent);
  block.surface_v = Dot(surface, block.Bitangent());
}

// Static friction holds while the surfaces do not slide. On a turntable,
// friction aims half a substep away (see Relax), so that slip does not
// count either.
HWY_INLINE void ChooseFriction(const SolverContext& context,
                               const WidePair& pair, const WideVector& velocity,
                               Wide at_rest, Wide sliding,
                               ContactBlock& block) {
  const Tuning& tuning = context.state->tuning;
  Wide slide_u = Dot(velocity, block.tangent);
  Wide slide_v = Dot(velocity, block.Bitangent());
  if (block.flags & Manifold::kConveys) {
    slide_u -= block.surface_u;
    slide_v -= block.surface_v;
  }
  Wide sticking = Splat(kStickingSpeed * tuning.length_unit);
  if (block.a.slots.moving) {
    const WideVector lead =
        pair.Lead(ZeroVector(), 0.5F * tuning.substep_seconds);
    sticking += hn::Sqrt(Dot(lead, lead));
  }
  block.friction = hn::IfThenElse(
      Fused(slide_u, slide_u, slide_v * slide_v) < sticking * sticking, at_rest,
      sliding);
}

// 1 in the lanes whose manifolds have the flag, and else 0.
HWY_INLINE Wide LanesWith(uint8_t flag, const Records<Manifold>& records) {
  HWY_ALIGN float lanes[kLanes];
  for (size_t lane = 0; lane < kLanes; ++lane)
    lanes[lane] = records.of_lane[lane]->flags & flag ? 1 : 0;
  return hn::Load(Tag(), lanes);
}

// Moves the arms of eccentric round sides on to the middle of the step. A lever
// that lagged would feed a rocking body energy.
HWY_INLINE void LeadArms(const Records<Manifold>& records,
                         const WideVector& turn_a, const WideVector& turn_b,
                         ContactBlock& block) {
  const Wide greatest_turn =
      LanesWith(Manifold::kEccentric, records) * Splat(kMostLeadAngle);
  const auto lead = [&](const WideVector& turn, Wide depth,
                        WideVector& arm) HWY_ATTR {
    const Wide most = hn::IfThenZeroElse(depth == Zeros(), greatest_turn);
    arm =
        AddCross(arm, Clamped(turn, most), AddScaled(arm, block.normal, depth));
  };
  lead(turn_a, hn::Neg(block.rolling_radius_a), block.a.arm);
  lead(turn_b, block.rolling_radius_b, block.b.arm);
}

// Brings the manifolds from where they were made to where the bodies are now. A
// recycled point's gap has grown by n . (slip + relative_turn x arm). A ghost's
// points are put out of reach.
HWY_INLINE void LoadGeometry(const SolverContext& context,
                             const Records<Manifold>& records, Mask ghosts,
                             ContactBlock& block) {
  const WideQuad turn = records.Load(&Manifold::turn);
  const auto [slip, response_a] =
      records.Load(&Manifold::slip, &Manifold::response_a);
  const auto [relative_turn, response_b] =
      records.Load(&Manifold::relative_turn, &Manifold::response_b);
  const auto [normal, friction] =
      records.Load(&Manifold::normal, &Manifold::friction);
  const auto [tangent, static_friction] =
      records.Load(&Manifold::tangent, &Manifold::static_friction);
  const auto [arm_a, radius_a] =
      records.Load(&Manifold::arm_a, &Manifold::rolling_radius_a);
  const auto [arm_b, radius_b] =
      records.Load(&Manifold::arm_b, &Manifold::rolling_radius_b);
  block.normal = Rotate(turn, normal);
  block.tangent = Rotate(turn, tangent);
  block.rolling_radius_a = radius_a;
  block.rolling_radius_b = radius_b;
  block.a.arm = Rotate(turn, arm_a);
  block.b.arm = Rotate(turn, arm_b);
  const WideVector swing =
      Cross(relative_turn, AddScaled(block.b.arm, block.normal, radius_b));
  if (!block.ground)
    block.a.mass.Load(*context.bodies, block.a.slots, response_a);
  block.b.mass.Load(*context.bodies, block.b.slots, response_b);

  const WideVector drift = block.Opening(slip + swing, relative_turn);
  const auto u = Spread(records.Load(&Manifold::u));
  const auto v = Spread(records.Load(&Manifold::v));
  const auto separation = Spread(records.Load(&Manifold::separation));
  for (int i = 0; i < block.point_count; ++i) {
    WidePoint& point = block.points[i];
    point.u = u[i];
    point.v = v[i];
    point.separation = block.first_separation[i] =
        hn::IfThenElse(ghosts, Splat(kFarGap),
                       Smaller(separation[i], Splat(kFarGap))) +
        point.Of(drift);
    block.total_impulse[i] = Zeros();
  }

  const WidePair pair(block.a, block.b, context.bodies->velocities.data());
  const WideVector velocity = pair.Linear();
  block.first_opening = block.Opening(velocity, pair.Angular());
  if (block.flags & Manifold::kEccentric) {
    const Wide half_step = Splat(0.5F * context.state->tuning.step_seconds);
    LeadArms(records, pair.AngularOfA() * half_step,
             AddScaled(relative_turn, pair.AngularOfB(), half_step), block);
  }
  if (block.flags & Manifold::kGyroscopic) {
    block.first_arm_b = block.b.arm;
    block.follows_tip = hn::IfThenElseZero(
        radius_b == Zeros(), LanesWith(Manifold::kGyroscopic, records));
  }
  LoadSurface(records, block);
  ChooseFriction(context, pair, velocity, static_friction, friction, block);
}

// One body's share of the inverse masses, for the points and for friction.
struct SideResponse {
  WideSymmetric points;
  WideSymmetric friction;
};

HWY_INLINE SideResponse ResponseOf(const ContactBlock& block,
                                   const WideSide& side) {
  const WideVector bitangent = block.Bitangent();
  SideResponse response = {
      Sandwich(side.mass.angular, Cross(side.arm, block.normal),
               ZeroVector() - bitangent, block.tangent),
      Sandwich(side.mass.angular, Cross(side.arm, block.tangent),
               Cross(side.arm, bitangent), block.normal)};
  response.points.xx += side.mass.Between(block.normal, block.normal);
  response.friction.xx += side.mass.Between(block.tangent, block.tangent);
  response.friction.xy += side.mass.Between(block.tangent, bitangent);
  response.friction.yy += side.mass.Between(bitangent, bitangent);
  return response;
}

HWY_INLINE void ComputeMasses(ContactBlock& block) {
  SideResponse both = ResponseOf(block, block.b);
  if (!block.ground) {
    const SideResponse of_a = ResponseOf(block, block.a);
    both = {both.points + of_a.points, both.friction + of_a.friction};
  }
  block.coupling = both.points;
  const WideSymmetric& k = both.friction;
  // Locks can leave a direction in which nothing gives, bar rounding.
  const Wide floor = Fused(Splat(1e-6F), k.xx + k.yy, Splat(1e-30F));
  for (int i = 0; i < block.point_count; ++i) {
    WidePoint& point = block.points[i];
    // A point that is there only for other lanes must never take an impulse.
    point.mass =
        hn::IfThenZeroElse(point.separation > Splat(0.5F * kFarGap),
                           Reciprocal(point.Of(block.Response(point)), floor));
  }
  // With one such direction, k / trace^2 is the pseudo-inverse.
  const Wide trace = k.xx + k.yy;
  const Wide determinant = FusedMinus(k.xy, k.xy, k.xx * k.yy);
  const Mask regular = determinant > floor * trace;
  const Wide scale =
      Reciprocal(hn::IfThenElse(regular, determinant, trace * trace));
  block.mass_uu = hn::IfThenElse(regular, k.yy, k.xx) * scale;
  block.mass_vv = hn::IfThenElse(regular, k.xx, k.yy) * scale;
  block.mass_uv = hn::IfThenElse(regular, hn::Neg(k.xy), k.xy) * scale;
  block.twist_mass = Reciprocal(k.zz);
  block.twist_by_u = k.xz;
  block.twist_by_v = k.yz;
}

HWY_INLINE void LoadImpulses(const SolverContext& context,
                             const Records<Manifold>& records, Mask ghosts,
                             ContactBlock& block) {
  const Wide share = hn::IfThenZeroElse(
      ghosts,
      Splat(context.state->settings.warm_start_coefficient / context.split));
  const auto impulses = Spread(records.Load(&Manifold::normal_impulse));
  for (int i = 0; i < block.point_count; ++i) {
    block.points[i].impulse = impulses[i] * share;
  }
  if (block.flags & Manifold::kBounces)
    block.earlier_load = impulses[0] + impulses[1] + impulses[2] + impulses[3];
  const auto [friction, twist] =
      records.Load(&Manifold::friction_impulse, &Manifold::twist_impulse);
  block.friction_impulse = WideVector{Dot(friction, block.tangent),
                                      Dot(friction, block.Bitangent()), twist} *
                           share;
  const auto [total, approach, separation, twist_radius] =
      records.Load(&Manifold::total_impulse, &Manifold::approach_speed,
                   &Manifold::last_separation, &Manifold::twist_radius);
  block.twist_radius = twist_radius;
  if (block.flags & Manifold::kResistsRolling) {
    const auto [rolling, resistance] =
        records.Load(&Manifold::rolling_impulse, &Manifold::rolling_resistance);
    block.rolling_impulse = rolling * share;
    block.rolling_resistance = resistance;
  }
}

HWY_INLINE void Prepare(const SolverContext& context, const ContactBatch& batch,
                        Manifold& padding, ContactBlock& block) {
  const Records<Manifold> records = RecordsOf(batch, padding);
  const Mask ghosts = LoadHeaders(context, batch, block);
  LoadGeometry(context, records, ghosts, block);
  ComputeMasses(block);
  LoadImpulses(context, records, ghosts, block);
}

HWY_INLINE void NoteTouches(const ContactBatch& batch, float tolerance,
                            SolverResults& results) {
  for (const ListedManifold& listed : batch.manifolds) {
    Manifold* manifold = listed.manifold;
    const bool touching =
        manifold->total_impulse > 0 ||
        manifold->last_separation < (manifold->touching ? tolerance : 0);
    if (touching != manifold->touching ||
        (touching && (manifold->flags & Manifold::kReportsImpacts))) {
      results.contacts.push_back(manifold->contact);
    }
    manifold->touching = touching;
    // A ghost starts no touch, but one may last over it.
    if (manifold->IsGhost())
      manifold->last_separation = manifold->LeastSeparation();
  }
}

// A soft point settles where bias_rate * sag = relative_compliance * impulse /
// mass.
HWY_INLINE void StoreSags(const SolverContext& context,
                          const ContactBatch& batch, const ContactBlock& block,
                          Wide separation) {
  const SoftConstraint& soft =
      block.ground ? context.ground_contact : context.contact;
  Wide load = Zeros();
  for (int i = 0; i < block.point_count; ++i) {
    const WidePoint& point = block.points[i];
    load = Larger(point.impulse * point.Of(block.Response(point)), load);
  }
  const Wide sag = load * Splat(soft.relative_compliance / soft.bias_rate);
  HWY_ALIGN float sags[kLanes];
  HWY_ALIGN float depths[kLanes];
  hn::Store(Smaller(sag, Splat(kFarGap)), Tag(), sags);
  hn::Store(Larger(hn::Neg(separation), Zeros()), Tag(), depths);
  for (size_t lane = 0; lane < batch.manifolds.size(); ++lane) {
    float& stored = batch.manifolds[lane].manifold->sag;
    stored = context.ErrorWithNoEffort(sags[lane], depths[lane],
                                       std::max(stored, 0.0F));
  }
}

HWY_INLINE void Finish(const SolverContext& context, const ContactBatch& batch,
                       Manifold& padding, const ContactBlock& block,
                       SolverResults& results) {
  const Wide split = Splat(context.split);
  std::array<Wide, 4> impulses = {Zeros(), Zeros(), Zeros(), Zeros()};
  Wide total = Zeros();
  Wide approach = Zeros();
  Wide separation = Splat(kFarGap);
  for (int i = 0; i < block.point_count; ++i) {
    const WidePoint& point = block.points[i];
    impulses[i] = point.impulse * split;
    total += block.total_impulse[i];
    approach = Larger(
        approach, hn::IfThenElseZero(block.total_impulse[i] > Zeros(),
                                     hn::Neg(point.Of(block.first_opening))));
    separation = Smaller(separation, point.separation);
  }
  const Records<Manifold> records = RecordsOf(batch, padding);
  const WideVector friction = block.friction_impulse * split;
  records.Store({{impulses[0], impulses[1], impulses[2]}, impulses[3]},
                &Manifold::normal_impulse);
  records.Store(
      {AddScaled(block.tangent * friction.x, block.Bitangent(), friction.y),
       friction.z},
      &Manifold::friction_impulse, &Manifold::twist_impulse);
  records.Store({{Smaller(total, Splat(kHuge)), approach, separation},
                 block.twist_radius},
                &Manifold::total_impulse, &Manifold::approach_speed,
                &Manifold::last_separation, &Manifold::twist_radius);
  if (block.flags & Manifold::kResistsRolling) {
    records.Store({block.rolling_impulse * split, block.rolling_resistance},
                  &Manifold::rolling_impulse, &Manifold::rolling_resistance);
  }
  StoreSags(context, batch, block, separation);
  NoteTouches(batch, context.state->tuning.contact_tolerance, results);
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
