// Recycles a vector of contacts at a time: see recycling.h.
#include "core/collision/recycling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/collision/recycling_kernels.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "core/base/prefetch.h"
#include "core/base/tolerances.h"
#include "core/math/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {
namespace {

HWY_INLINE Wide Length(const WideVector& v) { return hn::Sqrt(Dot(v, v)); }

// The records of a block, with what is worked out in doubles.
struct Block {
  struct Offsets {
    // From a's centre to b's when the pair was collided, and the change since.
    Vec3 then;
    Vec3 change;
  };

  // Spare lanes repeat the last contact.
  HWY_INLINE Block(State& state, const AwakeContact* list, size_t count) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const AwakeContact& awake = list[std::min(lane, count - 1)];
      Contact& contact = state.contacts[awake.contact];
      const Body& a = state.bodies[awake.body_a];
      const Body& b = state.bodies[awake.body_b];
      contacts.of_lane[lane] = &contact;
      of_a.of_lane[lane] = &a;
      of_b.of_lane[lane] = &b;
      // The fourth lanes carry the pair's reach and size.
      offsets[lane] = {
          Vec3(contact.offset).With(3, contact.reach),
          Vec3(b.center - a.center - contact.offset).With(3, contact.size)};
      candidates |= static_cast<uint32_t>(contact.reusable & !contact.stale &
                                          ((a.slot | b.slot) != 0))
                    << lane;
    }
    candidates &= (1U << count) - 1;
  }

  Records<Contact> contacts;
  Records<const Body> of_a;
  Records<const Body> of_b;
  std::array<Offsets, kLanes> offsets;
  uint32_t candidates = 0;
};

// How a pair has moved since it was collided: see Manifold.
struct Movement {
  Quat turn;
  // The fourth lane is the drift.
  Vec3 slip;
  Vec3 relative_turn;
};

// The most that the coming step moves a point of b, as seen from a.
HWY_INLINE Wide ComingMotion(const Tuning& tuning, const Block& block,
                             const WideVector& offset, Wide reach) {
  const Wide seconds = Splat(tuning.step_seconds);
  const WideVector spin_a = block.of_a.Load(&Body::angular).xyz;
  const WideVector velocity =
      block.of_b.Load(&Body::linear).xyz -
      AddCross(block.of_a.Load(&Body::linear).xyz, spin_a, offset);
  const Wide travel =
      Length(AddScaled(velocity * seconds,
                       block.of_b.Load(&Body::acceleration).xyz -
                           block.of_a.Load(&Body::acceleration).xyz,
                       Splat(tuning.fall_per_acceleration)));
  const Wide spin = Length(block.of_b.Load(&Body::angular).xyz - spin_a);
  return Fused(Fused(spin, reach, Length(spin_a) * travel), seconds, travel);
}

// Returns a bit for each lane that keeps its manifolds.
HWY_INLINE uint32_t Measure(const Tuning& tuning, const Block& block,
                            Movement* movements) {
  const auto [then, reach] = LoadQuads(
      [&](size_t lane) HWY_ATTR { return &block.offsets[lane].then; });
  const auto [change, size] = LoadQuads(
      [&](size_t lane) HWY_ATTR { return &block.offsets[lane].change; });
  const WideQuad turn = block.of_a.Load(&Body::rotation) *
                        Conjugate(block.contacts.Load(&Contact::rotation_a));
  const WideQuad relative =
      block.of_b.Load(&Body::rotation) *
      Conjugate(turn * block.contacts.Load(&Contact::rotation_b));
  const WideVector relative_turn =
      relative.xyz * hn::IfThenElse(relative.w < Zeros(), Splat(-2), Splat(2));
  const WideVector slip = change - Displacement(turn, then);
  const Wide angle = Length(relative_turn);
  const Wide drift = Fused(angle, reach, Length(slip));
  const Wide most_drift =
      Smaller(Splat(kRecycleShare) * size,
              Splat(kRecycleDriftShare * tuning.least_margin));
  const Wide sum = drift + ComingMotion(tuning, block, then + change, reach);
  StoreQuads(turn, [&](size_t lane) HWY_ATTR { return &movements[lane].turn; });
  StoreQuads({slip, drift},
             [&](size_t lane) HWY_ATTR { return &movements[lane].slip; });
  StoreQuads({relative_turn, Zeros()}, [&](size_t lane) HWY_ATTR {
    return &movements[lane].relative_turn;
  });
  return ~LanesOutside(
      hn::And(hn::And(angle <= Splat(kRecycleAngle), drift <= most_drift),
              sum < Splat(kRecycleReachShare * tuning.least_margin)));
}

// Soft contacts give a little under load. If normals followed that, a tall wall
// would buckle like a rubber one.
HWY_INLINE void Apply(const Movement& movement, Contact& contact) {
  const bool follows =
      contact.level || LengthSquared(VectorPart(movement.turn) -
                                     VectorPart(contact.manifolds[0].turn)) >
                           Square(0.5F * kNormalUpdateAngle);
  for (Manifold& manifold : contact.manifolds) {
    if (follows) manifold.turn = movement.turn;
    manifold.slip = movement.slip;
    manifold.relative_turn = movement.relative_turn;
  }
}

void Recycle(State& state, std::span<const AwakeContact> contacts, size_t count,
             float* drifts) {
  constexpr size_t kAhead = 32;
  for (size_t first = 0; first < count; first += kLanes) {
    for (size_t i = first + kAhead;
         i < std::min(contacts.size(), first + kAhead + kLanes); ++i) {
      Prefetch<3>(state.contacts[contacts[i].contact]);
      Prefetch<2>(state.bodies[contacts[i].body_a]);
      Prefetch<2>(state.bodies[contacts[i].body_b]);
    }
    const size_t lanes = std::min(kLanes, count - first);
    const Block block(state, &contacts[first], lanes);
    std::fill_n(drifts + first, lanes, -1.0F);
    if (block.candidates == 0) continue;
    std::array<Movement, kLanes> movements;
    for (uint32_t kept =
             Measure(state.tuning, block, movements.data()) & block.candidates;
         kept != 0; kept &= kept - 1) {
      const int lane = __builtin_ctz(kept);
      Apply(movements[lane], *block.contacts.of_lane[lane]);
      drifts[first + lane] = movements[lane].slip.lanes[3];
    }
  }
}

}  // namespace
}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace physd::internal {

HWY_EXPORT(Recycle);

void RecycleContacts(State& state, std::span<const AwakeContact> contacts,
                     size_t count, float* drifts) {
  HWY_DYNAMIC_DISPATCH(Recycle)(state, contacts, count, drifts);
}

}  // namespace physd::internal
#endif
