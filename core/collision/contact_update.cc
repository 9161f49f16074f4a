#include "core/collision/contact_update.h"

#include "core/base/prefetch.h"
#include "core/base/tolerances.h"
#include "core/collision/contact_rules.h"
#include "core/collision/ghosts/buried_contacts.h"
#include "core/collision/pair_query.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

// A touch must be followed until it ends.
float MarginOf(const Tuning& tuning, const Contact& contact) {
  return contact.touching ? std::max(tuning.least_margin,
                                     1.25F * PartingGap(tuning, contact))
                          : tuning.least_margin;
}

// The end of a touch is reported after the solver, unless the pair is so far
// apart that its contact can go at once.
bool HasTouchToEnd(const State& state, const Contact& contact) {
  return contact.touching &&
         (!contact.manifolds.empty() ||
          state.colliders[contact.collider_a].bounds.Overlaps(
              state.colliders[contact.collider_b].bounds));
}

// Takes over the earlier manifold that is most alike, if one is left.
void Inherit(absl::InlinedVector<Manifold, 1>& earlier, Manifold& manifold) {
  Manifold* best = nullptr;
  float best_cosine = -kHuge;
  for (Manifold& old : earlier) {
    const float cosine = dot(old.turn * old.normal, manifold.normal);
    if (old.color == Manifold::kNoColor || cosine <= best_cosine) continue;
    best = &old;
    best_cosine = cosine;
  }
  if (best == nullptr) return;
  if (best_cosine > kWarmStartCosine) manifold.InheritFrom(*best);
  manifold.touching = best->touching;
  manifold.color = std::exchange(best->color, Manifold::kNoColor);
}

ContactUpdate ReplaceManifolds(const State& state, const CollisionQuery& query,
                               const Collision& collision, uint32_t index,
                               Contact& contact) {
  absl::InlinedVector<Manifold, 1> earlier = std::move(contact.manifolds);
  contact.manifolds.clear();
  ContactUpdate update;
  for (const Patch& patch : collision.patches) {
    Manifold& manifold = contact.manifolds.emplace_back();
    manifold.contact = index;
    manifold.SetGeometry(patch, query.motion.a.pivot,
                         kRecycleShare * contact.size);
    if (!ApplyRules(state, query, contact, manifold)) {
      contact.manifolds.pop_back();
      continue;
    }
    Inherit(earlier, manifold);
    update.changed |= manifold.color == Manifold::kNoColor;
  }
  for (const Manifold& old : earlier) {
    if (old.color == Manifold::kNoColor) continue;
    update.spare_colors |= uint64_t{1} << old.color;
    update.changed = true;
  }
  return update;
}

}  // namespace

ContactUpdate UpdateContact(const State& state, uint32_t index,
                            Contact& contact, Collision& scratch) {
  Prefetch<7>(contact);
  const CollisionQuery query = QueryFor(
      state, state.colliders[contact.collider_a],
      state.colliders[contact.collider_b], MarginOf(state.tuning, contact));
  scratch.hint = contact.hint();
  Collide(query, scratch);
  const bool parted = scratch.patches.empty() && !HasTouchToEnd(state, contact);
  DropPatches(state, query, contact, scratch);
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  contact.stale = false;
  contact.reusable = scratch.reusable && !scratch.patches.empty() &&
                     !state.hooks.contact_filter &&
                     (contact.flags & Manifold::kConveys) == 0;
  contact.clearance = scratch.clearance;
  contact.set_hint(scratch.hint);
  contact.offset = b.center - a.center;
  contact.rotation_a = a.rotation;
  contact.rotation_b = b.rotation;
  if (scratch.patches.empty() && contact.manifolds.empty()) {
    // A sweep can start a touch that has no manifold.
    return {.changed = contact.touching, .parted = parted};
  }
  ContactUpdate update =
      ReplaceManifolds(state, query, scratch, index, contact);
  update.parted = parted;
  SuspectBuried(state, query, scratch.patches, contact);
  return update;
}

}  // namespace physd::internal
