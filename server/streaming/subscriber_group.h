#ifndef PHYSD_SERVER_STREAMING_SUBSCRIBER_GROUP_H_
#define PHYSD_SERVER_STREAMING_SUBSCRIBER_GROUP_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "physd/v1/stream.pb.h"
#include "server/frames/interest_filter.h"
#include "server/frames/pose_encoder.h"
#include "server/scheduling/clock.h"
#include "server/sim/changes.h"
#include "server/streaming/outbox.h"

namespace physd::server {

// How long a dropped subscriber has to resume.
inline constexpr Seconds kResumeWindow(10);

using SharedChanges = std::shared_ptr<const server::Changes>;

// A world as its channels see it. `header` is always current.
struct Source {
  // A sequence for a frame of the present, which no other channel gets: the
  // header's for the first to ask, and higher ones after that. So a cursor
  // tells which options made it.
  uint64_t ClaimSequence() {
    return std::exchange(header_claimed, true) ? ++last_sequence
                                               : header.sequence();
  }

  const server::Model& model;
  const v1::Frame& header;
  MemoryBudget& memory;
  uint64_t last_sequence = 0;
  bool header_claimed = false;
  uint64_t encoded_frames = 0;
};

// The subscribers of one world who asked for the same, so that a frame is
// encoded once for all. It keeps the recent changes for those who resume.
class SubscriberGroup {
 public:
  SubscriberGroup(Source& source, const v1::WatchWorldsRequest& options);

  bool filters() const { return view_.has_value(); }
  int subscriber_count() const { return static_cast<int>(subscribers_.size()); }
  // When its last subscriber went, or kNever.
  Time deserted_since() const { return deserted_since_; }

  // The next CatchUp sends what it has missed since the cursor, or the whole
  // world.
  void Add(std::shared_ptr<Subscription> seat,
           const std::optional<v1::Cursor>& cursor);
  void Remove(const Outbox& outbox);

  // `stepped` are the bodies that a step moved. Changes that `may_wait` are
  // held until one of the ticks that the subscribers asked for.
  void Publish(const SharedChanges& changes, const server::BodySet& stepped,
               bool may_wait, Time deadline);
  void EmitHeld(Time deadline);
  // Sends what is owed to those that have room, and forgets those that ended.
  void CatchUp();
  // After the world has been replaced.
  void Restart();
  // Sends each its last frame if `status` is OK, and otherwise ends its stream.
  void Close(const absl::Status& status);

 private:
  struct Subscriber {
    bool behind() const {
      return whole != v1::WHOLE_REASON_UNSPECIFIED || owed;
    }

    std::shared_ptr<Subscription> seat;
    v1::WholeReason whole = v1::WHOLE_REASON_FIRST;
    // What it has missed.
    std::unique_ptr<server::Changes> owed;
  };

  struct Entry {
    uint64_t sequence;
    Time time;
    SharedChanges changes;
  };

  // A frame, or why there is no memory for it.
  using Encoded = absl::StatusOr<Packets>;
  // By WholeReason, so that subscribers share them.
  using WholeFrames =
      std::array<std::optional<Encoded>, v1::WholeReason_ARRAYSIZE>;
  // The header's paused, overrunning and stop_reason.
  using RunState = std::tuple<bool, bool, std::string>;

  static void Send(const Encoded& frame, Outbox& outbox, Time deadline);

  template <typename Predicate>
  void RemoveIf(Predicate goes);
  void Emit(const SharedChanges& changes, Time deadline);
  void Log(const SharedChanges& changes);
  // The sequence of a frame that brings a subscriber up to the present.
  uint64_t PresentSequence();
  bool CanResume(const v1::Cursor& cursor) const;
  // Whether the header's differs from that of the last frame.
  bool RunStateIsNews() const;
  void NoteHeaderSent();
  void Owe(Subscriber& subscriber, const server::Changes& changes);
  void SendOwed(Subscriber& subscriber, WholeFrames& whole_frames);
  Encoded EncodeChanges(const server::Changes& changes);
  Encoded EncodeWholeWorld(v1::WholeReason reason);

  Source& source_;
  const v1::WatchWorldsRequest options_;
  const server::PoseFormat format_;
  std::optional<server::InterestFilter> view_;
  std::vector<Subscriber> subscribers_;
  Time deserted_since_ = kNever;

  server::Changes held_;
  uint64_t last_period_ = 0;

  // As of the last frame.
  uint64_t sequence_ = 0;
  RunState run_state_;
  uint64_t dropped_ticks_ = 0;

  // It has an entry for each sequence that was sent after `log_start_`.
  std::deque<Entry> log_;
  uint64_t log_start_ = 0;
  size_t log_size_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_SUBSCRIBER_GROUP_H_
