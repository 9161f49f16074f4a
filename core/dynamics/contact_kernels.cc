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
    return *reinterpret_cast<ContactBlock<S>*>(storage +
                                               i * context.contact_block_lines);
  }
  // The one to ask for while block i is worked on.
  HWY_INLINE size_t Later(size_t i) const {
    return batches.Later(i, Lookahead::kBlocks<S>);
  }
  HWY_INLINE Lookahead AheadOf(size_t i) const {
    return Lookahead::Between(&(*this)[i],
                              storage + Later(i) * context.contact_block_lines);
  }

  const SolverContext& context;
  Batches<ContactBatch> batches;
  CacheLine* storage;
};

template <typename S>
HWY_NOINLINE HWY_FLATTEN void PrepareAll(Blocks<S> blocks) {
  for (size_t i = 0; i < blocks.batches.count; ++i) {
    AskForList(blocks.batches, blocks.Later(i), &ContactBatch::manifolds);
    ContactLoader<S>(blocks.context, blocks.batches.known[blocks.Later(i)],
                     blocks.AheadOf(i), blocks[i])
        .Load(blocks.batches.known[i]);
    if (!blocks.context.direct) WarmStart(*blocks.context.bodies, blocks[i]);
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
                                        size_t begin, size_t end) {
  for (size_t i = begin; i < end; ++i) {
    const ContactHeader header = blocks[i].header;
    if (header.point_count > 1) {
      Relax(blocks.context, header, last, blocks.AheadOf(i), blocks[i]);
    } else {
      Relax(blocks.context, header.WithOnePoint(), last, blocks.AheadOf(i),
            blocks[i]);
    }
  }
}

// Each block's results are stored straight after its last pass, while it is
// still in the cache.
template <typename S>
void FinishAll(Pass pass, const Blocks<S>& blocks, SolverResults& results) {
  Manifold spare;
  for (size_t i = 0; i < blocks.batches.count; ++i) {
    ContactBlock<S>& block = blocks[i];
    const Lookahead ahead = blocks.AheadOf(i);
    AskForList(blocks.batches, blocks.Later(i), &ContactBatch::manifolds);
    AskForResults(blocks.batches.known[blocks.Later(i)]);
    if (pass == Pass::kLastRelax) {
      ahead(block.first_opening, block.coupling, block.points[0].at);
      RelaxSome(blocks, true, i, i + 1);
    } else {
      ahead(block.header, block.a.slots, block.b.slots);
      ahead.Ask(&block.normal,
                offsetof(ContactBlock<S>, points) -
                    offsetof(ContactBlock<S>, normal) +
                    block.header.point_count * sizeof(WidePoint<S>));
      if (pass == Pass::kBounce && block.header.Has(Manifold::kBounces))
        Bounce(blocks.context, block);
    }
    StoreResults(blocks.context, blocks.batches.known[i], block, spare,
                 results);
  }
}

template <typename S>
void Run(Pass pass, const SolverContext& context, Batches<ContactBatch> batches,
         CacheLine* storage, SolverResults& results) {
  const Blocks<S> blocks = {context, batches, storage};
  if (pass == Pass::kPrepare) return PrepareAll(blocks);
  if (pass == Pass::kSolve) return SolveAll(blocks);
  if (pass == Pass::kRelax || (pass == Pass::kLastRelax && context.bounces))
    return RelaxSome(blocks, pass == Pass::kLastRelax, 0, batches.count);
  FinishAll(pass, blocks, results);
}

static_assert(sizeof(ContactBlock<Spatial>) <=
              kMostBlockLines * sizeof(CacheLine));

template <typename S>
constexpr ContactKernels kKernels = {
    kLanes,
    sizeof(ContactBlock<S>) / sizeof(CacheLine),
    (offsetof(ContactBlock<S>, restitution) - 1) / sizeof(CacheLine) + 1,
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
