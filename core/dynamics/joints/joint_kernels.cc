// The passes over joints.
#include <span>

#include "core/dynamics/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/dynamics/joints/joint_kernels.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "core/dynamics/direct/joint_rows-inl.h"
#include "core/dynamics/joints/joint_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {
namespace {

HWY_NOINLINE void WarmStart(const SolverContext& context, JointBlock& block) {
  const Wrench impulses = block.Impulses();
  WidePair pair(block.a, block.b, context.bodies->velocities.data());
  pair.Apply(impulses.force, impulses.torque);
  pair.Store();
}

// Returns the change of the part's impulse.
HWY_INLINE WideVector SolvePart(WidePart& part, const WideVector& old_error,
                                float substep_rate, bool relax,
                                WidePair& pair) {
  const WideVector velocity =
      part.code.linear() ? pair.Linear() : pair.Angular();
  const WideVector change =
      part.lock() ? part.SolveLock(velocity, old_error, relax)
                  : part.SolveRow(velocity, old_error.x, substep_rate, relax);
  if (part.code.linear()) {
    pair.Apply(change, ZeroVector());
  } else {
    pair.ApplyTorque(change);
  }
  return change;
}

HWY_NOINLINE void Solve(const SolverContext& context, JointBlock& block) {
  const float rate = 1 / context.substep_seconds;
  WidePair pair(block.a, block.b, context.bodies->velocities.data());
  for (WidePart& part : block.parts())
    SolvePart(part, part.error, rate, false, pair);
  pair.Store();
}

// The next substep repeats what this one applied (see SolverBodies), but must
// do so along the moved arms and axes. `excess` is what it would overdo.
HWY_INLINE void CorrectWarmStart(const WideSide& side, const Wrench& excess,
                                 uint32_t skipped, SolverBodies& bodies) {
  if (side.slots.pushed == 0) return;
  WideVelocity velocity = side.slots.Load(bodies.unconstrained.data());
  side.mass.Push(excess.force, excess.torque, velocity);
  side.slots.Store(velocity, skipped, bodies.unconstrained.data());
}

HWY_NOINLINE void Relax(const SolverContext& context, bool last,
                        JointBlock& block) {
  const float rate = 1 / context.substep_seconds;
  const Wrench before = block.Impulses();
  const WideVector torque_a =
      AddCross(before.torque, block.a.arm, before.force);
  const WideVector torque_b =
      AddCross(before.torque, block.b.arm, before.force);
  const WideFrames frames = Follow(context.bodies->deltas.data(), block);
  WidePair pair(block.a, block.b, context.bodies->velocities.data());
  Wrench moved = {ZeroVector(), ZeroVector()};
  for (WidePart& part : block.parts()) {
    const WideVector old_error = part.error;
    const WideVector old_impulse = part.WorldImpulse();
    UpdatePart(context, block, frames, part);
    const bool linear = part.code.linear();
    moved.force = linear ? moved.force + part.WorldImpulse() : moved.force;
    moved.torque = linear ? moved.torque : moved.torque + part.WorldImpulse();
    WideVector& total = linear ? block.total.force : block.total.torque;
    total = total + old_impulse + SolvePart(part, old_error, rate, true, pair);
  }
  const uint32_t overflowed = pair.Store();
  if (last) return;
  CorrectWarmStart(
      block.a,
      {moved.force - before.force,
       AddCross(moved.torque, block.a.arm, moved.force) - torque_a},
      overflowed, *context.bodies);
  CorrectWarmStart(
      block.b,
      {before.force - moved.force,
       torque_b - AddCross(moved.torque, block.b.arm, moved.force)},
      overflowed, *context.bodies);
}

void Run(Pass pass, const SolverContext& context,
         std::span<const JointBatch> batches, CacheLine* storage,
         SolverResults& results) {
  for (const JointBatch& batch : batches) {
    auto& block = *reinterpret_cast<JointBlock*>(storage + batch.first_line);
    switch (pass) {
      case Pass::kPrepare:
        Prepare(context, batch, block);
        break;
      case Pass::kWarmStart:
        WarmStart(context, block);
        break;
      case Pass::kSolve:
        Solve(context, block);
        break;
      case Pass::kRelax:
      case Pass::kLastRelax:
        Relax(context, pass == Pass::kLastRelax, block);
        break;
      case Pass::kBounce:
        return;
      case Pass::kFinish:
        Finish(context, batch, block, results);
        break;
    }
  }
}

const JointKernels* GetJointKernels() {
  static_assert(sizeof(JointBlock) + kMostJointParts * sizeof(WidePart) <=
                kMostBlockLines * sizeof(CacheLine));
  static constexpr JointKernels kKernels = {
      kLanes,
      sizeof(JointBlock) / sizeof(CacheLine),
      sizeof(WidePart) / sizeof(CacheLine),
      &Run,
      &WriteJointRows,
      &ReadJointRows};
  return &kKernels;
}

}  // namespace
}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace physd::internal {

HWY_EXPORT(GetJointKernels);

const JointKernels& JointKernels::Best() {
  return *HWY_DYNAMIC_DISPATCH(GetJointKernels)();
}

}  // namespace physd::internal
#endif
