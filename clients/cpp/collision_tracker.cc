#include "clients/cpp/collision_tracker.h"

#include <set>

namespace physd::client {
namespace {

template <typename Message>
std::array<uint64_t, 4> PairOf(const Message& message) {
  return {message.body_a(), message.body_b(), message.collider_a(),
          message.collider_b()};
}

template <typename Message>
void WritePair(const std::array<uint64_t, 4>& pair, bool sensor,
               Message& message) {
  message.set_body_a(pair[0]);
  message.set_body_b(pair[1]);
  message.set_collider_a(pair[2]);
  message.set_collider_b(pair[3]);
  message.set_sensor(sensor);
}

v1::Event& AddEvent(v1::Frame& frame) {
  v1::Event& event = *frame.add_events();
  event.set_tick(frame.tick());
  event.set_synthetic(true);
  return event;
}

void AddEnd(const std::array<uint64_t, 4>& pair, bool sensor,
            v1::EndReason reason, v1::Frame& frame) {
  v1::CollisionEnded& end = *AddEvent(frame).mutable_collision_ended();
  WritePair(pair, sensor, end);
  end.set_reason(reason);
}

}  // namespace

void CollisionTracker::Reconcile(v1::Frame& frame) {
  if (frame.whole() != v1::WHOLE_REASON_UNSPECIFIED &&
      frame.whole() != v1::WHOLE_REASON_HANDED_OVER)
    AddMissedEvents(frame);
  for (const v1::Event& event : frame.events()) {
    if (event.has_collision_started()) {
      Open(event.collision_started());
    } else if (event.has_collision_ended()) {
      open_.erase(PairOf(event.collision_ended()));
    }
  }
  for (const v1::Contact& contact : frame.contacts()) Open(contact);
  if (frame.deleted()) {
    for (const auto& [pair, sensor] : open_)
      AddEnd(pair, sensor, v1::END_REASON_REMOVED, frame);
    open_.clear();
  }
}

void CollisionTracker::Save(v1::SavedCursor& saved) const {
  for (const auto& [pair, sensor] : open_)
    WritePair(pair, sensor, *saved.add_contacts());
}

void CollisionTracker::Load(const v1::SavedCursor& saved) {
  for (const v1::Contact& contact : saved.contacts()) Open(contact);
}

void CollisionTracker::Open(const v1::Contact& contact) {
  open_.try_emplace(PairOf(contact), contact.sensor());
}

void CollisionTracker::AddMissedEvents(v1::Frame& frame) const {
  std::set<Pair> touching;
  std::set<uint64_t> colliders;
  for (const auto& contact : frame.contacts()) touching.insert(PairOf(contact));
  for (const auto& collider : frame.colliders())
    colliders.insert(collider.id());
  for (const auto& [pair, sensor] : open_) {
    if (touching.contains(pair)) continue;
    const bool both_exist =
        colliders.contains(pair[2]) && colliders.contains(pair[3]);
    AddEnd(pair, sensor,
           both_exist ? v1::END_REASON_SEPARATED : v1::END_REASON_REMOVED,
           frame);
  }
  for (const v1::Contact& contact : frame.contacts()) {
    if (!open_.contains(PairOf(contact)))
      *AddEvent(frame).mutable_collision_started() = contact;
  }
}

}  // namespace physd::client
