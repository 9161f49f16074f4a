#include "core/state/contact_graph.h"

#include <utility>
#include <vector>

#include "core/base/assert.h"
#include "core/state/body_pairs.h"
#include "core/state/colors.h"

namespace physd::internal {

namespace {

std::vector<AwakeContact>& AwakeListFor(State& state, const Contact& contact) {
  return contact.overlap_only ? state.awake_overlaps : state.awake_contacts;
}

// The side with the lower rank is a.
auto RankAsSide(const State& state, uint32_t index) {
  const Collider& collider = state.colliders[index];
  return std::tuple(-static_cast<int>(collider.type),
                    collider.shape->kind == ShapeKind::kConvex,
                    -collider.shape->bounds.perimeter(), index);
}

// See Contact::kinds.
int KindOf(const Collider& collider) {
  return collider.shape->kind == ShapeKind::kConvex
             ? static_cast<int>(collider.shape->convex.kind)
             : 7;
}

void SetLevel(State& state, Contact& contact, bool level) {
  uint32_t& count = state.colliders[contact.collider_b].level_contacts;
  count += level ? 1 : 0;
  count -= std::exchange(contact.level, level) ? 1 : 0;
}

// Sets what follows from the colliders.
void ReadColliders(const State& state, Contact& contact) {
  const ColliderDefinition& a = *state.collider_definitions[contact.collider_a];
  const ColliderDefinition& b = *state.collider_definitions[contact.collider_b];

  contact.one_way = a.one_way_normal || b.one_way_normal;
  const bool conveys =
      a.surface_velocity != Vector3() || b.surface_velocity != Vector3();
  const bool eccentric = state.colliders[contact.collider_a].IsEccentric() ||
                         state.colliders[contact.collider_b].IsEccentric();
  contact.flags =
      (conveys ? Manifold::kConveys : 0) |
      (eccentric ? Manifold::kEccentric : 0) |
      (a.rolling_resistance > 0 || b.rolling_resistance > 0
           ? Manifold::kResistsRolling
           : 0) |
      (a.report_impacts || b.report_impacts ? Manifold::kReportsImpacts : 0);
  contact.reach = state.colliders[contact.collider_b].reach;
  contact.size = std::min(a.shape.data().convex.inner_radius,
                          b.shape.data().convex.inner_radius);
  contact.kinds = KindOf(state.colliders[contact.collider_a]) << 3 |
                  KindOf(state.colliders[contact.collider_b]);
  contact.stale = true;
}

void DropManifolds(State& state, Contact& contact) {
  for (const Manifold& manifold : contact.manifolds) {
    ReleaseColor(state.bodies[contact.body_a], state.bodies[contact.body_b],
                 manifold.color);
  }
  contact.manifolds.clear();
  contact.reusable = false;
  contact.buried_for_a = contact.buried_for_b = false;
}

}  // namespace

bool MayMeet(const State& state, const Collider& a, const Collider& b) {
  if (a.body == b.body || !FiltersMatch(a.filter, b.filter)) return false;
  const BodyType most_mobile = std::min(a.type, b.type);
  return most_mobile <= (IsOverlapOnly(state, a, b) ? BodyType::kKinematic
                                                    : BodyType::kDynamic) &&
         !AreKeptApart(state, a, b);
}

std::pair<uint32_t, uint32_t> ChooseSides(const State& state, uint32_t first,
                                          uint32_t second) {
  if (RankAsSide(state, second) < RankAsSide(state, first))
    return {second, first};
  return {first, second};
}

void InitContact(const State& state, uint32_t first, uint32_t second,
                 Contact& contact) {
  const Collider& a = state.colliders[first];
  const Collider& b = state.colliders[second];
  contact.body_a = a.body;
  contact.body_b = b.body;
  contact.collider_a = first;
  contact.collider_b = second;
  contact.overlap_only = IsOverlapOnly(state, a, b);
  contact.sensor = a.sensor || b.sensor;
  contact.level = !contact.overlap_only && !state.bodies[a.body].dynamic();
  ReadColliders(state, contact);
}

void LinkContact(State& state, uint32_t index, uint32_t collider) {
  Contact& contact = state.contacts[index];
  Collider& record = state.colliders[collider];
  const bool is_b = contact.collider_b == collider;
  (is_b ? contact.position_b : contact.position_a) = record.contacts.size();
  record.contacts.push_back(index);
  record.level_contacts += is_b && contact.level ? 1 : 0;
}

void UnlinkContact(State& state, uint32_t index, uint32_t collider) {
  const Contact& contact = state.contacts[index];
  Collider& record = state.colliders[collider];
  const bool is_b = contact.collider_b == collider;
  const uint32_t position = is_b ? contact.position_b : contact.position_a;
  Contact& moved = state.contacts[SwapRemove(record.contacts, position)];
  (moved.collider_b == collider ? moved.position_b : moved.position_a) =
      position;
  record.level_contacts -= is_b && contact.level ? 1 : 0;
}

uint32_t CreateContact(State& state, uint32_t first, uint32_t second) {
  PHYSD_ASSERT(!state.paired_colliders.contains(PairKey(first, second)));
  const uint32_t index = state.contacts.Add();
  InitContact(state, first, second, state.contacts[index]);
  LinkContact(state, index, first);
  LinkContact(state, index, second);
  state.paired_colliders.insert(PairKey(first, second));
  state.contacts_changed = true;
  ListAsAwake(state, index);
  return index;
}

void ReportEnd(State& state, const Contact& contact, EndReason reason) {
  ColliderPair pair = PairOf(state, contact.collider_a, contact.collider_b);
  pair.sensor = contact.sensor;
  state.events.emplace_back(CollisionEnded{pair, reason});
}

void DestroyContact(State& state, uint32_t index, EndReason reason) {
  Contact& contact = state.contacts[index];
  if (contact.touching) ReportEnd(state, contact, reason);
  DropManifolds(state, contact);
  ListAsAsleep(state, index);
  UnlinkContact(state, index, contact.collider_a);
  UnlinkContact(state, index, contact.collider_b);
  state.paired_colliders.erase(PairKey(contact.collider_a, contact.collider_b));
  state.contacts.Remove(index);
}

void NoteLevel(State& state, Contact& contact) {
  SetLevel(state, contact,
           !contact.overlap_only && !state.bodies[contact.body_a].dynamic());
}

const Contact* FindContact(const State& state, uint32_t collider,
                           uint32_t other) {
  for (const uint32_t index : state.colliders[collider].contacts) {
    const Contact& contact = state.contacts[index];
    if (contact.collider_a == other || contact.collider_b == other)
      return &contact;
  }
  return nullptr;
}

void RefreshContact(State& state, uint32_t index) {
  Contact& contact = state.contacts[index];
  NoteLevel(state, contact);
  ReadColliders(state, contact);
  state.contacts_changed = true;
  ListAsAwake(state, index);
}

void RestartContact(State& state, uint32_t index) {
  Contact& contact = state.contacts[index];
  DropManifolds(state, contact);
  SetLevel(state, contact, false);
  if (RankAsSide(state, contact.collider_b) <
      RankAsSide(state, contact.collider_a)) {
    std::swap(contact.body_a, contact.body_b);
    std::swap(contact.collider_a, contact.collider_b);
    std::swap(contact.position_a, contact.position_b);
    contact.set_hint({});
  }
  RefreshContact(state, index);
}

void TrimContacts(State& state) {
  if (!state.contacts.Trim()) return;
  state.paired_colliders.rehash(0);
  state.awake_contacts.shrink_to_fit();
  state.awake_overlaps.shrink_to_fit();
  for (uint32_t index = 0; index < state.colliders.end(); ++index)
    state.colliders[index].contacts.shrink_to_fit();
}

void ListAsAwake(State& state, uint32_t index) {
  Contact& contact = state.contacts[index];
  std::vector<AwakeContact>& list = AwakeListFor(state, contact);
  if (contact.awake_position == kNone) {
    contact.awake_position = list.size();
    list.emplace_back();
  }
  list[contact.awake_position] = {index, contact.body_a, contact.body_b};
}

void ListAsAsleep(State& state, uint32_t index) {
  Contact& contact = state.contacts[index];
  const uint32_t position = contact.awake_position;
  if (position == kNone) return;
  std::vector<AwakeContact>& list = AwakeListFor(state, contact);
  state.contacts[SwapRemove(list, position).contact].awake_position = position;
  // Contacts mostly leave in numbers.
  if (list.size() > 2)
    Prefetch<1>(state.contacts[list[list.size() - 3].contact]);
  contact.awake_position = kNone;
}

ColliderPair PairOf(const State& state, uint32_t first, uint32_t second) {
  const Collider& a = state.colliders[first];
  const Collider& b = state.colliders[second];
  const BodyId body_a = state.bodies[a.body].id;
  const BodyId body_b = state.bodies[b.body].id;
  if (body_b < body_a) return PairOf(state, second, first);
  return {body_a, body_b, state.colliders[first].id, state.colliders[second].id,
          a.sensor || b.sensor};
}

}  // namespace physd::internal
