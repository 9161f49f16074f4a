#include "server/streaming/publisher.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace physd::server {

namespace {

// A channel with no subscriber still costs time in each tick.
constexpr size_t kMostDeserted = 128;

}  // namespace

int Publisher::subscriber_count() const {
  int count = 0;
  for (const auto& [options, channel] : channels_)
    count += channel.subscriber_count();
  return count;
}

void Publisher::Add(SubscriptionRequest subscription) {
  Remove(subscription.seat->outbox());
  channels_
      .try_emplace(subscription.options->SerializeAsString(), source_,
                   *subscription.options)
      .first->second.Add(std::move(subscription.seat), subscription.cursor);
  DropDeserted();
}

void Publisher::Remove(const Outbox& outbox) {
  for (auto& [options, channel] : channels_) channel.Remove(outbox);
}

void Publisher::DropDeserted() {
  std::vector<Time> times;
  for (const auto& [options, channel] : channels_) {
    if (channel.deserted_since() != kNever)
      times.push_back(channel.deserted_since());
  }
  if (times.empty()) return;
  std::ranges::sort(times, std::greater());
  Time oldest =
      Clock::now() - std::chrono::duration_cast<Clock::duration>(kResumeWindow);
  const size_t most = source_.memory.under_pressure() ? 1 : kMostDeserted;
  if (times.size() > most) oldest = std::max(oldest, times[most - 1]);
  std::erase_if(channels_, [&](const auto& entry) {
    return entry.second.deserted_since() < oldest;
  });
}

void Publisher::Publish(const SharedChanges& changes, bool may_wait,
                        Time deadline) {
  DropDeserted();
  server::BodySet stepped;
  if (changes->stepped && std::ranges::any_of(channels_, [](const auto& entry) {
        return entry.second.filters();
      })) {
    stepped.reserve(source_.model.world().profile().awake_bodies);
    source_.model.world().ForEachMovedBody(
        [&](const BodyState& state) { stepped.insert(state.id); });
  }
  for (auto& [options, channel] : channels_)
    channel.Publish(changes, stepped, may_wait, deadline);
}

void Publisher::EmitHeld() {
  for (auto& [options, channel] : channels_) channel.EmitHeld(Clock::now());
}

void Publisher::CatchUp() {
  for (auto& [options, channel] : channels_) channel.CatchUp();
}

void Publisher::Restart() {
  for (auto& [options, channel] : channels_) channel.Restart();
  CatchUp();
}

void Publisher::Close(const absl::Status& status) {
  for (auto& [options, channel] : std::exchange(channels_, {}))
    channel.Close(status);
}

}  // namespace physd::server
