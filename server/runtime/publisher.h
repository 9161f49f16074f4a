#ifndef PHYSD_SERVER_RUNTIME_PUBLISHER_H_
#define PHYSD_SERVER_RUNTIME_PUBLISHER_H_

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "physd/v1/frame.pb.h"
#include "server/runtime/feed.h"
#include "server/scene/changes.h"
#include "server/scene/model.h"

namespace physd::runtime {

struct Subscription {
  std::shared_ptr<Feed> feed;
  size_t seat = 0;
  bool velocities = false;
};

// Sends one world's frames to its subscribers. Whenever it is called, it must
// have been given every change to the model, and `header` must be current.
class Publisher {
 public:
  Publisher(const scene::Model& model, const v1::Frame& header)
      : model_(model), header_(header) {}

  int subscriber_count() const { return static_cast<int>(subscribers_.size()); }

  // The next CatchUp sends it the whole world.
  void Add(Subscription subscription);
  void Publish(scene::Changes& changes, Time deadline);
  // Sends what is owed to those that have room, and forgets those that ended.
  void CatchUp();
  // Sends each its last frame if `status` is OK, and otherwise ends its stream.
  void Close(const absl::Status& status);

 private:
  struct Subscriber : Subscription {
    bool behind() const {
      return whole != v1::WHOLE_REASON_UNSPECIFIED || owed;
    }

    v1::WholeReason whole = v1::WHOLE_REASON_FIRST;
    // What it missed while its feed had no room.
    std::unique_ptr<scene::Changes> owed;
  };

  // By WholeReason, so that subscribers share them.
  using WholeFrames = std::array<Packets, v1::WholeReason_ARRAYSIZE>;

  void Owe(Subscriber& subscriber, const scene::Changes& changes);
  void SendOwed(Subscriber& subscriber, WholeFrames& whole_frames);
  Packets EncodeChanges(const scene::Changes& changes, bool velocities) const;
  Packets EncodeWholeWorld(v1::WholeReason reason) const;

  const scene::Model& model_;
  const v1::Frame& header_;
  std::vector<Subscriber> subscribers_;
};

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_PUBLISHER_H_
