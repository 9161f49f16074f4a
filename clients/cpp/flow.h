#ifndef PHYSD_CLIENTS_CPP_FLOW_H_
#define PHYSD_CLIENTS_CPP_FLOW_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "physd/v1/stream.pb.h"

namespace physd::client {

// Bounds the frames that wait in a subscription, by suspending it and resuming
// from its cursor.
class Flow {
 public:
  // To resume is to unsubscribe and then watch, so that every older frame comes
  // before the reply.
  enum class Action : uint8_t { kNone, kUnsubscribe, kResume, kUpdate };

  Flow() = default;
  // `options` have the world and the subscription's id, and no cursor.
  Flow(v1::WatchWorldsRequest options, v1::Cursor cursor, size_t most_waiting);

  // The last that the program asked for and the daemon accepted, or else the
  // first.
  const v1::WatchWorldsRequest& options() const { return *options_; }
  // Asks for what follows the last frame that was kept or skimmed.
  v1::WatchWorldsRequest Request() const;

  // Returns whether to keep a frame that has come, and adds any skimmed events
  // to it.
  bool Admit(v1::Frame& frame, size_t waiting);
  // What to send now. `updating` says that an update has yet to be answered.
  Action NextAction(size_t waiting, bool updating);
  // Returns whether a new call should watch it.
  bool Reconnect();

  void NoteWatched();
  void NoteUpdated(v1::WatchWorldsRequest options);
  void NoteUnsubscribed();

 private:
  using Options = std::shared_ptr<const v1::WatchWorldsRequest>;
  enum class State : uint8_t {
    kLive,
    // Only the events of its frames are kept. A paused world may be stepped for
    // longer than a cursor lasts, so its subscription stays open.
    kSkimming,
    // Likewise, until the reply to its unsubscribe.
    kLeaving,
    // Its frames are dropped.
    kSuspended,
    // Likewise, until the reply to its watch.
    kResuming,
  };

  bool IsSkimming() const;
  void Skim(const v1::Frame& frame);
  void MoveCursor(const v1::Frame& frame);

  Options options_;
  // Those that frames now come for.
  Options served_;
  // A cursor is good only with the options of its frame.
  Options cursor_options_;
  v1::Cursor cursor_;
  size_t most_waiting_ = 1;
  State state_ = State::kLive;
  // The events of the frames that were skimmed, if any were.
  std::optional<google::protobuf::RepeatedPtrField<v1::Event>> skimmed_;
  bool must_unsubscribe_ = false;
  bool must_update_ = false;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_FLOW_H_
