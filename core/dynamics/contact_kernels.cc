// Runs the passes over blocks of manifolds.
#include <cstddef>

#include "core/dynamics/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/dynamics/contact_kernels.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "core/dynamics/contact_loading-inl.h"
#include "core/dynamics/contact_passes-inl.h"
#include "core/dynamics/contact_results-inl.h"
#include "core/dynamics/direct/contact_rows-inl.h"
#include "core/dynamics/narrow_blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {
namespace {

// The blocks of one call.
template <typename S>
struct Blocks {
  HWY_INLINE ContactBlock<S>& operator[](size_t i) const {
    return *reinterpret_cast<ContactBlock<S>*>(batches.known[i].block);
  }
  // The one to ask for while block i is worked on.
  HWY_INLINE size_t Later(size_t i) const {
    return batches.Later(i, Lookahead::kBlocks<S>);
  }
  HWY_INLINE Lookahead AheadOf(size_t i) const {
    return Lookahead::Between(&(*this)[i], &(*this)[Later(i)]);
  }

  const SolverContext& context;
  Batches<ContactBatch> batches;
};

template <typename S>
HWY_NOINLINE HWY_FLATTEN void PrepareAll(Blocks<S> blocks) {
  ContactMasses<S> spare;
  for (size_t i = 0; i < blocks.batches.count; ++i) {
    AskForList(blocks.batches, blocks.Later(i), &ContactBatch::manifolds);
    ContactMasses<S>& masses = blocks[i].MassesOr(spare, blocks.context);
    ContactLoader<S>(blocks.context, blocks.batches.known[blocks.Later(i)],
                     blocks.AheadOf(i), blocks[i], masses)
        .Load(blocks.batches.known[i]);
    if (!blocks.context.direct)
      WarmStart(*blocks.context.bodies, blocks[i], masses);
  }
}

template <typename S>
HWY_NOINLINE HWY_FLATTEN void SolveAll(Blocks<S> blocks) {
  for (size_t i = 0; i < blocks.batches.count; ++i) {
    const ContactHeader header = blocks[i].header;
    if (header.point_count > 1) {
      Solve(blocks.context, header, blocks.AheadOf(i), blocks[i]);
    } else {
      Solve(blocks.context, header.WithOnePoint(), blocks.AheadOf(i),
            blocks[i]);
    }
  }
}

template <typename S>
HWY_NOINLINE HWY_FLATTEN void RelaxSome(const Blocks<S>& blocks, bool last,
                                        size_t begin, size_t end,
                                        ContactMasses<S>& spare) {
  for (size_t i = begin; i < end; ++i) {
    const ContactHeader header = blocks[i].header;
    if (header.point_count > 1) {
      Relax(blocks.context, header, last, blocks.AheadOf(i), blocks[i], spare);
    } else {
      Relax(blocks.context, header.WithOnePoint(), last, blocks.AheadOf(i),
            blocks[i], spare);
    }
  }
}

// The last pass of a block that has relaxed already.
template <typename S>
HWY_NOINLINE void Finish(Pass pass, const SolverContext& context,
                         Lookahead ahead, ContactBlock<S>& block,
                         ContactMasses<S>& spare) {
  ahead(block.header, block.a.slots, block.b.slots);
  ahead.Ask(&block.normal, offsetof(ContactBlock<S>, points) -
                               offsetof(ContactBlock<S>, normal) +
                               block.header.point_count * sizeof(WidePoint<S>));
  const MassNeeds needs = {.friction = pass == Pass::kBounce &&
                                       block.header.Has(Manifold::kBounces)};
  AskForResponses(context, block.header, needs, ahead, block);
  const ContactMasses<S>& masses =
      MassesOf(context, block.header, needs, block, spare);
  if (needs.friction) Bounce(context, masses, block);
}

// Each block's results are stored straight after its last pass, while it is
// still in the cache.
template <typename S>
void FinishAll(Pass pass, const Blocks<S>& blocks, SolverResults& results) {
  Manifold spare;
  ContactMasses<S> masses;
  for (size_t i = 0; i < blocks.batches.count; ++i) {
    ContactBlock<S>& block = blocks[i];
    const Lookahead ahead = blocks.AheadOf(i);
    AskForList(blocks.batches, blocks.Later(i), &ContactBatch::manifolds);
    AskForResults(blocks.batches.known[blocks.Later(i)]);
    if (pass == Pass::kLastRelax) {
      ahead(block.first_opening, block.points[0].at);
      RelaxSome(blocks, true, i, i + 1, masses);
    } else {
      Finish(pass, blocks.context, ahead, block, masses);
    }
    StoreResults(blocks.context, blocks.batches.known[i], block,
                 block.MassesOr(masses, blocks.context), spare, results);
  }
}

template <typename S>
void Run(Pass pass, const SolverContext& context, Batches<ContactBatch> batches,
         SolverResults& results) {
  const Blocks<S> blocks = {context, batches};
  if (pass == Pass::kPrepare) return PrepareAll(blocks);
  if (pass == Pass::kSolve) return SolveAll(blocks);
  ContactMasses<S> spare;
  if (pass == Pass::kRelax || (pass == Pass::kLastRelax && context.bounces))
    return RelaxSome(blocks, pass == Pass::kLastRelax, 0, batches.count, spare);
  FinishAll(pass, blocks, results);
}

template <typename S>
constexpr size_t kBlockLines =
    (sizeof(ContactBlock<S>) + sizeof(ContactMasses<S>)) / sizeof(CacheLine);
static_assert(kBlockLines<Spatial> <= kMostBlockLines);

template <typename S>
constexpr ContactKernels kKernels = {
    kLanes,
    kBlockLines<S>,
    (sizeof(ContactBlock<S>) - offsetof(ContactBlock<S>, restitution)) /
        sizeof(CacheLine),
    sizeof(ContactMasses<S>) / sizeof(CacheLine),
    &Run<S>,
    S::kPlanar ? nullptr : &WriteContactRows,
    S::kPlanar ? nullptr : &ReadContactRows,
    &NarrowBlock,
    &WidenBlock};

const ContactKernels* GetContactKernels(bool planar) {
  return planar ? &kKernels<Planar> : &kKernels<Spatial>;
}

}  // namespace
}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace physd::internal {

HWY_EXPORT(GetContactKernels);

const ContactKernels& ContactKernels::Best(bool planar, size_t most_lanes) {
  const ContactKernels* widest =
      HWY_DYNAMIC_DISPATCH(GetContactKernels)(planar);
  const ContactKernels* (*get_narrower)(bool) =
      HWY_CHOOSE_AVX2(GetContactKernels);
  return widest->lanes > most_lanes && get_narrower != nullptr
             ? *get_narrower(planar)
             : *widest;
}

}  // namespace physd::internal
#endif
