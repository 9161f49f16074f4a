#ifndef PHYSD_CLIENTS_CPP_BOOKMARKS_H_
#define PHYSD_CLIENTS_CPP_BOOKMARKS_H_

#include <algorithm>
#include <map>
#include <string>

#include "clients/cpp/collision_ledger.h"
#include "physd/v1/stream.pb.h"

namespace physd::client {

// How far the caller has got in each world, over any number of calls.
class Bookmarks {
 public:
  void Take(v1::Frame& frame) {
    Bookmark& bookmark = worlds_[frame.world()];
    bookmark.ledger.Reconcile(frame);
    bookmark.cursor.set_world(frame.world());
    bookmark.cursor.set_epoch(frame.epoch());
    bookmark.cursor.set_sequence(frame.sequence());
    if (frame.deleted()) worlds_.erase(frame.world());
  }

  // Gives each of the request's worlds that has had a frame its cursor.
  void SetCursors(v1::WatchWorldsRequest& request) const {
    for (const std::string& world : request.worlds()) {
      const auto bookmark = worlds_.find(world);
      if (bookmark == worlds_.end()) continue;
      const auto given = std::ranges::find(*request.mutable_cursors(), world,
                                           &v1::Cursor::world);
      *(given == request.mutable_cursors()->end() ? request.add_cursors()
                                                  : &*given) =
          bookmark->second.cursor;
    }
  }

 private:
  struct Bookmark {
    CollisionLedger ledger;
    v1::Cursor cursor;
  };

  std::map<std::string, Bookmark> worlds_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_BOOKMARKS_H_
