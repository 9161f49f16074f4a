#include "server/streaming/publisher.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <ranges>
#include <vector>

#include "server/frames/tick_changes.h"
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

void Publisher::Add(SubscriptionRequest request) {
  Remove(request.subscription->outbox());
  groups_
      .try_emplace(request.options->SerializeAsString(), source_,
                   *request.options)
      .first->second.Add(std::move(request.subscription), request.cursor);
  DropDeserted();
}

void Publisher::Remove(const Outbox& outbox) {
  for (auto& [options, group] : groups_) group.Remove(outbox);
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

void Publisher::OnChanges(const Publication& publication) {
  source_.NextSequence();
  Publish(publication.changes, publication.more_to_come, publication.deadline);
}

void Publisher::Publish(const SharedChanges& changes, bool may_wait,
                        Time deadline) {
  DropDeserted();
  const auto tick = std::make_shared<TickChanges>(source_.model, *changes);
  for (auto& [options, group] : groups_) {
    // No one group is to blame for the work that all share.
    tick->PrepareFor(group.options());
    const CostScope cost(group.meter(), Activity::kPublish);
    group.Publish(changes, tick, may_wait, deadline);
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
  for (auto& [options, group] : groups_) group.Restart();
  CatchUp();
}

void Publisher::OnClose(const absl::Status& reason) {
  source_.NextSequence();
  for (auto& [options, group] : std::exchange(groups_, {})) group.Close(reason);
}

}  // namespace physd::server
