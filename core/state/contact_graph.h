// Making and unmaking contacts.
#ifndef PHYSD_CORE_STATE_CONTACT_GRAPH_H_
#define PHYSD_CORE_STATE_CONTACT_GRAPH_H_

#include <cstdint>

#include "core/base/tolerances.h"
#include "core/state/state.h"
#include "physd/events.h"

namespace physd::internal {

// Whether body types, filters, groups and joints let two colliders meet.
bool MayMeet(const State& state, const Collider& a, const Collider& b);

inline bool IsOverlapOnly(const State& state, const Collider& a,
                          const Collider& b) {
  return a.sensor || b.sensor || state.settings.collision_only;
}

// Whether two colliders that exist could be sides a and b of a solid contact.
inline bool MayBeNearPair(const State& state, uint32_t first, uint32_t second) {
  const Collider& a = state.colliders[first];
  const Collider& b = state.colliders[second];
  return MayMeet(state, a, b) && !IsOverlapOnly(state, a, b) &&
         state.bodies[b.body].dynamic();
}

// The gap at which the contact's touch ends.
inline float PartingGap(const Tuning& tuning, const Contact& contact) {
  return tuning.contact_tolerance +
         (contact.settling_steps > 0 ? kSettlingGap * tuning.length_unit : 0);
}

// Returns the colliders as sides a and b: see Contact.
std::pair<uint32_t, uint32_t> ChooseSides(const State& state, uint32_t first,
                                          uint32_t second);

// Takes sides a and b, and returns the contact's index. The caller sees to it
// that their near pair goes.
uint32_t CreateContact(State& state, uint32_t first, uint32_t second);
// Reports the end if the pair was touching.
void DestroyContact(State& state, uint32_t index, EndReason reason);
// The parts of those two, for the narrow phase to share out. The first fills a
// blank record. The next two change one collider's list, so workers may call
// them for different colliders.
void InitContact(const State& state, uint32_t first, uint32_t second,
                 Contact& contact);
void LinkContact(State& state, uint32_t index, uint32_t collider);
void UnlinkContact(State& state, uint32_t index, uint32_t collider);
void ReportEnd(State& state, const Contact& contact, EndReason reason);

// Null if there is none. It looks through the contacts of `collider`.
const Contact* FindContact(const State& state, uint32_t collider,
                           uint32_t other);
// Brings Contact::level and its count up to date.
void NoteLevel(State& state, Contact& contact);
// After an edit: reads the colliders again, and has the pair collided anew.
void RefreshContact(State& state, uint32_t index);
// After a body has changed type: forgets the manifolds, and picks sides anew.
void RestartContact(State& state, uint32_t index);

// Gives back the memory of contacts that have gone in numbers. It changes no
// result, and mostly takes constant time.
void TrimContacts(State& state);

void ListAsAwake(State& state, uint32_t index);
void ListAsAsleep(State& state, uint32_t index);

// Ordered by body id, which need not be the order of the contact's sides.
ColliderPair PairOf(const State& state, uint32_t first, uint32_t second);

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_CONTACT_GRAPH_H_
