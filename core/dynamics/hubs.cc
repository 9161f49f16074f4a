#include "core/dynamics/hubs.h"

#include <algorithm>
#include <tuple>

#include "core/base/sort.h"
#include "core/state/colors.h"

namespace physd::internal {

namespace {

// A hub has this many manifolds beyond the colours, and this many times the
// mass of the bodies on it. A copy is then not far lighter than those.
constexpr uint32_t kLeastOverflow = 4;
constexpr float kLeastMassRatio = 4;

}  // namespace

bool Hubs::FindHubs(std::span<const ListedManifold> manifolds,
                    uint32_t places) {
  const auto overflow = std::ranges::equal_range(
      manifolds, kOverflowColor, {},
      [](const ListedManifold& listed) -> int { return listed.color; });
  if (overflow.size() < kLeastOverflow) return false;
  counts_.assign(places, 0);
  for (const ListedManifold& listed : overflow) {
    ++counts_[context_->PlaceOf(listed.slot_a)];
    ++counts_[context_->PlaceOf(listed.slot_b)];
  }
  return true;
}

// Returns a place, or 0.
inline uint32_t Hubs::HubOf(const ListedManifold& listed) const {
  if (listed.ground()) return 0;
  const uint32_t a = context_->PlaceOf(listed.slot_a);
  const uint32_t b = context_->PlaceOf(listed.slot_b);
  const auto is_hub = [&](uint32_t hub, uint32_t other) {
    const SolverBodies& bodies = *context_->bodies;
    return counts_[hub] >= kLeastOverflow &&
           kLeastMassRatio * MaxComponent(bodies.InverseMassOf(hub).linear) <
               MaxComponent(bodies.InverseMassOf(other).linear);
  };
  return is_hub(a, b) ? a : is_hub(b, a) ? b : 0;
}

// No batch may hold a body twice, so its second manifold goes into a second
// round.
void Hubs::SortSpokes() {
  const auto precedes = [](const Spoke& a, const Spoke& b) {
    return std::tie(a.body, a.round, a.contact, a.listed.manifold) <
           std::tie(b.body, b.round, b.contact, b.listed.manifold);
  };
  Sort(spokes_, precedes);
  const auto count_of = [&](const Spoke& spoke) -> uint32_t& {
    return counts_[context_->PlaceOf(spoke.listed.slot_a) +
                   context_->PlaceOf(spoke.listed.slot_b) - spoke.hub];
  };
  bool any_later = false;
  for (auto first = spokes_.begin(); first != spokes_.end();) {
    const auto end = std::find_if(
        first, spokes_.end(),
        [&](const Spoke& spoke) { return spoke.hub != first->hub; });
    for (auto spoke = first; spoke != end; ++spoke) count_of(*spoke) = 0;
    for (; first != end; ++first)
      any_later |= (first->round = count_of(*first)++) > 0;
  }
  if (any_later) Sort(spokes_, precedes);
}

void Hubs::AddBatch(std::span<const Spoke> spokes) {
  const size_t lanes = context_->kernels.contacts->lanes;
  const size_t first = manifolds_.size();
  for (const Spoke& spoke : spokes) manifolds_.push_back(spoke.listed);
  Batch batch = {spokes[0].hub, static_cast<uint32_t>(blocks_.size()), 0};
  for (size_t i = 0; i < spokes.size(); i += lanes, ++batch.blocks) {
    blocks_.push_back(
        {.manifolds =
             std::span(manifolds_)
                 .subspan(first + i, std::min(lanes, spokes.size() - i)),
         .hub = batch.hub,
         .first_copy = static_cast<uint32_t>(first_copy_ + i)});
  }
  batches_.push_back(batch);
}

// Moves the other manifolds to the front, and returns their count.
size_t Hubs::ListSpokes(std::span<ListedManifold> manifolds) {
  const SolverContext& context = *context_;
  spokes_.clear();
  size_t kept = 0;
  for (const ListedManifold listed : manifolds) {
    const uint32_t hub = HubOf(listed);
    if (hub == 0) {
      manifolds[kept++] = listed;
      continue;
    }
    const uint32_t slot =
        context.PlaceOf(listed.slot_a) == hub ? listed.slot_a : listed.slot_b;
    spokes_.push_back({context.state->awake_bodies[slot], 0,
                       listed.manifold->contact, hub, listed});
  }
  return kept;
}

// A block is large, so a few spokes that would not fill one are put into
// `spare`. Returns their count.
size_t Hubs::MakeBatches(std::span<ListedManifold> spare) {
  manifolds_.clear();
  manifolds_.reserve(spokes_.size());
  blocks_.clear();
  size_t kept = 0;
  for (std::span<const Spoke> rest = spokes_; !rest.empty();) {
    size_t count = std::min<size_t>(kCopies, rest.size());
    while (rest[count - 1].hub != rest[0].hub ||
           rest[count - 1].round != rest[0].round)
      --count;
    if (count >= kLeastOverflow) {
      AddBatch(rest.first(count));
    } else {
      for (const Spoke& spoke : rest.first(count)) spare[kept++] = spoke.listed;
    }
    rest = rest.subspan(count);
  }
  return kept;
}

std::span<ListedManifold> Hubs::Take(const SolverContext& context,
                                     uint32_t first_copy,
                                     std::span<ListedManifold> manifolds) {
  context_ = &context;
  first_copy_ = first_copy;
  batches_.clear();
  if (!FindHubs(manifolds, first_copy)) return manifolds;
  const size_t sorted = ListSpokes(manifolds);
  SortSpokes();
  const size_t kept = sorted + MakeBatches(manifolds.subspan(sorted));
  if (kept > sorted) {
    Sort(manifolds.first(kept), {},
         [](const ListedManifold& listed) -> int { return listed.color; });
  }
  lines_.MakeRoom(blocks_.size() * context.contact_block_lines +
                  context.kernels.contacts->rare_lines);
  for (size_t i = 0; i < blocks_.size(); ++i)
    blocks_[i].block = lines_.data() + i * context.contact_block_lines;
  return manifolds.first(kept);
}

inline void Hubs::Split(Pass pass, uint32_t hub) {
  SolverBodies& bodies = *context_->bodies;
  const size_t quads = bodies.quads();
  const auto copy = [&](BodyArray& array, uint32_t from) {
    for (size_t i = 0; i < quads; ++i) {
      const Float4 quad = array.data()[from * quads + i];
      Float4* copies = array.data() + first_copy_ * quads + i;
      for (size_t k = 0; k < kCopies; ++k) copies[k * quads] = quad;
    }
  };
  copy(bodies.velocities, hub);
  if (pass == Pass::kRelax || pass == Pass::kLastRelax)
    copy(bodies.deltas, hub);
  if (pass == Pass::kBounce) copy(bodies.gains, hub);
  if (pass == Pass::kPrepare) copy(bodies.unconstrained, hub);
  if (pass != Pass::kPrepare && context_->holds_masses) return;
  bodies.SetInverseMass(first_copy_, bodies.InverseMassOf(hub).Times(kCopies));
  copy(bodies.inverse_masses, first_copy_);
}

inline void Hubs::Merge(uint32_t hub, BodyArray& velocities) {
  const size_t quads = context_->bodies->quads();
  for (size_t i = 0; i < quads; ++i) {
    Float4& quad = velocities.data()[hub * quads + i];
    const Float4* copies = velocities.data() + first_copy_ * quads + i;
    Float4 change = {};
    for (size_t k = 0; k < kCopies; ++k) change += copies[k * quads] - quad;
    quad += change * (1.0F / kCopies);
  }
}

void Hubs::Run(Pass pass, SolverResults& results) {
  if (batches_.empty()) return;
  SolverBodies& bodies = *context_->bodies;
  const ContactKernels& kernels = *context_->kernels.contacts;
  for (const Batch& batch : batches_) {
    Split(pass, batch.hub);
    kernels.run(pass, *context_,
                {std::span(blocks_).subspan(batch.first_block), batch.blocks},
                results);
    Merge(batch.hub,
          pass == Pass::kPrepare ? bodies.unconstrained : bodies.velocities);
  }
}

}  // namespace physd::internal
