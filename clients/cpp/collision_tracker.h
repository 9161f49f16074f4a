#ifndef PHYSD_CLIENTS_CPP_COLLISION_TRACKER_H_
#define PHYSD_CLIENTS_CPP_COLLISION_TRACKER_H_

#include <array>
#include <cstdint>
#include <map>

#include "physd/v1/stream.pb.h"

namespace physd::client {

// Follows one world's touching pairs, to keep starts and ends paired where the
// daemon sends no events: in a whole frame, and when the world is deleted.
class CollisionTracker {
 public:
  // Takes each frame in order, and adds the missing events to it.
  void Reconcile(v1::Frame& frame);

  // These carry the pairs to another process.
  void Save(v1::SavedCursor& saved) const;
  void Load(const v1::SavedCursor& saved);

 private:
  // Both bodies, and then both colliders.
  using Pair = std::array<uint64_t, 4>;

  void Open(const v1::Contact& contact);
  void AddMissedEvents(v1::Frame& frame) const;

  // Whether either collider is a sensor.
  std::map<Pair, bool> open_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_COLLISION_TRACKER_H_
