#include "server/hosting/world_summary.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

#include "physd/world.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/sim/describe.h"
#include "server/sim/simulation.h"

namespace physd::server {
namespace {

constexpr Seconds kStuckTime(1);

}  // namespace

WorldSummary::WorldSummary(const WorldOptions& options, const Parts& parts)
    : parts_(parts), epoch_(parts.world.status().epoch) {
  message_.set_name(options.name);
  message_.set_lease_seconds(options.lease.count());
  message_.set_durable(options.durable);
  message_.set_pause_on_lapse(options.pause_on_lapse);
  UpdateOwnership();
}

void WorldSummary::UpdateOwnership() {
  const auto& [owner, fence, labels] = parts_.world.status().ownership;
  const std::lock_guard lock(mutex_);
  fence_ = fence;
  message_.set_fence(fence);
  message_.set_owner(owner);
  *message_.mutable_labels() = {labels.begin(), labels.end()};
}

absl::Status WorldSummary::CheckFence(uint64_t given) const {
  if (given == fence_) return absl::OkStatus();
  const std::lock_guard lock(mutex_);
  return server::CheckFence(given, message_.fence(), message_.owner());
}

bool WorldSummary::HasLabels(const LabelMap& labels) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(labels, [&](const auto& label) {
    const auto own = message_.labels().find(label.first);
    return own != message_.labels().end() &&
           (label.second.empty() || label.second == own->second);
  });
}

void WorldSummary::OnReplaced() {
  settings_are_stale_ = true;
  epoch_ = parts_.world.status().epoch;
}

void WorldSummary::Update() {
  const std::lock_guard lock(mutex_);
  UpdateStatus();
  UpdateContents();
  clock_ = parts_.pacer.clock();
  skippable_ticks_ = parts_.pacer.SkippableTicks();
  ticking_ = parts_.pacer.ticking();
}

void WorldSummary::UpdateStatus() {
  const WorldStatus& status = parts_.world.status();
  message_.set_epoch(status.epoch);
  message_.set_tick(status.tick);
  message_.set_paused(status.paused);
  message_.set_dropped_ticks(status.dropped_ticks);
  message_.set_server_time(ServerTime(status.time));
  message_.set_overrunning(status.overrunning);
  if (message_.stop_reason() != status.stop_reason)
    message_.set_stop_reason(status.stop_reason);
  message_.set_event_count(status.event_count);
  message_.set_sequence(parts_.publisher.sequence());
  message_.set_subscriber_count(parts_.publisher.subscriber_count());
  message_.set_encoded_frames(parts_.publisher.encoded_frames());
  message_.set_load(parts_.load.load());
}

void WorldSummary::UpdateContents() {
  const Simulation& simulation = parts_.world.simulation();
  const World& world = simulation.world();
  DescribeCounts(world, &message_);
  *message_.mutable_profile() = simulation.profile();
  if (std::exchange(settings_are_stale_, false) ||
      simulation.model().changes().settings) {
    message_.clear_settings();
    server::Describe(world, message_.mutable_settings());
  }
  const auto names = std::views::keys(parts_.saves.all());
  if (std::ranges::equal(names, message_.saves())) return;
  message_.clear_saves();
  for (const std::string& name : names) message_.add_saves(name);
}

void WorldSummary::Describe(v1::World* message) const {
  const std::lock_guard lock(mutex_);
  *message = message_;
  const CostMeter& meter = *parts_.world.meter();
  v1::Profile& profile = *message->mutable_profile();
  profile.set_edit_seconds(meter.of(Activity::kEdit).count());
  profile.set_query_seconds(meter.of(Activity::kQuery).count());
  profile.set_publish_seconds(meter.of(Activity::kPublish).count());
  profile.set_store_seconds(meter.of(Activity::kStore).count());
  if (!clock_) return;
  const Time now = Clock::now();
  if (ticking_ && now - clock_->DueTime(1) > kStuckTime)
    message->set_overrunning(true);
  const uint64_t idle = std::min(skippable_ticks_, clock_->DueCount(now));
  if (idle == 0) return;
  message->set_tick(message_.tick() + idle);
  message->set_server_time(ServerTime(clock_->DueTime(idle - 1)));
}

}  // namespace physd::server
