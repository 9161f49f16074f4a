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
          state.BoundsOverlap(contact.collider_a, contact.collider_b));
}

// Brings to place `first` the manifold, from there on, that is most like a
// patch. Its impulses are kept only if it is like enough.
void ChooseManifold(Contact& contact, size_t first, Vec3 normal) {
  const std::span manifolds = std::span(contact.manifolds).subspan(first);
  Manifold* best = manifolds.data();
  float best_cosine = -kHuge;
  for (Manifold& old : manifolds) {
    const float cosine = dot(old.turn * old.normal, normal);
    best = cosine > best_cosine ? &old : best;
    best_cosine = std::max(best_cosine, cosine);
  }
  if (best != manifolds.data()) std::swap(*best, manifolds[0]);
  if (!(best_cosine > kWarmStartCosine)) manifolds[0].ForgetLoad();
}

// Manifolds are changed where they lie. What the rules gave them is kept,
// unless an edit or the rule itself can have changed it.
ContactUpdate ReplaceManifolds(const State& state, const CollisionQuery& query,
                               const Collision& collision, uint32_t index,
                               Contact& contact) {
  const bool rules_hold =
      !contact.stale && !state.hooks.contact_filter &&
      !query.a.shape->HasMaterials() && !query.b.shape->HasMaterials() &&
      (contact.flags & (Manifold::kResistsRolling | Manifold::kConveys)) == 0;
  ContactUpdate update;
  size_t count = 0;
  for (const Patch& patch : collision.patches) {
    const bool is_new = count == contact.manifolds.size();
    if (is_new) contact.manifolds.emplace_back().contact = index;
    if (!is_new) ChooseManifold(contact, count, patch.normal);
    Manifold& manifold = contact.manifolds[count];
    manifold.SetGeometry(patch, query.motion.a.pivot,
                         kRecycleShare * contact.size);
    if ((is_new || !rules_hold || (manifold.flags & Manifold::kFiltered)) &&
        !ApplyRules(state, query, contact, manifold)) {
      manifold.ForgetLoad();
      if (is_new) contact.manifolds.pop_back();
      continue;
    }
    update.changed |= is_new;
    ++count;
  }
  for (; contact.manifolds.size() > count; contact.manifolds.pop_back()) {
    update.spare_colors |= uint64_t{1} << contact.manifolds.back().color;
    update.changed = true;
  }
  return update;
}

// Keeps what recycling, and the next search, start from.
void NoteCollided(const State& state, const Collision& collision,
                  Contact& contact) {
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  contact.stale = false;
  contact.reusable = collision.reusable && !contact.manifolds.empty() &&
                     !state.hooks.contact_filter &&
                     (contact.flags & Manifold::kConveys) == 0;
  contact.clearance = collision.clearance;
  contact.set_hint(collision.hint);
  contact.offset = b.center - a.center;
  contact.rotation_a = a.rotation;
  contact.rotation_b = b.rotation;
}

}  // namespace

void SetQuery(const State& state, const Contact& contact,
              CollisionQuery& query) {
  SetQuery(state, state.colliders[contact.collider_a],
           state.colliders[contact.collider_b], MarginOf(state.tuning, contact),
           query);
}

ContactUpdate UpdateContact(const State& state, const CollisionQuery& query,
                            uint32_t index, Contact& contact,
                            Collision& scratch) {
  scratch.hint = contact.hint();
  Collide(query, scratch);
  return TakeCollision(state, query, scratch, index, contact);
}

ContactUpdate TakeCollision(const State& state, const CollisionQuery& query,
                            Collision& collision, uint32_t index,
                            Contact& contact) {
  const bool parted =
      collision.patches.empty() && !HasTouchToEnd(state, contact);
  DropPatches(state, query, contact, collision);
  ContactUpdate update =
      ReplaceManifolds(state, query, collision, index, contact);
  // A sweep can start a touch that has no manifold.
  update.changed |= collision.patches.empty() && contact.touching;
  update.parted = parted;
  NoteCollided(state, collision, contact);
  SuspectBuried(state, query, std::span(collision.patches), contact);
  return update;
}

}  // namespace physd::internal
