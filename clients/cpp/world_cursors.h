#ifndef PHYSD_CLIENTS_CPP_WORLD_CURSORS_H_
#define PHYSD_CLIENTS_CPP_WORLD_CURSORS_H_

#include <map>
#include <string>

#include "clients/cpp/collision_tracker.h"
#include "physd/v1/stream.pb.h"

namespace physd::client {

// How far the caller has got in each world, over any number of calls.
class WorldCursors {
 public:
  // Starts a world from a cursor that the caller gave.
  void StartAt(const v1::Cursor& cursor) {
    worlds_[cursor.world()].cursor = cursor;
  }

  // Takes each frame in order, and adds what the daemon could not put in it.
  void Take(v1::Frame& frame) {
    Progress& progress = worlds_[frame.world()];
    if (frame.deleted() && frame.tick() == 0) {
      // It went while the stream was broken, so the daemon no longer knows
      // these.
      frame.set_tick(progress.tick);
      frame.set_paused(progress.paused);
    }
    progress.collisions.Reconcile(frame);
    progress.cursor.set_epoch(frame.epoch());
    progress.cursor.set_sequence(frame.sequence());
    progress.tick = frame.tick();
    progress.paused = frame.paused();
    if (frame.deleted()) worlds_.erase(frame.world());
  }

  // A world with no frame yet has one too, of epoch 0. With it a world that has
  // gone gives a `deleted` frame, and does not fail the watch of the others.
  v1::Cursor CursorOf(const std::string& world) const {
    const auto progress = worlds_.find(world);
    v1::Cursor cursor =
        progress == worlds_.end() ? v1::Cursor() : progress->second.cursor;
    cursor.set_world(world);
    return cursor;
  }

 private:
  struct Progress {
    CollisionTracker collisions;
    v1::Cursor cursor;
    // These are of the last frame.
    uint64_t tick = 0;
    bool paused = false;
  };

  std::map<std::string, Progress> worlds_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_WORLD_CURSORS_H_
