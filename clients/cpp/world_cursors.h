#ifndef PHYSD_CLIENTS_CPP_WORLD_CURSORS_H_
#define PHYSD_CLIENTS_CPP_WORLD_CURSORS_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "clients/cpp/progress.h"

namespace physd::client {

// A world's name, and the id of a subscription to it.
using WatchKey = std::pair<std::string, uint64_t>;

// The progress of every subscription of a stream.
class WorldCursors {
 public:
  // Starts one from a cursor that the caller gave.
  void StartAt(const v1::Cursor& cursor, uint64_t subscription) {
    progress_[{cursor.world(), subscription}].cursor = cursor;
  }

  // See Progress::Take.
  void Take(v1::Frame& frame) {
    const WatchKey key = {frame.world(), frame.subscription()};
    progress_[key].Take(frame);
    if (frame.deleted()) progress_.erase(key);
  }

  // A world with no frame yet has one too, of epoch 0. With it a world that has
  // gone gives a `deleted` frame, and does not fail the watch of the others.
  v1::Cursor CursorOf(const WatchKey& key) const {
    const auto progress = progress_.find(key);
    v1::Cursor cursor =
        progress == progress_.end() ? v1::Cursor() : progress->second.cursor;
    cursor.set_world(key.first);
    return cursor;
  }

 private:
  std::map<WatchKey, Progress> progress_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_WORLD_CURSORS_H_
