#include "server/service/watch.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "physd/v1/frame.pb.h"
#include "server/base/errors.h"
#include "server/base/names.h"
#include "server/codec/field_paths.h"
#include "server/frames/content_filter.h"
#include "server/frames/interest_filter.h"
#include "server/frames/pose_encoder.h"
#include "server/hosting/hosted_world.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/sim/queries.h"
#include "server/streaming/packets.h"
#include "server/streaming/player_updates.h"
#include "server/streaming/publisher.h"

namespace physd::server {

namespace {

constexpr size_t kMostWatchedWorlds = 10'000;
constexpr uint32_t kMostTicksBetweenFrames = 10'000;
constexpr uint32_t kLeastByteBudget = 64;

// By world.
using Cursors = std::map<std::string, std::optional<v1::Cursor>>;

absl::Status CheckOptions(const v1::WatchWorldsRequest& request) {
  PHYSD_RETURN_IF_ERROR(RefuseUnknownFields(request));
  if (request.has_every() &&
      (request.every() < 1 || request.every() > kMostTicksBetweenFrames)) {
    return InvalidField("every", "must be from 1 to ", kMostTicksBetweenFrames,
                        ", but is ", request.every());
  }
  if (request.has_byte_budget() && request.byte_budget() < kLeastByteBudget)
    return InvalidField("byte_budget", "must be at least ", kLeastByteBudget,
                        ", but is ", request.byte_budget());
  if (request.subscription() >> 53 != 0)
    return InvalidField("subscription", "must be below 2^53");
  PHYSD_RETURN_IF_ERROR(InField("events", CheckEventFilter(request.events())));
  PHYSD_RETURN_IF_ERROR(CheckStanding(request.queries()));
  PHYSD_RETURN_IF_ERROR(InField("interest", CheckInterest(request.interest())));
  return InField("precision", CheckPrecision(request.precision()));
}

absl::StatusOr<Cursors> ReadWorlds(const v1::WatchWorldsRequest& request,
                                   size_t room) {
  PHYSD_RETURN_IF_ERROR(CheckWorldList(request.worlds(), room));
  Cursors cursors;
  for (const std::string& name : request.worlds()) cursors.try_emplace(name);
  for (int i = 0; i < request.cursors_size(); ++i) {
    const auto entry = cursors.find(request.cursors(i).world());
    if (entry == cursors.end() || entry->second) {
      return InField(
          "cursors", i,
          InvalidField("world",
                       "must be one of `worlds` that has no other cursor"));
    }
    entry->second = request.cursors(i);
  }
  return cursors;
}

Packets LastFrame(const v1::Cursor& cursor, uint64_t subscription) {
  v1::Frame frame;
  frame.set_subscription(subscription);
  frame.set_world(cursor.world());
  frame.set_epoch(cursor.epoch());
  frame.set_sequence(cursor.sequence() + 1);
  frame.set_server_time(ServerTime(Clock::now()));
  frame.set_deleted(true);
  return PackFrame(frame.SerializeAsString());
}

}  // namespace

std::shared_ptr<Subscription> Subscribe(const std::shared_ptr<Mailbox>& mailbox,
                                        Outbox& outbox) {
  return outbox.AddSubscription([weak = std::weak_ptr(mailbox)] {
    const std::shared_ptr<Mailbox> alive = weak.lock();
    if (alive == nullptr) return;
    alive->Post({.activity = Activity::kPublish, .walks_world = true},
                [](HostedWorld& world) {
                  if (world.open().ok()) world.streams().CatchUp();
                });
  });
}

absl::StatusOr<Watch> Watch::Plan(const Hosting& hosting,
                                  const v1::WatchWorldsRequest& request,
                                  const Outbox& outbox) {
  PHYSD_RETURN_IF_ERROR(CheckOptions(request));
  const absl::StatusOr<Cursors> cursors = ReadWorlds(
      request, kMostWatchedWorlds -
                   std::min(kMostWatchedWorlds, outbox.subscription_count()));
  if (!cursors.ok()) return cursors.status();
  Watch watch;
  for (const std::string& name : request.worlds()) {
    const auto mailbox = hosting.registry.Find(
        {absl::StrCat("worlds[", watch.targets_.size(), "]"), name});
    const std::optional<v1::Cursor>& cursor = cursors->at(name);
    if (!mailbox.ok() && !(cursor && absl::IsNotFound(mailbox.status())))
      return mailbox.status();
    watch.targets_.push_back({mailbox.value_or(nullptr), cursor});
  }
  PHYSD_RETURN_IF_ERROR(AtField(
      "worlds",
      hosting.services.admission.CheckSubscribers(request.worlds_size())));
  const auto options = std::make_shared<v1::WatchWorldsRequest>(request);
  options->clear_worlds();
  options->clear_cursors();
  options->clear_subscription();
  options->clear_in_place();
  if (options->has_for_player())
    PHYSD_RETURN_IF_ERROR(AdaptForPlayer(*options));
  watch.options_ = options;
  watch.id_ = request.subscription();
  watch.in_place_ = request.in_place();
  return watch;
}

void Watch::Start(Outbox& outbox, bool ordered) const {
  const std::shared_ptr<void> hold = outbox.Hold();
  for (const auto& [mailbox, cursor] : targets_) {
    if (mailbox == nullptr) {
      outbox.Push(LastFrame(*cursor, id_), Clock::now());
      continue;
    }
    mailbox->Post({.activity = Activity::kPublish,
                   .ordered = ordered,
                   .stream = &outbox,
                   .walks_world = true},
                  [request = SubscriptionRequest{
                       Subscribe(mailbox, outbox), options_, cursor, id_,
                       in_place_}](HostedWorld& world) {
                    world.streams().Subscribe(request, world.open());
                  });
  }
}

}  // namespace physd::server
