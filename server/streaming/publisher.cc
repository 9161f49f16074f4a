#include "server/streaming/publisher.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <ranges>
#include <vector>

#include "server/frames/tick_changes.h"
#include "server/streaming/player_updates.h"
#include "server/streaming/resume_log.h"

namespace physd::server {

namespace {

// A group with no subscriber still costs time in each tick.
constexpr size_t kMostDeserted = 128;

}  // namespace

void Publisher::ForEachSubscription(Visit visit) const {
  for (const auto& entry : groups_) {
    entry.second.ForEachSubscription([&](const Subscription& subscription) {
      visit(subscription, entry.second.options());
    });
  }
}

void Publisher::DescribeCostliest(v1::Profile* profile) const {
  constexpr size_t kMostNamed = 5;
  std::multimap<double, const SubscriberGroup*, std::greater<>> by_load;
  for (const auto& [options, group] : groups_) {
    if (!group.empty()) by_load.emplace(group.load(), &group);
  }
  for (const auto& [load, group] : std::views::take(by_load, kMostNamed))
    group->Describe(profile->add_costliest_subscribers());
}

bool Publisher::wants_idle_ticks() const {
  return std::ranges::any_of(std::views::values(groups_),
                             &SubscriberGroup::wants_idle_ticks);
}

// A client whose stream breaks during a change in place resumes with its last
// options. A game may change them in every tick, so the group before that one
// goes at once.
void Publisher::Add(const SubscriptionRequest& request) {
  const Outbox& outbox = request.subscription->outbox();
  if (request.options->has_for_player() &&
      !std::exchange(logs_for_players_, true))
    source_.player_log.Restart(source_.model.world().tick());
  SubscriberGroup& group =
      groups_
          .try_emplace(request.options->SerializeAsString(), source_,
                       *request.options)
          .first->second;
  const auto old = std::ranges::find_if(groups_, [&](const auto& entry) {
    return entry.second.Has(outbox, request.id);
  });
  if (request.in_place && old != groups_.end() &&
      !request.options->has_for_player() &&
      !old->second.options().has_for_player()) {
    const std::optional<std::string> spent =
        group.TakeFrom(old->second, request);
    const auto left = spent ? groups_.find(*spent) : groups_.end();
    if (left != groups_.end() && left != old && left->second.empty())
      groups_.erase(left);
  } else {
    Remove(outbox, request.id);
    group.Add(request);
  }
  DropDeserted();
}

void Publisher::Remove(const Outbox& outbox, std::optional<uint64_t> id) {
  for (auto& [options, group] : groups_) group.Remove(outbox, id);
}

void Publisher::DropDeserted() {
  std::vector<Time> times;
  for (const auto& [options, group] : groups_) {
    if (group.deserted_since() != kNever)
      times.push_back(group.deserted_since());
  }
  if (times.empty()) return;
  std::ranges::sort(times, std::greater());
  Time oldest = After(-kResumeWindow);
  const size_t most =
      source_.services.memory.under_pressure() ? 1 : kMostDeserted;
  if (times.size() > most) oldest = std::max(oldest, times[most - 1]);
  std::erase_if(groups_, [&](const auto& entry) {
    return entry.second.deserted_since() < oldest;
  });
}

void Publisher::OnLogEntry(const LogEntry& entry) {
  if (logs_for_players_) source_.player_log.Add(entry);
}

// A hash goes over every body, and a player with an interest has no use for it.
void Publisher::SealPlayerLog() {
  bool with_hash = false;
  logs_for_players_ = false;
  for (const auto& [key, group] : groups_) {
    logs_for_players_ |= group.options().has_for_player();
    with_hash |= FollowsCommands(group.options());
  }
  source_.log_piece = source_.player_log.Seal(source_.model.world(), with_hash);
}

void Publisher::OnChanges(const Publication& publication) {
  source_.NextSequence();
  if (logs_for_players_) SealPlayerLog();
  if (groups_.empty()) return;
  DropDeserted();
  const auto tick =
      std::make_shared<TickChanges>(source_.model, *publication.changes);
  for (auto& [options, group] : groups_) {
    // No one group is to blame for the work that all share.
    tick->PrepareFor(group.options());
    const CostScope cost(group.meter(), Activity::kPublish);
    group.Publish(publication, tick);
  }
}

void Publisher::EmitHeld() {
  for (auto& [options, group] : groups_) group.EmitHeld(Clock::now());
}

void Publisher::CatchUp() {
  for (auto& [options, group] : groups_) group.CatchUp();
}

void Publisher::OnReplaced() {
  source_.NextSequence();
  source_.player_log.Restart(source_.model.world().tick());
  for (auto& [options, group] : groups_) group.Restart();
  CatchUp();
}

void Publisher::OnClose(const absl::Status& reason) {
  source_.NextSequence();
  for (auto& [options, group] : std::exchange(groups_, {})) group.Close(reason);
}

}  // namespace physd::server
