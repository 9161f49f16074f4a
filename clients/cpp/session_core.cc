// The side of SessionCore that the caller's threads run.
#include "clients/cpp/session_core.h"

#include <cstdio>
#include <utility>

#include "absl/strings/escaping.h"

namespace physd::client {
namespace {

// A program has this long to ask for a failure before it is reported.
constexpr std::chrono::seconds kReportDelay(1);

void LogError(const absl::Status& status) {
  std::fprintf(stderr, "physd: %s: %s\n",
               absl::StatusCodeToString(status.code()).c_str(),
               absl::Utf8SafeCEscape(status.message()).c_str());
}

v1::WatchWorldsRequest OptionsFor(const SubscriptionState& subscription,
                                  v1::WatchWorldsRequest options) {
  options.clear_worlds();
  options.add_worlds(subscription.world);
  options.clear_cursors();
  options.clear_in_place();
  options.set_subscription(subscription.id);
  options.set_share_shapes(true);
  return options;
}

}  // namespace

SessionCore::SessionCore(std::shared_ptr<const Connection> connection,
                         SessionOptions options)
    : connection_(std::move(connection)),
      options_(std::move(options)),
      on_error_(std::make_shared<ErrorHandler>(
          options_.on_error ? options_.on_error : LogError)),
      thread_([this] { Run(); }) {}

std::shared_ptr<Ticket> SessionCore::Send(const std::string& world,
                                          v1::Input input,
                                          const CallOptions& call) {
  if (input.has_apply())
    connection_->request_ids().Assign(*input.mutable_apply());
  return Submit(std::unique_lock(mutex_), world, std::move(input), call);
}

std::shared_ptr<Ticket> SessionCore::Submit(std::unique_lock<std::mutex> lock,
                                            const std::string& world,
                                            v1::Input input,
                                            const CallOptions& call,
                                            const absl::Status& refusal) {
  std::shared_ptr<Ticket> ticket =
      Enqueue(world, std::move(input), call, refusal);
  lock.unlock();
  ticket->CancelOn(call.stop);
  return ticket;
}

std::shared_ptr<Ticket> SessionCore::NewTicket(Route route, uint64_t tag) {
  const auto flush = [weak = weak_from_this()] {
    if (const auto core = weak.lock()) {
      const std::lock_guard lock(core->mutex_);
      core->Flush();
    }
  };
  const auto cancel = [weak = weak_from_this(), route, tag] {
    if (const auto core = weak.lock()) core->Cancel(route, tag);
  };
  return std::make_shared<Ticket>(on_error_, Ticket::Actions{flush, cancel});
}

std::shared_ptr<Ticket> SessionCore::Enqueue(const std::string& world,
                                             v1::Input input,
                                             const CallOptions& call,
                                             absl::Status refusal,
                                             bool is_own) {
  const Route route = RouteOf(world);
  std::shared_ptr<Ticket> ticket = NewTicket(route, ++last_tag_);
  input.set_tag(last_tag_);
  const size_t bytes = BytesInRequest(input);
  PendingInput pending = {std::move(input), world, bytes, ticket,
                          connection_->DeadlineFor(call)};
  pending.is_own = is_own;
  refusal.Update(status_);
  refusal.Update(CheckNotEnded(call));
  if (bytes > INT32_MAX)
    refusal.Update(
        absl::ResourceExhaustedError("an input may be at most 2 GiB"));
  if (call.stop.stop_requested()) ticket->MarkSeen();
  if (!refusal.ok()) {
    Finish(pending, refusal);
    finished_.pop_back();  // The caller has it, and the thread may have gone.
    return ticket;
  }
  const auto finish = std::bind_front(&SessionCore::Finish, this);
  links_.try_emplace(route, finish)
      .first->second.inputs.Add(std::move(pending));
  if (holds_ == 0) Flush();
  return ticket;
}

void SessionCore::Cancel(Route route, uint64_t tag) {
  const std::lock_guard lock(mutex_);
  const auto link = links_.find(route);
  if (link == links_.end()) return;
  link->second.inputs.GiveUp(tag, absl::CancelledError("it was cancelled"));
  Wake();
}

void SessionCore::Hold() {
  const std::lock_guard lock(mutex_);
  ++holds_;
}

void SessionCore::Release() {
  const std::lock_guard lock(mutex_);
  if (--holds_ == 0) Flush();
}

void SessionCore::Flush() {
  if (std::exchange(released_tag_, last_tag_) != last_tag_) Wake();
}

void SessionCore::Wake() {
  if (wake_.pending || stopped_) return;
  alarm_.Set(&queue_, std::chrono::system_clock::time_point(), wake_.Begin());
}

SessionCore::Entry SessionCore::Subscribe(const std::string& world,
                                          v1::SavedCursor saved,
                                          const CallOptions& call) {
  const auto subscription = std::make_shared<SubscriptionState>();
  const bool has_cursor = !saved.watch().cursors().empty();
  if (has_cursor) subscription->taken.cursor = saved.watch().cursors(0);
  subscription->taken.collisions.Load(saved);
  subscription->world = world;

  std::unique_lock lock(mutex_);
  subscription->id = ++last_subscription_;
  subscription->flow =
      Flow(OptionsFor(*subscription, std::move(*saved.mutable_watch())),
           subscription->taken.cursor, options_.max_waiting_frames);
  subscriptions_.Add(subscription);
  v1::Input input;
  *input.mutable_watch() =
      has_cursor ? subscription->flow.Request() : subscription->flow.options();
  subscription->first_watch =
      Submit(std::move(lock), world, std::move(input), call);
  // Its failure is reported as the subscription's.
  subscription->first_watch->MarkSeen();
  return subscription;
}

std::shared_ptr<Ticket> SessionCore::Update(SubscriptionState& subscription,
                                            v1::WatchWorldsRequest options,
                                            const CallOptions& call) {
  v1::Input input;
  *input.mutable_watch() = OptionsFor(subscription, std::move(options));
  input.mutable_watch()->set_in_place(true);
  std::unique_lock lock(mutex_);
  const absl::Status refusal =
      subscription.end
          ? absl::FailedPreconditionError("the subscription has ended")
          : absl::OkStatus();
  subscription.last_update = last_tag_ + 1;
  return Submit(std::move(lock), subscription.world, std::move(input), call,
                refusal);
}

std::shared_ptr<Ticket> SessionCore::Unsubscribe(
    SubscriptionState& subscription) {
  const std::lock_guard lock(mutex_);
  subscriptions_.DropFrames(subscription);
  if (subscription.end) {
    std::shared_ptr<Ticket> ticket = NewTicket({}, 0);
    ticket->Finish(v1::Reply());
    return ticket;
  }
  subscriptions_.End(subscription,
                     absl::CancelledError("the subscription was closed"));
  arrived_.notify_all();
  return EnqueueUnsubscribe({subscription.world, subscription.id});
}

std::shared_ptr<Ticket> SessionCore::EnqueueOwn(const std::string& world,
                                                v1::Input input) {
  std::shared_ptr<Ticket> ticket = Enqueue(
      world, std::move(input), {.deadline = Time::max()}, {}, /*is_own=*/true);
  ticket->MarkSeen();
  return ticket;
}

std::shared_ptr<Ticket> SessionCore::EnqueueUnsubscribe(const WatchKey& key) {
  const auto& [world, id] = key;
  v1::Input input;
  input.mutable_unsubscribe()->set_world(world);
  input.mutable_unsubscribe()->set_subscription(id);
  return EnqueueOwn(world, std::move(input));
}

void SessionCore::Regulate(SubscriptionState& subscription) {
  using enum Flow::Action;
  if (subscription.end) return;
  const Link& link = links_.at(RouteOf(subscription.world));
  const Flow::Action action = subscription.flow.NextAction(
      subscription.frames.size(), link.inputs.Has(subscription.last_update));
  if (action == kNone || !link.call || !link.greeted) return;
  if (action != kUpdate)
    EnqueueUnsubscribe({subscription.world, subscription.id});
  if (action == kUnsubscribe) return;
  v1::Input input;
  *input.mutable_watch() = action == kUpdate ? subscription.flow.options()
                                             : subscription.flow.Request();
  input.mutable_watch()->set_in_place(action == kUpdate);
  EnqueueOwn(subscription.world, std::move(input));
}

std::optional<v1::Frame> SessionCore::Next(Entry from, Timeout timeout) {
  std::unique_lock lock(mutex_);
  const auto is_settled = [&] {
    return from ? !from->frames.empty() || from->end
                : subscriptions_.Oldest() || subscriptions_.open().empty();
  };
  if (!is_settled()) {
    Flush();
    arrived_.wait_until(lock, timeout ? Clock::now() + *timeout : Time::max(),
                        is_settled);
  }
  if (!from) from = subscriptions_.Oldest();
  if (!from || from->frames.empty()) return std::nullopt;
  Arrival arrival = subscriptions_.Take(*from);
  Regulate(*from);
  const v1::WatchWorldsRequest& options = from->flow.options();
  from->mirror.set_every(options.has_every() ? options.every() : 1);
  lock.unlock();
  from->mirror.Apply(arrival.frame, arrival.time);
  return std::move(arrival.frame);
}

std::optional<absl::Status> SessionCore::EndOf(
    const SubscriptionState& subscription) {
  const std::lock_guard lock(mutex_);
  return subscription.frames.empty() ? subscription.end : std::nullopt;
}

absl::StatusOr<std::string> SessionCore::SaveCursor(
    const SubscriptionState& subscription) {
  const std::lock_guard lock(mutex_);
  if (subscription.taken.deleted)
    return absl::FailedPreconditionError("the world was deleted");
  v1::SavedCursor saved;
  *saved.mutable_watch() = subscription.flow.options();
  (*saved.mutable_watch()->add_cursors() = subscription.taken.cursor)
      .set_world(subscription.world);
  subscription.taken.collisions.Save(saved);
  return saved.SerializeAsString();
}

void SessionCore::Finish(PendingInput& pending,
                         absl::StatusOr<v1::Reply> outcome) {
  const v1::WatchWorldsRequest& watch = pending.input.watch();
  const Entry subscription = subscriptions_.Find(watch.subscription());
  if (!outcome.ok() && subscription && (pending.is_own || !watch.in_place()))
    Fail(*subscription, outcome.status());
  if (!outcome.ok() && !stopped_) {
    unreported_.emplace_back(Clock::now() + kReportDelay, pending.ticket);
    Wake();
  }
  pending.ticket->Finish(std::move(outcome));
  finished_.push_back(std::move(pending.ticket));
}

void SessionCore::Fail(SubscriptionState& subscription,
                       const absl::Status& status) {
  abandoned_.emplace_back(subscription.world, subscription.id);
  subscriptions_.End(subscription, status);
  arrived_.notify_all();
  if (!absl::IsCancelled(status)) failures_.push_back(status);
  Wake();
}

absl::Status SessionCore::status() {
  const std::lock_guard lock(mutex_);
  return status_;
}

void SessionCore::Close() {
  const std::lock_guard lock(mutex_);
  End(absl::CancelledError("the session was closed"));
  while (const Entry subscription = subscriptions_.Oldest())
    subscriptions_.DropFrames(*subscription);
}

void SessionCore::End(const absl::Status& status) {
  if (!status_.ok()) return;
  status_ = status;
  for (const auto& [id, subscription] : std::map(subscriptions_.open()))
    Fail(*subscription, status);
  for (auto& [route, link] : links_) link.inputs.FailAll(status);
  Wake();
}

}  // namespace physd::client
