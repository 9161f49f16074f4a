#ifndef PHYSD_SERVER_STREAMING_PUBLISHER_H_
#define PHYSD_SERVER_STREAMING_PUBLISHER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "physd/v1/frame.pb.h"
#include "physd/v1/stream.pb.h"
#include "physd/v1/world.pb.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/services.h"
#include "server/sim/simulation.h"
#include "server/streaming/frame_source.h"
#include "server/streaming/outbox.h"
#include "server/streaming/subscriber_group.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// Sends one world's frames to its subscribers. It must have been shown every
// change to the model before a subscriber is added or caught up.
class Publisher final : public WorldObserver {
 public:
  using Visit = absl::FunctionRef<void(const Subscription&,
                                       const v1::WatchWorldsRequest&)>;

  Publisher(Simulation& simulation, const WorldStatus& status,
            std::shared_ptr<CostMeter> meter, Services& services)
      : source_{simulation.model(), simulation, status, std::move(meter),
                services} {}

  const std::shared_ptr<CostMeter>& meter() const { return source_.meter; }
  bool empty() const { return groups_.empty(); }
  int subscriber_count() const { return source_.subscriber_count; }
  // It changes whenever a subscriber comes or goes.
  uint64_t membership_version() const { return source_.membership_version; }
  uint64_t encoded_frames() const { return source_.encoded_frames; }
  // Of the world's latest change.
  uint64_t sequence() const { return source_.sequence; }
  void WriteHeader(v1::Frame* frame) const { source_.WriteHeader(frame); }
  void ForEachSubscription(Visit visit) const;
  void DescribeCostliest(v1::Profile* profile) const;

  bool wants_idle_ticks() const;

  // It replaces any other with its stream and id, or changes that in place.
  void Add(const SubscriptionRequest& request);
  // With no id, all of that stream's.
  void Remove(const Outbox& outbox, std::optional<uint64_t> id);
  // These are as SubscriberGroup's.
  void EmitHeld();
  void CatchUp();

  void OnLogEntry(const LogEntry& entry) override;
  void OnChanges(const Publication& publication) override;
  void OnReplaced() override;
  void OnClose(const absl::Status& reason) override;

 private:
  void DropDeserted();
  void SealPlayerLog();

  FrameSource source_;
  // By their serialised options.
  std::map<std::string, SubscriberGroup> groups_;
  // Set as a player subscribes, and cleared at a change that finds none.
  bool logs_for_players_ = false;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_PUBLISHER_H_
