// The bodies on the two sides of a block of constraints. Included once for each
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
#include <cstring>

#include "core/base/prefetch.h"
#include "core/dynamics/kernels.h"
#include "core/dynamics/solver_bodies.h"
#include "core/dynamics/spaces-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

inline constexpr uint32_t kEveryLane = (1U << kLanes) - 1;

// A quad for each lane, to be read one lane at a time.
struct LaneQuads {
  HWY_INLINE explicit LaneQuads(const WideQuad& quad) {
    hn::StoreInterleaved4(quad.xyz.x, quad.xyz.y, quad.xyz.z, quad.w, Tag(),
                          floats);
  }
  HWY_INLINE Float4 operator[](size_t lane) const {
    Float4 quad;
    std::memcpy(&quad, floats + 4 * lane, sizeof(quad));
    return quad;
  }

  HWY_ALIGN float floats[4 * kLanes];
};

// Each lane's place in SolverBodies.
struct alignas(Wide) WideSlots {
  HWY_INLINE void Set(size_t lane, uint32_t place) {
    offsets[lane] = place * sizeof(Float4);
  }
  HWY_INLINE uint32_t PlaceOf(size_t lane) const {
    return offsets[lane] / sizeof(Float4);
  }

  template <typename S>
  HWY_INLINE S::Record Load(const BodyArray& array) const {
    return LoadRecords<S>(
        array, [&](size_t lane) PHYSD_INLINE_LAMBDA { return offsets[lane]; });
  }

  // The direct solver measures its constraints in space, so these three also
  // read planar bodies as spatial ones.
  template <typename S>
  HWY_INLINE WideVelocity<S> LoadVelocity(const SolverBodies& bodies,
                                          const BodyArray& array) const {
    if constexpr (!S::kPlanar) {
      if (HWY_UNLIKELY(bodies.planar())) {
        const auto [linear, angular] = Planar::VelocityOf(Load<Planar>(array));
        return {Planar::Lift(linear), Planar::Lift(angular)};
      }
    }
    return S::VelocityOf(Load<S>(array));
  }
  template <typename S>
  HWY_INLINE WideDelta<S> LoadDelta(const SolverBodies& bodies) const {
    if constexpr (!S::kPlanar) {
      if (HWY_UNLIKELY(bodies.planar())) {
        const auto [shift, turn] = Planar::DeltaOf(Load<Planar>(bodies.deltas));
        return {Planar::Lift(shift), {Planar::Lift(turn.z), turn.w}};
      }
    }
    return S::DeltaOf(Load<S>(bodies.deltas));
  }
  template <typename S>
  HWY_INLINE WideMass<S> LoadMass(const SolverBodies& bodies) const {
    if constexpr (!S::kPlanar) {
      if (HWY_UNLIKELY(bodies.planar())) {
        const auto [linear, angular] =
            Planar::MassOf(Load<Planar>(bodies.inverse_masses));
        return {Planar::Lift(linear),
                {Zeros(), Zeros(), angular, Zeros(), Zeros(), Zeros()}};
      }
    }
    return S::MassOf(Load<S>(bodies.inverse_masses));
  }

  // Writes the lanes that have a bit in `lanes`.
  template <size_t kQuads>
  HWY_INLINE void Store(const std::array<WideQuad, kQuads>& record,
                        uint32_t lanes, BodyArray& array) const {
    if (HWY_LIKELY(lanes == kEveryLane))
      return StoreRecords(record, array, [&](size_t lane) PHYSD_INLINE_LAMBDA {
        return offsets[lane];
      });
    for (size_t i = 0; i < kQuads && lanes != 0; ++i) {
      const LaneQuads quads(record[i]);
      ForEachQuad<kQuads>(i, lanes, array,
                          [&](size_t lane, Float4& quad)
                              PHYSD_INLINE_LAMBDA { quad = quads[lane]; });
    }
  }

  // Adds to the quads of those lanes' records, from number `first` on.
  template <size_t kQuads>
  HWY_INLINE void Add(const std::array<WideQuad, kQuads>& record, size_t first,
                      uint32_t lanes, BodyArray& array) const {
    for (size_t i = first; i < kQuads; ++i) {
      const LaneQuads quads(record[i]);
      ForEachQuad<kQuads>(i, lanes, array,
                          [&](size_t lane, Float4& quad)
                              PHYSD_INLINE_LAMBDA { quad += quads[lane]; });
    }
  }

  std::array<uint32_t, kLanes> offsets;

 private:
  template <size_t kQuads, typename Visit>
  HWY_INLINE void ForEachQuad(size_t quad, uint32_t lanes, BodyArray& array,
                              Visit visit) const {
    auto* first = reinterpret_cast<std::byte*>(array.data() + quad);
    const auto visit_lane = [&](size_t lane) PHYSD_INLINE_LAMBDA {
      visit(lane, *reinterpret_cast<Float4*>(first + kQuads * offsets[lane]));
    };
    if (lanes == kEveryLane) {
      for (size_t lane = 0; lane < kLanes; ++lane) visit_lane(lane);
      return;
    }
    for (; lanes != 0; lanes &= lanes - 1) visit_lane(__builtin_ctz(lanes));
  }
};

template <typename S>
struct WideAnchor {
  WideSlots slots;
  // From the centre of mass to where impulses act.
  S::Vector arm;
};

template <typename S>
struct WideSide : WideAnchor<S> {
  WideMass<S> mass;
};

// What a block does to its bodies. Those that it cannot push are shared between
// threads, so stay unwritten.
struct Roles {
  // A bit for each lane whose body impulses move.
  uint32_t pushed_a;
  uint32_t pushed_b;
  // Whether any lane's body a is awake.
  bool a_moves;
};

// The velocities of a block's bodies while it is solved. Skipping side a where
// it cannot move or be pushed changes no result, so blocks may be cut anywhere.
template <typename S>
class WidePair {
 public:
  using Vector = S::Vector;
  using Spin = S::Spin;

  HWY_INLINE WidePair(const WideAnchor<S>& a, const WideMass<S>& mass_a,
                      const WideAnchor<S>& b, const WideMass<S>& mass_b,
                      Roles roles, const SolverBodies& bodies,
                      BodyArray& velocities)
      : a_(a),
        b_(b),
        mass_a_(mass_a),
        mass_b_(mass_b),
        roles_(roles),
        bodies_(bodies),
        velocities_(velocities),
        of_a_(roles.a_moves
                  ? a.slots.template LoadVelocity<S>(bodies, velocities)
                  : WideVelocity<S>{S::VectorOf(ZeroVector()),
                                    S::SpinOf(ZeroVector())}),
        of_b_(b.slots.template LoadVelocity<S>(bodies, velocities)) {}

  // Of b relative to a, at the arms.
  HWY_INLINE Vector Linear() const {
    const Vector of_b = AddCross(of_b_.linear, of_b_.angular, b_.arm);
    if (!roles_.a_moves) return of_b;
    return of_b - AddCross(of_a_.linear, of_a_.angular, a_.arm);
  }
  // The same where b will be, `seconds` after it has moved by `shift` from a.
  // With the arms as they were, a load would spiral off a turntable.
  HWY_INLINE Vector LinearAfter(const Vector& shift, float seconds) const {
    if (!roles_.a_moves) return Linear();
    return AddCross(
        Linear(), AddScaled(shift, of_b_.linear - of_a_.linear, Splat(seconds)),
        of_a_.angular);
  }
  // What that adds to Linear().
  HWY_INLINE Vector Lead(const Vector& shift, float seconds) const {
    return Cross(AddScaled(shift, of_b_.linear - of_a_.linear, Splat(seconds)),
                 of_a_.angular);
  }
  HWY_INLINE const Spin& AngularOfA() const { return of_a_.angular; }
  HWY_INLINE const Spin& AngularOfB() const { return of_b_.angular; }
  HWY_INLINE Spin Angular() const { return of_b_.angular - of_a_.angular; }

  // To b, and the opposite to a.
  HWY_INLINE void Apply(const Vector& impulse, const Spin& torque) {
    mass_b_.Push(impulse, AddCross(torque, b_.arm, impulse), of_b_);
    if (roles_.pushed_a == 0) return;
    mass_a_.Pull(impulse, AddCross(torque, a_.arm, impulse), of_a_);
  }
  HWY_INLINE void ApplyTorque(const Spin& torque) {
    of_b_.angular = of_b_.angular + mass_b_.angular * torque;
    if (roles_.pushed_a == 0) return;
    of_a_.angular = of_a_.angular - mass_a_.angular * torque;
  }

  // Returns a bit for each lane that it left out, because a velocity there has
  // overflowed: see solver_bodies.h.
  HWY_INLINE uint32_t Store() const {
    if (HWY_UNLIKELY(
            !hn::AllTrue(Tag(), hn::And(of_a_.IsInRange(), of_b_.IsInRange()))))
      return StoreInRange(*this);
    a_.slots.Store(RecordOf(of_a_), roles_.pushed_a, velocities_);
    b_.slots.Store(RecordOf(of_b_), roles_.pushed_b, velocities_);
    return 0;
  }

 private:
  // It takes a copy, so that the pair can otherwise stay in registers.
  static HWY_NOINLINE uint32_t StoreInRange(WidePair pair) {
    const auto [pushed_a, pushed_b, a_moves] = pair.roles_;
    const uint32_t overflowed =
        (LanesOutside(pair.of_a_.IsInRange()) & pushed_a) |
        (LanesOutside(pair.of_b_.IsInRange()) & pushed_b);
    for (uint32_t lanes = overflowed; lanes != 0; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      pair.bodies_.BlameOverflow(pair.velocities_, pair.a_.slots.PlaceOf(lane),
                                 (pushed_a >> lane & 1) != 0,
                                 pair.b_.slots.PlaceOf(lane),
                                 (pushed_b >> lane & 1) != 0);
    }
    pair.a_.slots.Store(RecordOf(pair.of_a_), pushed_a & ~overflowed,
                        pair.velocities_);
    pair.b_.slots.Store(RecordOf(pair.of_b_), pushed_b & ~overflowed,
                        pair.velocities_);
    return overflowed;
  }

  const WideAnchor<S>& a_;
  const WideAnchor<S>& b_;
  const WideMass<S>& mass_a_;
  const WideMass<S>& mass_b_;
  Roles roles_;
  const SolverBodies& bodies_;
  BodyArray& velocities_;
  WideVelocity<S> of_a_;
  WideVelocity<S> of_b_;
};

// Asks for members of a later block, while the same members of this one are
// used. A large island's blocks come from memory in every pass, in an order
// that the processor's own prefetcher cannot follow.
struct Lookahead {
  // About as long as memory takes to answer.
  template <typename S>
  static constexpr size_t kBlocks =
      (S::kPlanar ? 2 : 1) * (kLanes < 16 ? 2 : 1);

  // Once it is hidden how `later` came about, each request is one instruction.
  static HWY_INLINE Lookahead Between(const void* block, const void* later) {
    asm("" : "+r"(later));
    return {static_cast<const std::byte*>(block),
            static_cast<const std::byte*>(later)};
  }

  template <typename... Members>
  HWY_INLINE void operator()(const Members&... members) const {
    (Ask(&members, sizeof(members)), ...);
  }
  HWY_INLINE void Ask(const void* first, size_t size) const {
    const std::byte* same =
        later + (static_cast<const std::byte*>(first) - block);
#pragma GCC unroll 32
    for (size_t i = 0; i < size; i += sizeof(CacheLine))
      __builtin_prefetch(same + i);
  }

  const std::byte* block;
  const std::byte* later;
};

// Asks for the list of a batch that soon follows number `index`.
template <typename Batch, typename List>
HWY_INLINE void AskForList(const Batches<Batch>& batches, size_t index,
                           List list) {
  const auto* first = (batches.known[batches.Later(index, 2)].*list).data();
  Prefetch<kLanes * sizeof(*first) / sizeof(CacheLine)>(*first);
  Prefetch<1>(batches.known[batches.Later(index, 6)]);
}

// From the error that a constraint's load would cause in the end at these
// substeps, the error that it has, and the last result. A load alone may be a
// hit, and an error alone an overlap that was there before, so both must
// agree. Extra effort hides the error, so then it is enough that the load
// goes on.
HWY_INLINE Wide ErrorWithNoEffort(const SolverContext& context, Wide of_load,
                                  Wide measured, Wide last) {
  if (!context.has_effort()) return Smaller(of_load, measured);
  const float squared = Square(context.split);
  const Wide loaded = Splat(kEffortHysteresis * squared) * of_load;
  return context.direct
             ? loaded
             : Smaller(loaded, Larger(Splat(squared) * measured, last));
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
