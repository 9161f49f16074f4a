#ifndef PHYSD_CLIENTS_CPP_SESSION_CORE_H_
#define PHYSD_CLIENTS_CPP_SESSION_CORE_H_

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "clients/cpp/async_exchange.h"
#include "clients/cpp/input_queue.h"
#include "clients/cpp/subscription_table.h"
#include "clients/cpp/world_cursors.h"
#include "grpcpp/alarm.h"
#include "physd/session.h"

namespace physd::client {

// What a Session shares with its subscriptions and futures. Their threads only
// change its state under one mutex; its own thread does all the networking.
class SessionCore : public std::enable_shared_from_this<SessionCore> {
 public:
  using Entry = SubscriptionTable::Entry;

  SessionCore(std::shared_ptr<const Connection> connection,
              SessionOptions options);

  std::shared_ptr<Ticket> Send(const std::string& world, v1::Input input,
                               const CallOptions& call);
  // Between these two, inputs are held back to travel together.
  void Hold();
  void Release();

  // `saved` has the watch, and the pairs that touch at its cursor.
  Entry Subscribe(const std::string& world, v1::SavedCursor saved,
                  const CallOptions& call);
  std::shared_ptr<Ticket> Update(SubscriptionState& subscription,
                                 v1::WatchWorldsRequest options,
                                 const CallOptions& call);
  std::shared_ptr<Ticket> Unsubscribe(SubscriptionState& subscription);
  // From any subscription, if `from` is null.
  std::optional<v1::Frame> Next(Entry from, Timeout timeout);
  // Why it ended, once its last frame has been taken.
  std::optional<absl::Status> EndOf(const SubscriptionState& subscription);
  absl::StatusOr<std::string> SaveCursor(const SubscriptionState& subscription);

  absl::Status status();
  void Close();
  // Waits for the thread, after Close.
  void Join() { thread_.join(); }

 private:
  // The stream to one shard, over any number of calls.
  struct Link {
    explicit Link(InputQueue::Finisher finish) : inputs(std::move(finish)) {}

    InputQueue inputs;
    std::unique_ptr<AsyncExchange> call;
    // Present from a break until a daemon answers again.
    std::optional<Time> lost_at;
    Time opened_at;
    Time retry_at;
    Backoff backoff;
    // Whether the present call has had its first request, and an answer to it.
    bool greeted = false;
    bool answered = false;
    // The ids of the subscriptions that it has yet to watch again.
    std::deque<uint64_t> to_resume;
    // The subscriptions that it watches again, by the tags of those inputs.
    std::map<uint64_t, uint64_t> resuming;
  };

  std::shared_ptr<Ticket> Submit(std::unique_lock<std::mutex> lock,
                                 const std::string& world, v1::Input input,
                                 const CallOptions& call,
                                 const absl::Status& refusal = {});
  void Cancel(Route route, uint64_t tag);
  void Run();

  // The rest need the mutex.
  std::shared_ptr<Ticket> NewTicket(Route route, uint64_t tag);
  std::shared_ptr<Ticket> Enqueue(const std::string& world, v1::Input input,
                                  const CallOptions& call, absl::Status refusal,
                                  bool is_own = false);
  std::shared_ptr<Ticket> EnqueueOwn(const std::string& world, v1::Input input);
  std::shared_ptr<Ticket> EnqueueUnsubscribe(const WatchKey& key);
  // Sends what suspends or resumes it, if anything is due.
  void Regulate(SubscriptionState& subscription);
  void Finish(PendingInput& pending, absl::StatusOr<v1::Reply> outcome);
  void Fail(SubscriptionState& subscription, const absl::Status& status);
  void End(const absl::Status& status);
  void Flush();
  void Wake();

  // Each does what has become possible, and returns when more will.
  Time AdvanceAll();
  Time Advance(Route route, Link& link, Time now);
  void Poll(Route route, Link& link, Time now);
  void Receive(v1::Frame frame, Time now);
  void Receive(Link& link, v1::Reply reply);
  void NoteAccepted(v1::WatchWorldsRequest watch);
  void TakeBreak(Route route, Link& link, const absl::Status& cause, Time now);
  void Write(Route route, Link& link);
  v1::ExchangeRequest ResumeRequest(Link& link);
  std::vector<std::weak_ptr<Ticket>> TakeDueReports(Time now);
  std::vector<Entry> SubscriptionsOn(Route route) const;
  bool HasCalls() const;

  const std::shared_ptr<const Connection> connection_;
  const SessionOptions options_;
  const std::shared_ptr<const ErrorHandler> on_error_;
  grpc::CompletionQueue queue_;
  grpc::Alarm alarm_;

  // Guards all below but the thread.
  std::mutex mutex_;
  // A frame has come, or a subscription has ended.
  std::condition_variable arrived_;
  absl::Status status_;
  std::map<Route, Link> links_;
  SubscriptionTable subscriptions_;
  uint64_t last_subscription_ = 0;
  uint64_t last_tag_ = 0;
  // Inputs with a tag of up to this may be written.
  uint64_t released_tag_ = 0;
  int holds_ = 0;
  // Subscriptions that have ended here, and that the daemon may still have.
  std::vector<WatchKey> abandoned_;
  // The thread disposes of these two without the mutex, since both lead to the
  // user's error handler.
  std::vector<std::shared_ptr<Ticket>> finished_;
  std::vector<absl::Status> failures_;
  // The inputs that have failed, with when each is due to be reported.
  std::deque<std::pair<Time, std::weak_ptr<Ticket>>> unreported_;
  Operation wake_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_SESSION_CORE_H_
