#include "clients/cpp/subscription_table.h"

#include <utility>

namespace physd::client {

SubscriptionTable::Entry SubscriptionTable::Find(uint64_t id) const {
  const auto entry = open_.find(id);
  return entry == open_.end() ? nullptr : entry->second;
}

SubscriptionTable::Entry SubscriptionTable::Oldest() const {
  return waiting_.empty() ? nullptr : waiting_.begin()->second;
}

void SubscriptionTable::Receive(const Entry& subscription, v1::Frame frame,
                                Time now) {
  if (!subscription->flow.Admit(frame, subscription->frames.size())) return;
  if (frame.deleted()) End(*subscription, absl::OkStatus());
  subscription->frames.push_back({std::move(frame), now, ++arrivals_});
  waiting_[arrivals_] = subscription;
}

void SubscriptionTable::End(SubscriptionState& subscription,
                            absl::Status status) {
  subscription.end = std::move(status);
  open_.erase(subscription.id);
}

Arrival SubscriptionTable::Take(SubscriptionState& subscription) {
  Arrival arrival = std::move(subscription.frames.front());
  subscription.frames.pop_front();
  subscription.taken.Take(arrival.frame);
  waiting_.erase(arrival.number);
  return arrival;
}

void SubscriptionTable::DropFrames(SubscriptionState& subscription) {
  for (const Arrival& arrival : std::exchange(subscription.frames, {}))
    waiting_.erase(arrival.number);
}

}  // namespace physd::client
