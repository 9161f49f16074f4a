// The passes over joints.
#include <cstddef>

#include "core/dynamics/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/dynamics/joints/joint_kernels.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "core/dynamics/direct/joint_rows-inl.h"
#include "core/dynamics/joints/joint_results-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {
namespace {

// Has the first substep repeat the last step's impulses: see
// SolverBodies::unconstrained.
template <typename S>
HWY_INLINE void WarmStart(SolverBodies& bodies, JointHeader header,
                          JointBlock<S>& block) {
  const auto [force, torque] = block.Impulses(header);
  WidePair<S> pair = block.Pair(bodies, bodies.unconstrained);
  pair.Apply(force * Splat(-1), torque * Splat(-1));
  pair.Store();
}

// Returns the change of the part's impulse.
template <typename S>
HWY_INLINE S::Vector SolvePart(PartCode code, WidePart<S>& part,
                               const typename S::Vector& old_error,
                               float substep_rate, bool relax,
                               WidePair<S>& pair) {
  const auto velocity = code.linear() ? pair.Linear() : ToPart(pair.Angular());
  const auto change = code.lock() ? part.SolveLock(velocity, old_error, relax)
                                  : part.SolveRow(code, velocity, old_error.x,
                                                  substep_rate, relax);
  if (code.linear()) {
    pair.Apply(change, typename S::Spin{});
  } else {
    pair.ApplyTorque(ToSpin(change));
  }
  return change;
}

template <typename S>
HWY_INLINE void Solve(const SolverContext& context, JointHeader header,
                      Lookahead ahead, JointBlock<S>& block) {
  WidePair<S> pair = block.Pair(*context.bodies, context.bodies->velocities);
  ahead(block.header, block.a, block.pushed_a, block.b);
  block.ForEachPart(
      header, [&](PartCode code, WidePart<S>& part) PHYSD_INLINE_LAMBDA {
        AskForPart(ahead, code, part);
        SolvePart(code, part, part.error, context.substep_rate, false, pair);
      });
  pair.Store();
}

// The next substep repeats what this one applied (see SolverBodies), but must
// do so along the moved arms and axes. `excess` is what it would overdo. A
// pin's force has no axes to follow.
template <typename S>
HWY_INLINE void CorrectWarmStart(JointHeader header, const WideSide<S>& side,
                                 const Wrench<S>& excess, uint32_t lanes,
                                 SolverBodies& bodies) {
  if (lanes == 0) return;
  const WideVelocity<S> change = {header.has_axes
                                      ? Product(side.mass.linear, excess.force)
                                      : typename S::Vector{},
                                  side.mass.angular * excess.torque};
  side.slots.Add(RecordOf(change), S::kPlanar || header.has_axes ? 0 : 1, lanes,
                 bodies.unconstrained);
}

template <typename S>
HWY_INLINE void Relax(const SolverContext& context, JointHeader header,
                      bool last, Lookahead ahead, JointBlock<S>& block) {
  SolverBodies& bodies = *context.bodies;
  const Wrench<S> before = block.Impulses(header);
  const auto torque_a = AddCross(before.torque, block.a.arm, before.force);
  const auto torque_b = AddCross(before.torque, block.b.arm, before.force);
  ahead(block.header, block.a, block.pushed_a);
  const WideFrames<S> frames = Follow(bodies, header, block);
  ahead(block.b);
  WidePair<S> pair = block.Pair(bodies, bodies.velocities);
  AskForFrames(ahead, header, block);
  const auto get_pair = [&]() PHYSD_INLINE_LAMBDA -> const WidePair<S>& {
    return pair;
  };
  Wrench<S> moved = {};
  block.ForEachPart(header, [&](PartCode code,
                                WidePart<S>& part) PHYSD_INLINE_LAMBDA {
    const auto old_error =
        code.lock() ? part.error : Join(part.error.x, typename S::Tangential{});
    const auto old_impulse = part.WorldImpulse(code);
    UpdatePart(context, block, frames, get_pair, code, part);
    AskForPart(ahead, code, part);
    moved.Add(code, part.WorldImpulse(code));
    block.total.Add(code,
                    old_impulse + SolvePart(code, part, old_error,
                                            context.substep_rate, true, pair));
  });
  const uint32_t sound = ~pair.Store();
  if (last) return;
  CorrectWarmStart(
      header, block.a,
      {moved.force - before.force,
       AddCross(moved.torque, block.a.arm, moved.force) - torque_a},
      block.pushed_a & sound, bodies);
  CorrectWarmStart(
      header, block.b,
      {before.force - moved.force,
       torque_b - AddCross(moved.torque, block.b.arm, moved.force)},
      block.pushed_b & sound, bodies);
}

// The blocks of one call.
template <typename S>
struct Blocks {
  HWY_INLINE JointBlock<S>& operator[](size_t i) const {
    return *reinterpret_cast<JointBlock<S>*>(storage +
                                             batches.known[i].first_line);
  }
  HWY_INLINE const JointBatch& Later(size_t i, size_t steps) const {
    return batches.known[batches.Later(i, steps)];
  }
  HWY_INLINE Lookahead AheadOf(size_t i) const {
    return Lookahead::Between(
        &(*this)[i], storage + Later(i, Lookahead::kBlocks<S>).first_line);
  }

  const SolverContext& context;
  Batches<JointBatch> batches;
  CacheLine* storage;
};

// Calls work(header), in a copy of its own for pins.
template <typename Work>
HWY_INLINE void Specialize(JointHeader header, Work work) {
  if (header.has_axes) {
    work(JointHeader{header.part_count, header.locked_axes, true});
  } else {
    work(kPinHeader);
  }
}

HWY_INLINE void AskForJoints(const State& state, const JointBatch& batch) {
  for (const ListedJoint& listed : batch.joints)
    Prefetch<3>(state.joints[listed.joint]);
}

HWY_INLINE void AskForBodies(const State& state, const JointBatch& batch) {
  for (const ListedJoint& listed : batch.joints) {
    Prefetch<2>(state.bodies[listed.body]);
    Prefetch<2>(state.bodies[listed.partner]);
  }
}

template <typename S>
HWY_NOINLINE HWY_FLATTEN void PrepareAll(Blocks<S> blocks) {
  const SolverContext& context = blocks.context;
  State& state = *context.state;
  for (size_t i = 0; i < blocks.batches.count; ++i) {
    const JointBatch& batch = blocks.batches.known[i];
    const Records<Joint> joints = RecordsOf(state, batch);
    AskForList(blocks.batches, i + 2, &JointBatch::joints);
    AskForJoints(state, blocks.Later(i, 2));
    JointBodies bodies;
    ListBodies(context, joints, batch.joints.size(), blocks[i], bodies);
    AskForBodies(state, blocks.Later(i, 1));
    Specialize(HeaderOf(*joints.of_lane[0]),
               [&](JointHeader header) PHYSD_INLINE_LAMBDA {
                 LoadBlock(context, joints, bodies, header, blocks.AheadOf(i),
                           blocks[i]);
                 AskForPrograms(state, blocks.Later(i, 1));
                 if (!context.direct)
                   WarmStart(*context.bodies, header, blocks[i]);
               });
  }
}

template <typename S>
HWY_NOINLINE HWY_FLATTEN void SolveAll(Blocks<S> blocks) {
  for (size_t i = 0; i < blocks.batches.count; ++i) {
    Specialize(blocks[i].header, [&](JointHeader header) PHYSD_INLINE_LAMBDA {
      Solve(blocks.context, header, blocks.AheadOf(i), blocks[i]);
    });
  }
}

template <typename S>
HWY_NOINLINE HWY_FLATTEN void RelaxSome(const Blocks<S>& blocks, bool last,
                                        size_t begin, size_t end) {
  for (size_t i = begin; i < end; ++i) {
    Specialize(blocks[i].header, [&](JointHeader header) PHYSD_INLINE_LAMBDA {
      Relax(blocks.context, header, last, blocks.AheadOf(i), blocks[i]);
    });
  }
}

// Each block's results are stored straight after its last pass, while it is
// still in the cache.
template <typename S>
HWY_NOINLINE HWY_FLATTEN void FinishAll(const Blocks<S>& blocks, bool relax,
                                        SolverResults& results) {
  const State& state = *blocks.context.state;
  for (size_t i = 0; i < blocks.batches.count; ++i) {
    AskForList(blocks.batches, i + 2, &JointBatch::joints);
    AskForJoints(state, blocks.Later(i, 2));
    if (relax) RelaxSome(blocks, true, i, i + 1);
    AskForPrograms(state, blocks.Later(i, 1));
    Specialize(blocks[i].header, [&](JointHeader header) PHYSD_INLINE_LAMBDA {
      StoreResults(blocks.context, blocks.batches.known[i], header, blocks[i],
                   results);
    });
  }
}

template <typename S>
void Run(Pass pass, const SolverContext& context, Batches<JointBatch> batches,
         CacheLine* storage, SolverResults& results) {
  const Blocks<S> blocks = {context, batches, storage};
  switch (pass) {
    case Pass::kPrepare:
      return PrepareAll(blocks);
    case Pass::kSolve:
      return SolveAll(blocks);
    case Pass::kRelax:
      return RelaxSome(blocks, false, 0, batches.count);
    case Pass::kLastRelax:
    case Pass::kFinish:
      return FinishAll(blocks, pass == Pass::kLastRelax, results);
    case Pass::kBounce:
      return;
  }
}

static_assert(sizeof(JointBlock<Spatial>) +
                  kMostJointParts * sizeof(WidePart<Spatial>) <=
              kMostBlockLines * sizeof(CacheLine));

template <typename S>
constexpr JointKernels kKernels = {kLanes,
                                   sizeof(JointBlock<S>) / sizeof(CacheLine),
                                   sizeof(WidePart<S>) / sizeof(CacheLine),
                                   &Run<S>,
                                   S::kPlanar ? nullptr : &WriteJointRows,
                                   S::kPlanar ? nullptr : &ReadJointRows};

const JointKernels* GetJointKernels(bool planar) {
  return planar ? &kKernels<Planar> : &kKernels<Spatial>;
}

}  // namespace
}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace physd::internal {

HWY_EXPORT(GetJointKernels);

const JointKernels& JointKernels::Best(bool planar, size_t most_lanes) {
  const JointKernels* widest = HWY_DYNAMIC_DISPATCH(GetJointKernels)(planar);
  const JointKernels* (*get_narrower)(bool) = HWY_CHOOSE_AVX2(GetJointKernels);
  return widest->lanes > most_lanes && get_narrower != nullptr
             ? *get_narrower(planar)
             : *widest;
}

}  // namespace physd::internal
#endif
