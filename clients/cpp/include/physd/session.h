// A game server's connection: inputs to any number of worlds, and their frames,
// on one Exchange stream for each shard. docs/clients.md says what a session
// does when its connection breaks.
#ifndef PHYSD_SESSION_H_
#define PHYSD_SESSION_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "physd/error_details.h"
#include "physd/mirror.h"
#include "physd/world_handle.h"

namespace physd {

namespace client {
class SessionCore;
class Ticket;
struct SubscriptionState;
}  // namespace client

// The reply to an input, once it has come. Thread-safe. A failure goes to
// SessionOptions::on_error unless Get is called within a second of it, and
// before the session ends.
template <typename Value>
class Future {
 public:
  using Result = std::conditional_t<std::is_void_v<Value>, absl::Status,
                                    absl::StatusOr<Value>>;

  explicit Future(std::shared_ptr<client::Ticket> ticket)
      : ticket_(std::move(ticket)) {}

  // Waits for the reply.
  Result Get() const;
  // Returns whether Get would now return at once.
  bool WaitFor(std::chrono::milliseconds timeout) const;
  // Fails it with CANCELLED, unless it has ended. An input that has been
  // written may still be done, but is not sent again.
  void Cancel() const;

 private:
  std::shared_ptr<client::Ticket> ticket_;
};

// One view of a world. Destroying it closes it. Its mirror changes only within
// its own Next and the session's, so use those from one thread.
class Subscription {
 public:
  Subscription(Subscription&&) noexcept = default;
  Subscription& operator=(Subscription other) noexcept;
  ~Subscription();

  // As in Frame.subscription. A session counts them from 1.
  uint64_t id() const;
  // The daemon's answer to the watch.
  Future<void> accepted() const;
  const Mirror& mirror() const;

  // Waits for a frame, applies it to the mirror and returns it. Returns nothing
  // if the time is up, or the subscription has ended.
  std::optional<v1::Frame> Next(
      std::optional<std::chrono::milliseconds> timeout = {});
  // Whether no frame is left, and none will come.
  bool ended() const;
  // Why it ended: OK if its world was deleted, CANCELLED after Close.
  absl::Status status() const;

  // Replaces its options, and is sent only the difference. If they are refused,
  // the old ones stay.
  Future<void> Update(v1::WatchWorldsRequest options,
                      const CallOptions& call = {});
  // Drops the frames that have not been taken. The mirror stays readable.
  Future<void> Close();
  // For Session::TakeOver, in any process and language, to go on after the last
  // frame that was taken. FAILED_PRECONDITION after a `deleted` frame.
  absl::StatusOr<std::string> SaveCursor() const;

 private:
  friend class Session;
  Subscription(std::shared_ptr<client::SessionCore> core,
               std::shared_ptr<client::SubscriptionState> state)
      : core_(std::move(core)), state_(std::move(state)) {}

  std::shared_ptr<client::SessionCore> core_;
  std::shared_ptr<client::SubscriptionState> state_;
};

struct SessionOptions {
  // Is told of each input that failed with nobody looking, and of each
  // subscription that failed. It may be called on any thread, even after the
  // session has gone, and must not wait for the session or destroy it. By
  // default it writes a line to standard error.
  std::function<void(const absl::Status&)> on_error;
  // The session ends once a daemon has been away for this long. Default never.
  std::optional<std::chrono::milliseconds> reconnect_for;
  // A subscription in which this many frames wait is suspended until they are
  // taken.
  size_t max_waiting_frames = 256;
};

// Thread-safe. It has a thread of its own, so no input waits for the network.
//
// An input takes its fence, epoch, deadline and stop token from its handle. A
// world does its inputs in the order in which they were made.
class Session {
 public:
  explicit Session(const Client& client, SessionOptions options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // A batch with no request id is given one.
  Future<v1::ApplyCommandsResponse> Apply(const WorldHandle& world,
                                          v1::ApplyCommandsRequest batch);
  Future<v1::ApplyCommandsResponse> Apply(const WorldHandle& world,
                                          v1::Command command);
  Future<v1::QueryWorldResponse> Query(const WorldHandle& world,
                                       v1::QueryWorldRequest queries);
  Future<v1::Moment> Step(const WorldHandle& world, int ticks = 1);
  Future<v1::Moment> Save(const WorldHandle& world, const std::string& save);
  // With no `save`, it restores what the world was created from.
  Future<v1::Moment> Restore(const WorldHandle& world,
                             const std::string& save = "");
  Future<v1::Moment> Pause(const WorldHandle& world);
  Future<v1::Moment> Resume(const WorldHandle& world);

  // The inputs that `make_inputs` makes travel in one request for each shard.
  // Waiting for a reply or a frame, on any thread, sends those made so far.
  void Together(const std::function<void()>& make_inputs);

  // `options` need not name the world.
  Subscription Watch(const WorldHandle& world,
                     v1::WatchWorldsRequest options = {});
  // Watches from the bytes of Subscription::SaveCursor. The first frame is
  // whole, and has the events since then.
  absl::StatusOr<Subscription> TakeOver(const std::string& saved_cursor,
                                        const CallOptions& call = {});
  // As Subscription::Next, for the oldest frame of any subscription. Returns
  // nothing at once if all have ended.
  std::optional<v1::Frame> Next(
      std::optional<std::chrono::milliseconds> timeout = {});

  // OK until the session has ended.
  absl::Status status() const;
  // Ends it, and with it every open input and subscription, with CANCELLED.
  void Close();

 private:
  std::shared_ptr<client::SessionCore> core_;
};

}  // namespace physd

#endif  // PHYSD_SESSION_H_
