#include "clients/cpp/collision_tracker.h"

#include <set>

namespace physd::client {
namespace {

template <typename Message>
auto PairOf(const Message& message) {
  return std::tuple(message.body_a(), message.body_b(), message.collider_a(),
                    message.collider_b(), message.sensor());
}

v1::CollisionEnded EndOf(const v1::Contact& contact) {
  v1::CollisionEnded end;
  end.set_body_a(contact.body_a());
  end.set_body_b(contact.body_b());
  end.set_collider_a(contact.collider_a());
  end.set_collider_b(contact.collider_b());
  end.set_sensor(contact.sensor());
  return end;
}

v1::Event& AddEvent(v1::Frame& frame) {
  v1::Event& event = *frame.add_events();
  event.set_tick(frame.tick());
  return event;
}

void AddEnd(v1::CollisionEnded end, v1::EndReason reason, v1::Frame& frame) {
  end.set_reason(reason);
  *AddEvent(frame).mutable_collision_ended() = end;
}

}  // namespace

void CollisionTracker::Reconcile(v1::Frame& frame) {
  if (frame.whole() != v1::WHOLE_REASON_UNSPECIFIED) AddMissedEvents(frame);
  epoch_ = frame.epoch();
  for (const v1::Event& event : frame.events()) {
    if (event.has_collision_started()) {
      open_[PairOf(event.collision_started())] =
          EndOf(event.collision_started());
    } else if (event.has_collision_ended()) {
      open_.erase(PairOf(event.collision_ended()));
    }
  }
  if (frame.deleted()) {
    for (const auto& [pair, end] : open_) {
      AddEnd(end, v1::END_REASON_REMOVED, frame);
    }
    open_.clear();
  }
}

void CollisionTracker::AddMissedEvents(v1::Frame& frame) const {
  // In another world the same ids may be other things, so no touch goes on.
  const bool same_world =
      frame.epoch() == epoch_ || frame.whole() == v1::WHOLE_REASON_RESTORED;
  std::set<Pair> touching;
  std::set<uint64_t> colliders;
  if (same_world) {
    for (const auto& contact : frame.contacts())
      touching.insert(PairOf(contact));
    for (const auto& collider : frame.colliders())
      colliders.insert(collider.id());
  }
  for (const auto& [pair, end] : open_) {
    if (touching.contains(pair)) continue;
    const bool both_exist = colliders.contains(end.collider_a()) &&
                            colliders.contains(end.collider_b());
    AddEnd(end, both_exist ? v1::END_REASON_SEPARATED : v1::END_REASON_REMOVED,
           frame);
  }
  for (const v1::Contact& contact : frame.contacts()) {
    if (same_world && open_.contains(PairOf(contact))) continue;
    *AddEvent(frame).mutable_collision_started() = contact;
  }
}

}  // namespace physd::client
