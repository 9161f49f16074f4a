#ifndef PHYSD_CLIENTS_CPP_PROGRESS_H_
#define PHYSD_CLIENTS_CPP_PROGRESS_H_

#include <cstdint>

#include "clients/cpp/collision_tracker.h"
#include "physd/v1/stream.pb.h"

namespace physd::client {

// The cursor of a subscriber that has taken `frame`.
inline v1::Cursor CursorAfter(const v1::Frame& frame) {
  v1::Cursor cursor;
  cursor.set_world(frame.world());
  cursor.set_epoch(frame.epoch());
  cursor.set_sequence(frame.sequence());
  return cursor;
}

// How far the caller has got in one subscription, over any number of calls.
struct Progress {
  // Takes each frame in order, and adds what the daemon could not put in it.
  void Take(v1::Frame& frame) {
    if (frame.deleted() && frame.tick() == 0) {
      // It went while the stream was broken, so the daemon no longer knows
      // these.
      frame.set_tick(tick);
      frame.set_paused(paused);
    }
    collisions.Reconcile(frame);
    cursor = CursorAfter(frame);
    tick = frame.tick();
    paused = frame.paused();
    deleted = frame.deleted();
  }

  CollisionTracker collisions;
  v1::Cursor cursor;
  // These are of the last frame.
  uint64_t tick = 0;
  bool paused = false;
  bool deleted = false;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_PROGRESS_H_
