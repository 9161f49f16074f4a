#ifndef PHYSD_CLIENTS_CPP_COLLISION_TRACKER_H_
#define PHYSD_CLIENTS_CPP_COLLISION_TRACKER_H_

#include <cstdint>
#include <map>
#include <tuple>

#include "physd/v1/frame.pb.h"

namespace physd::client {

// Follows one world's touching pairs, to keep starts and ends paired where the
// daemon sends no events: in a whole frame, and when the world is deleted.
class CollisionTracker {
 public:
  // Takes each frame in order, and adds the missing events to it.
  void Reconcile(v1::Frame& frame);

 private:
  // Both bodies, both colliders, and whether either is a sensor.
  using Pair = std::tuple<uint64_t, uint64_t, uint64_t, uint64_t, bool>;

  void AddMissedEvents(v1::Frame& frame) const;

  uint64_t epoch_ = 0;
  std::map<Pair, v1::CollisionEnded> open_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_COLLISION_TRACKER_H_
