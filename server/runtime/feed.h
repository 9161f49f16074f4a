#ifndef PHYSD_SERVER_RUNTIME_FEED_H_
#define PHYSD_SERVER_RUNTIME_FEED_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "server/runtime/packets.h"
#include "server/runtime/scheduler.h"

namespace physd::runtime {

// The transport's end of a watch stream. Neither method may block, and neither
// is called while a write is under way or after Finish.
class FeedWriter {
 public:
  virtual ~FeedWriter() = default;

  // Sends the packets joined as one message, and later calls Feed::WriteDone.
  virtual void Write(const Packets& packets) = 0;
  virtual void Finish(const absl::Status& status) = 0;
};

// The frames that are on their way from some worlds to one subscriber. A world
// never waits for it: while there is no room, the world keeps a list of what
// has changed, and is woken to send that when there is. Thread-safe.
class Feed : public std::enable_shared_from_this<Feed> {
 public:
  using Wake = std::function<void()>;

  // A world's seat is its index in `wakes`. It is also woken when the feed
  // ends.
  Feed(FeedWriter& writer, Scheduler& scheduler, std::vector<Wake> wakes);

  void StartHeartbeats();

  // How many ids and events each world may keep for it. Past that, the world
  // drops them and will send itself whole.
  size_t most_owed() const;

  // If there is none, the seat will be woken once there is.
  bool HasRoom(size_t seat);
  // A feed of several worlds waits for other tasks with this deadline, so that
  // the frames of one instant share a message.
  void Push(const Packets& packets, Time deadline);
  // Once every world has left and all is sent, the stream ends with OK.
  void Leave();
  // Ends the stream, and drops what is not yet sent.
  void End(const absl::Status& status);
  bool ended() const;

  void WriteDone(bool ok);

 private:
  // Starts the next write, or finishes. Releases the lock.
  void Pump(std::unique_lock<std::mutex> lock);
  Packets TakeMessage();
  void Beat();

  FeedWriter& writer_;
  Scheduler& scheduler_;
  const std::vector<Wake> wakes_;
  const size_t room_bytes_;

  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<const Packet>> queue_;
  size_t queued_bytes_ = 0;
  std::vector<size_t> waiting_seats_;
  std::vector<bool> is_waiting_;
  size_t worlds_left_;
  bool writing_ = false;
  bool flush_posted_ = false;
  bool wrote_since_beat_ = false;
  std::optional<absl::Status> ending_;
  bool finished_ = false;
};

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_FEED_H_
