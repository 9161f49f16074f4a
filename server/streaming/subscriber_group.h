#ifndef PHYSD_SERVER_STREAMING_SUBSCRIBER_GROUP_H_
#define PHYSD_SERVER_STREAMING_SUBSCRIBER_GROUP_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "physd/v1/frame.pb.h"
#include "physd/v1/stream.pb.h"
#include "physd/v1/world.pb.h"
#include "server/frames/interest_filter.h"
#include "server/frames/pose_encoder.h"
#include "server/frames/tick_changes.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/sim/changes.h"
#include "server/streaming/frame_maker.h"
#include "server/streaming/frame_source.h"
#include "server/streaming/outbox.h"
#include "server/streaming/packets.h"
#include "server/streaming/resume_log.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

struct SubscriptionRequest {
  std::shared_ptr<Subscription> subscription;
  // With no worlds, cursors, `subscription` or `in_place`.
  std::shared_ptr<const v1::WatchWorldsRequest> options;
  std::optional<v1::Cursor> cursor;
  // The client's own, and whether one that has it goes on.
  uint64_t id = 0;
  bool in_place = false;
};

// The subscribers of one world who asked for the same, so that a frame is
// encoded once for all. It keeps the recent changes for those who resume.
class SubscriberGroup {
 public:
  SubscriberGroup(FrameSource& source, const v1::WatchWorldsRequest& options);

  const v1::WatchWorldsRequest& options() const { return options_; }
  bool empty() const { return subscribers_.empty(); }
  void ForEachSubscription(
      absl::FunctionRef<void(const Subscription&)> visit) const;
  // The share of a thread that it has taken since it was made.
  double load() const;
  // It must not be empty.
  void Describe(v1::SubscriberCost* message) const;
  CostMeter& meter() const { return *meter_; }
  // When its last subscriber went, or kNever.
  Time deserted_since() const { return deserted_since_; }

  // The next CatchUp sends what it has missed since the cursor, or the whole
  // world.
  void Add(const SubscriptionRequest& request);
  bool Has(const Outbox& outbox, uint64_t id) const;
  // Takes over a subscriber that `other` has. The next CatchUp sends it the
  // difference.
  // Returns the serialised options that it had before those of `other`, if any.
  std::optional<std::string> TakeFrom(SubscriberGroup& other,
                                      const SubscriptionRequest& request);
  // With no id, all of that stream's.
  void Remove(const Outbox& outbox, std::optional<uint64_t> id);

  // Whether it would make frames of ticks in which nothing is awake.
  bool wants_idle_ticks() const {
    return !empty() && (options_.idle_ticks() || maker_.has_waiting());
  }

  // All groups share `tick`, which is of the publication's changes. If more are
  // to come, they are held until one of the ticks that the subscribers asked
  // for.
  void Publish(const Publication& publication,
               const std::shared_ptr<TickChanges>& tick);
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
    bool Is(const Outbox& outbox, std::optional<uint64_t> number) const {
      return &subscription->outbox() == &outbox && number.value_or(id) == id;
    }

    std::shared_ptr<Subscription> subscription;
    uint64_t id = 0;
    v1::WholeReason whole = v1::WHOLE_REASON_FIRST;
    // What it has missed.
    std::unique_ptr<Changes> owed;
    // Before its last change in place, serialised.
    std::optional<std::string> last_options;
  };

  using Encoded = FrameMaker::Result;
  // By WholeReason, so that subscribers share them.
  using WholeFrames =
      std::array<std::optional<Encoded>, v1::WholeReason_ARRAYSIZE>;
  // The status's paused, overrunning and stop_reason.
  using RunState = std::tuple<bool, bool, std::string>;

  static void Send(const Encoded& frame, const Subscriber& subscriber,
                   Time deadline);

  template <typename Predicate>
  void RemoveIf(Predicate goes);
  void Emit(const SharedChanges& seen, Time deadline);
  void Log(const SharedChanges& changes);
  // The sequence of a frame that brings a subscriber up to the present.
  uint64_t PresentSequence();

  // Whether the world's differs from that of the last frame.
  bool RunStateIsNews() const;
  void NoteHeaderSent();
  void Owe(Subscriber& subscriber, const Changes& changes);
  void SendOwed(Subscriber& subscriber, WholeFrames& whole_frames);

  FrameSource& source_;
  const v1::WatchWorldsRequest options_;

  const std::shared_ptr<CostMeter> meter_;
  FrameMaker maker_{source_, options_, meter_};
  const Time made_ = Clock::now();

  std::vector<Subscriber> subscribers_;
  Time deserted_since_ = kNever;

  Changes held_;
  // Whether a frame has been put off, even one with no changes.
  bool frame_is_due_ = false;
  uint64_t last_period_ = 0;

  // As of the last frame.

  RunState run_state_;
  uint64_t dropped_ticks_ = 0;

  ResumeLog log_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_SUBSCRIBER_GROUP_H_
