#include <algorithm>

#include "core/base/sort.h"
#include "core/serialization/caches.h"
#include "core/serialization/component_caches.h"
#include "core/serialization/fields.h"

namespace physd::internal {

namespace {

template <typename List>
void WriteList(const List& list, Writer& writer) {
  writer(static_cast<uint32_t>(list.size()), list);
}

// The free indices, and then write(record, index) for each of the others.
template <typename Records, typename IsLive, typename Write>
void WritePool(const Records& pool, Writer& writer, IsLive is_live,
               Write write) {
  writer(pool.end());
  WriteList(pool.free(), writer);
  for (uint32_t index = 0; index < pool.end(); ++index) {
    if (is_live(pool[index])) write(pool[index], index);
  }
}

// Their order depends on the threads, so they are written in another.
void WriteNearPairs(const PairFinder& finder, Writer& writer) {
  std::vector<NearPair> pairs;
  for (const NearPair& pair : finder.near_pairs()) {
    if (finder.AreNear(pair.collider_a, pair.collider_b)) pairs.push_back(pair);
  }
  Sort(pairs, {}, &NearPair::key);
  writer(static_cast<uint32_t>(pairs.size()));
  for (const NearPair& pair : pairs)
    writer(pair.collider_a, uint32_t{pair.collider_b}, pair.has_axis != 0,
           pair.axis, pair.level, pair.simplex, pair.simplex_count);
}

void WriteContact(const Contact& contact, Writer& writer) {
  const bool listed = contact.awake_position != kNone;
  writer(contact.collider_a, contact.collider_b, listed,
         static_cast<uint8_t>(contact.manifolds.size()));
  // Only a touch can be settling, so one byte holds both.
  writer(
      contact.position_a, contact.position_b,
      static_cast<uint8_t>(contact.touching ? 1 + contact.settling_steps : 0));
  ContactFields(writer, contact);
  for (const Manifold& manifold : contact.manifolds)
    ManifoldFields(writer, manifold);
}

}  // namespace

void WriteCaches(const State& state, const BroadPhase& broad_phase,
                 Writer& writer) {
  writer.Reserve(
      384 * state.paired_colliders.size() +
      192 * (state.bodies.end() + state.colliders.end() + state.joints.end()));
  WritePool(
      state.bodies, writer,
      [](const Body& body) { return body.id != BodyId{}; },
      [&](const Body& body, uint32_t /*index*/) {
        // An island goes by the index of its first member.
        writer(body.id, body.awake(),
               body.island == kNone ? kNone : state.islands[body.island][0]);
        BodyFields(writer, body);
      });
  WritePool(
      state.colliders, writer,
      [](const Collider& collider) { return collider.shape != nullptr; },
      [&](const Collider& collider, uint32_t index) {
        writer(collider.id);
        ColliderFields(writer, collider, state.collider_bounds[index]);
      });
  BroadPhase::Transfer(writer, broad_phase);
  WriteList(state.fresh_colliders, writer);
  writer(state.contacts_changed, state.characters_unsettled);
  WritePool(
      state.joint_details, writer,
      [](const JointDetails& details) { return details.rest != nullptr; },
      [&](const JointDetails& details, uint32_t index) {
        writer(details.id);
        JointFields(writer, state.joints[index]);
      });
  WritePool(
      state.contacts, writer,
      [](const Contact& contact) { return contact.in_use(); },
      [&](const Contact& contact, uint32_t /*index*/) {
        WriteContact(contact, writer);
      });
  WriteNearPairs(broad_phase.pairs(), writer);
  writer(static_cast<uint32_t>(state.lifts.size()));
  for (const auto& [body, height] : state.lifts)
    writer(state.bodies[body].id, height);
  for (const auto* bodies : {&state.sleep_requests, &state.asleep_on_request}) {
    writer(static_cast<uint32_t>(bodies->size()));
    for (const uint32_t body : *bodies) writer(state.bodies[body].id);
  }
  WriteComponents(state, writer);
}

}  // namespace physd::internal
