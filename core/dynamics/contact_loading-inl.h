// Fills a block from its manifolds. Included once for each SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_CONTACT_LOADING_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_CONTACT_LOADING_INL_H_
#undef PHYSD_CORE_DYNAMICS_CONTACT_LOADING_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_CONTACT_LOADING_INL_H_
#endif

#include <algorithm>
#include <array>

#include "core/dynamics/contact_masses-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

HWY_INLINE std::array<Wide, 4> Spread(const WideQuad& quad) {
  return {quad.xyz.x, quad.xyz.y, quad.xyz.z, quad.w};
}

// 1 in the lanes whose manifolds pass the test, and else 0.
template <typename Test>
HWY_INLINE Wide LanesWhere(const Records<const Manifold>& records, Test test) {
  HWY_ALIGN float lanes[kLanes];
  for (size_t lane = 0; lane < kLanes; ++lane)
    lanes[lane] = test(*records.of_lane[lane]) ? 1 : 0;
  return hn::Load(Tag(), lanes);
}

HWY_INLINE Wide LanesWith(uint8_t flag,
                          const Records<const Manifold>& records) {
  return LanesWhere(records, [&](const Manifold& manifold) {
    return (manifold.flags & flag) != 0;
  });
}

template <typename S>
class ContactLoader {
 public:
  using Vector = S::Vector;
  using Spin = S::Spin;

  // `next` is a batch that will be loaded soon, into the block that is `ahead`.
  // The bodies' masses go to `masses`.
  HWY_INLINE ContactLoader(const SolverContext& context,
                           const ContactBatch& next, Lookahead ahead,
                           ContactBlock<S>& block, ContactMasses<S>& masses)
      : context_(context),
        next_(next),
        ahead_(ahead),
        block_(block),
        masses_(masses) {}

  HWY_INLINE void Load(const ContactBatch& batch) {
    LoadHeader(batch);
    AskForManifolds<0>();
    LoadFrames();
    AskForManifolds<1>();
    LoadPoints();
    AskForManifolds<2>();
    LoadVelocities();
    AskForManifolds<3>();
    ComputeMasses();
    LoadImpulses();
  }

 private:
  // A quarter of the lanes at a time, so that the requests do not queue up.
  template <size_t kQuarter>
  HWY_INLINE void AskForManifolds() const {
    const size_t last = next_.manifolds.size() - 1;
    for (size_t lane = kLanes * kQuarter / 4;
         lane < kLanes * (kQuarter + 1) / 4; ++lane) {
      const Manifold& manifold =
          *next_.manifolds[std::min(lane, last)].manifold;
      Prefetch<4>(manifold);
    }
  }

  HWY_INLINE void PlaceBodies(const ContactBatch& batch,
                              WideSlots& slots) const {
    if (const uint32_t* places = context_.place_of_slot) {
      for (size_t lane = 0; lane < kLanes; ++lane)
        slots.Set(lane, places[slots.PlaceOf(lane)]);
    }
    if (HWY_LIKELY(batch.hub == kNone)) return;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      if (slots.PlaceOf(lane) == batch.hub)
        slots.Set(lane, batch.first_copy +
                            std::min(lane, batch.manifolds.size() - 1));
    }
  }

  HWY_INLINE void LoadHeader(const ContactBatch& batch) {
    const ListedManifold* listed = batch.manifolds.data();
    const size_t count = batch.manifolds.size();
    uint32_t slots_a = 0;
    uint8_t counts = 0;
    uint8_t flags = 0;
    uint8_t buried = 0;
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const Manifold& manifold = *(records_.of_lane[lane] = listed->manifold);
      slots_a |= listed->slot_a;
      block_.a.slots.Set(lane, listed->slot_a);
      block_.b.slots.Set(lane, listed->slot_b);
      counts |= manifold.point_count - 1;
      flags |= manifold.flags;
      buried |= static_cast<uint8_t>(manifold.buried_for_a) |
                static_cast<uint8_t>(manifold.buried_for_b);
      listed += lane + 1 < count ? 1 : 0;
    }
    if (slots_a != 0) PlaceBodies(batch, block_.a.slots);
    PlaceBodies(batch, block_.b.slots);
    block_.header =
        header_ = {static_cast<uint8_t>(counts > 1 ? 4 : counts + 1), flags,
                   !batch.ground  ? Support::kDynamic
                   : slots_a != 0 ? Support::kKinematic
                                  : Support::kStatic,
                   static_cast<uint8_t>(count)};
    ghosts_ = buried != 0 ? LanesWhere(records_,
                                       [](const Manifold& manifold) {
                                         return manifold.IsGhost();
                                       }) > Zeros()
                          : hn::FirstN(Tag(), 0);
  }

  // Brings the manifolds from where they were made to where the bodies are now.
  // A recycled point's gap has grown by n . (slip + relative_turn x arm).
  HWY_INLINE void LoadFrames() {
    ahead_(block_.header, block_.b, block_.normal, block_.rolling_radius_a,
           block_.rolling_radius_b);
    const auto turn = S::RotationOf(records_.Load(&Manifold::turn));
    const auto [normal, tangent] =
        LoadOctet(records_, &Manifold::normal, &Manifold::friction,
                  &Manifold::tangent, &Manifold::static_friction);
    block_.normal = Rotate(turn, S::VectorOf(normal.xyz));
    if constexpr (S::kPlanar) {
      reversed_ =
          Cross(S::VectorOf(tangent.xyz), S::VectorOf(normal.xyz)) < Zeros();
    } else {
      ahead_(block_.tangent);
      block_.tangent = Rotate(turn, tangent.xyz);
    }
    sliding_friction_ = normal.w;
    static_friction_ = tangent.w;
    const auto [arm_a, arm_b] =
        LoadOctet(records_, &Manifold::arm_a, &Manifold::rolling_radius_a,
                  &Manifold::arm_b, &Manifold::rolling_radius_b);
    block_.rolling_radius_a = arm_a.w;
    block_.rolling_radius_b = arm_b.w;
    block_.a.arm = Rotate(turn, S::VectorOf(arm_a.xyz));
    block_.b.arm = Rotate(turn, S::VectorOf(arm_b.xyz));
    const auto [slip, relative_turn] =
        LoadOctet(records_, &Manifold::slip, &Manifold::dominance,
                  &Manifold::relative_turn, &Manifold::ids);
    relative_turn_ = S::SpinOf(relative_turn.xyz);
    drift_ = block_.Axes().Opening(
        AddCross(S::VectorOf(slip.xyz), relative_turn_,
                 AddScaled(block_.b.arm, block_.normal, arm_b.w)),
        relative_turn_);
    ahead_(block_.a.slots, block_.a.arm);
    AskForMasses(context_, header_, ahead_, block_);
    if (!header_.ground()) {
      masses_.a = block_.a.slots.template LoadMass<S>(*context_.bodies) *
                  (Splat(1) - Larger(slip.w, Zeros()));
    }
    masses_.b = block_.b.slots.template LoadMass<S>(*context_.bodies) *
                (Splat(1) + Smaller(slip.w, Zeros()));
  }

  HWY_INLINE void LoadPlaces() {
    if (header_.point_count == 1) {
      block_.points[0].at = typename S::Tangential{};
    } else if constexpr (S::kPlanar) {
      const auto u = Spread(records_.Load(&Manifold::u));
      ForEachPoint(header_.point_count, [&](int i) PHYSD_INLINE_LAMBDA {
        block_.points[i].at =
            hn::IfThenZeroElse(single_, Select(reversed_, hn::Neg(u[i]), u[i]));
      });
    } else {
      const auto [all_u, all_v] =
          LoadOctet(records_, &Manifold::u, &Manifold::v);
      const auto u = Spread(all_u);
      const auto v = Spread(all_v);
      ForEachPoint(header_.point_count, [&](int i) PHYSD_INLINE_LAMBDA {
        block_.points[i].at =
            Select(single_, WideVector2{}, WideVector2{u[i], v[i]});
      });
    }
  }

  // A ghost's points are put out of reach.
  HWY_INLINE void LoadPoints() {
    std::array<Wide, 4> separations;
    if constexpr (S::kPlanar) {
      separations = Spread(records_.Load(&Manifold::separation));
    } else {
      const auto [gaps, results] =
          LoadOctet(records_, &Manifold::separation, &Manifold::total_impulse,
                    &Manifold::approach_speed, &Manifold::last_separation,
                    &Manifold::twist_radius);
      separations = Spread(gaps);
      block_.twist.radius =
          hn::IfThenElseZero(separations[1] < Splat(kFarGap), results.w);
    }
    single_ = hn::Not(separations[1] < Splat(kFarGap));
    LoadPlaces();
    ForEachPoint(header_.point_count, [&](int i) PHYSD_INLINE_LAMBDA {
      WidePoint<S>& point = block_.points[i];
      ahead_(point);
      point.separation = point.first_separation =
          Select(ghosts_, Splat(kFarGap),
                 Smaller(separations[i], Splat(kFarGap))) +
          point.Of(drift_);
      point.total_impulse = Zeros();
    });
  }

  // Moves the arms of eccentric round sides on to the middle of the step. A
  // lever that lagged would feed a rocking body energy.
  HWY_INLINE void LeadArms(const WidePair<S>& pair) {
    const Wide half_step = Splat(0.5F * context_.state->tuning.step_seconds);
    const Wide greatest_turn =
        LanesWith(Manifold::kEccentric, records_) * Splat(kMostLeadAngle);
    const auto lead = [&](const Spin& turn, Wide depth,
                          Vector& arm) PHYSD_INLINE_LAMBDA {
      const Wide most = hn::IfThenZeroElse(depth == Zeros(), greatest_turn);
      arm = AddCross(arm, Clamped(turn, most),
                     AddScaled(arm, block_.normal, depth));
    };
    lead(pair.AngularOfA() * half_step, hn::Neg(block_.rolling_radius_a),
         block_.a.arm);
    lead(AddScaled(relative_turn_, pair.AngularOfB(), half_step),
         block_.rolling_radius_b, block_.b.arm);
  }

  // Static friction holds while the surfaces do not slide. On a turntable,
  // friction aims half a substep away (see Relax), so that slip does not
  // count either.
  HWY_INLINE void ChooseFriction(const WidePair<S>& pair,
                                 const Vector& velocity) {
    const Tuning& tuning = context_.state->tuning;
    block_.friction = sliding_friction_;
    if (hn::AllTrue(Tag(), static_friction_ == sliding_friction_)) return;
    auto slide = block_.Axes().Flatten(velocity);
    if (header_.Has(Manifold::kConveys))
      slide = slide - block_.surface_velocity;
    Wide sticking = Splat(kStickingSpeed * tuning.length_unit);
    if (header_.a_moves())
      sticking += Norm(pair.Lead(Vector{}, 0.5F * tuning.substep_seconds));
    block_.friction = Select(Dot(slide, slide) < sticking * sticking,
                             static_friction_, sliding_friction_);
  }

  // Takes what depends on the velocities as the step begins.
  HWY_INLINE void LoadVelocities() {
    ahead_(block_.first_opening, block_.friction);
    const WidePair<S> pair = block_.Pair(header_, masses_, *context_.bodies);
    const Vector velocity = pair.Linear();
    block_.first_opening = block_.Axes().Opening(velocity, pair.Angular());
    if (header_.Has(Manifold::kEccentric)) LeadArms(pair);
    if (header_.Has(Manifold::kGyroscopic)) {
      block_.first_arm_b = block_.b.arm;
      block_.follows_tip =
          hn::IfThenElseZero(block_.rolling_radius_b == Zeros(),
                             LanesWith(Manifold::kGyroscopic, records_));
    }
    if (header_.Has(Manifold::kConveys | Manifold::kBounces)) {
      const auto [surface, restitution] =
          records_.Load(&Manifold::surface_velocity, &Manifold::restitution);
      block_.restitution = restitution;
      block_.surface_velocity = block_.Axes().Flatten(S::VectorOf(surface));
    }
    ChooseFriction(pair, velocity);
  }

  HWY_INLINE void ComputeMasses() {
    AskForResponses(context_, header_, {}, ahead_, block_);
    ahead_(block_.sliding_impulse);
    const ContactAxes<S> axes = block_.Axes();
    const auto coupling = masses_.coupling =
        ResponseOfBoth<PointResponse>(header_, axes, block_, masses_);
    const Wide floor = SetFrictionMasses(
        ResponseOfBoth<FrictionResponse>(header_, axes, block_, masses_),
        masses_);
    SetPointMasses(header_.point_count, coupling, floor, block_, masses_);
    if constexpr (!S::kPlanar) {
      if (!context_.holds_masses) block_.least_response = floor;
    }
  }

  HWY_INLINE void LoadImpulses() {
    const Wide share =
        hn::IfThenZeroElse(ghosts_, Splat(context_.warm_start_share));
    const auto [normal, friction] =
        LoadOctet(records_, &Manifold::normal_impulse,
                  &Manifold::friction_impulse, &Manifold::twist_impulse);
    const auto impulses = Spread(normal);
    ForEachPoint(header_.point_count, [&](int i) PHYSD_INLINE_LAMBDA {
      block_.points[i].impulse = impulses[i] * share;
    });
    if (header_.Has(Manifold::kBounces))
      block_.earlier_load =
          impulses[0] + impulses[1] + impulses[2] + impulses[3];
    block_.sliding_impulse =
        block_.Axes().Flatten(S::VectorOf(friction.xyz)) * share;
    if constexpr (!S::kPlanar) {
      ahead_(block_.twist);
      block_.twist.impulse = hn::IfThenZeroElse(single_, friction.w * share);
    }
    if (header_.Has(Manifold::kResistsRolling)) {
      const auto [rolling, resistance] = records_.Load(
          &Manifold::rolling_impulse, &Manifold::rolling_resistance);
      block_.rolling_impulse = S::SpinOf(rolling) * share;
      block_.rolling_resistance = resistance;
    }
  }

  const SolverContext& context_;
  const ContactBatch& next_;
  Lookahead ahead_;
  ContactBlock<S>& block_;
  ContactMasses<S>& masses_;
  Records<const Manifold> records_;
  ContactHeader header_;
  Mask ghosts_;
  // The lanes with one point, and the planar ones whose manifold's tangent is
  // the opposite of the block's.
  Mask single_, reversed_;
  Wide static_friction_, sliding_friction_;
  Spin relative_turn_;
  // In the points' space.
  Vector drift_;
};

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
