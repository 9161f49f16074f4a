#ifndef PHYSD_CLIENTS_CPP_SUBSCRIPTION_TABLE_H_
#define PHYSD_CLIENTS_CPP_SUBSCRIPTION_TABLE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "clients/cpp/flow.h"
#include "clients/cpp/progress.h"
#include "clients/cpp/retry.h"
#include "clients/cpp/ticket.h"
#include "physd/mirror.h"

namespace physd::client {

// A frame that has not been taken.
struct Arrival {
  v1::Frame frame;
  Time time;
  // Its place among all of the session's frames.
  uint64_t number = 0;
};

struct SubscriptionState {
  // These three never change once it has been made.
  uint64_t id = 0;
  std::string world;
  std::shared_ptr<Ticket> first_watch;

  Flow flow;
  bool accepted = false;
  // The tag of the program's latest update.
  uint64_t last_update = 0;
  std::deque<Arrival> frames;
  Progress taken;
  // Present once no more frames will come.
  std::optional<absl::Status> end;

  // It belongs to the thread that takes frames, and needs no mutex.
  Mirror mirror;
};

// A session's subscriptions, and their frames until those are taken.
class SubscriptionTable {
 public:
  using Entry = std::shared_ptr<SubscriptionState>;

  // Those that have not ended, by id.
  const std::map<uint64_t, Entry>& open() const { return open_; }
  // Null if it has ended.
  Entry Find(uint64_t id) const;
  // The one that has the oldest frame, or null.
  Entry Oldest() const;

  void Add(const Entry& subscription) {
    open_[subscription->id] = subscription;
  }
  // Keeps the frame, unless the subscription is suspended.
  void Receive(const Entry& subscription, v1::Frame frame, Time now);
  // Its frames can still be taken.
  void End(SubscriptionState& subscription, absl::Status status);
  // It must have a frame.
  Arrival Take(SubscriptionState& subscription);
  void DropFrames(SubscriptionState& subscription);

 private:
  std::map<uint64_t, Entry> open_;
  // Whose each frame is, by Arrival::number.
  std::map<uint64_t, Entry> waiting_;
  uint64_t arrivals_ = 0;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_SUBSCRIPTION_TABLE_H_
