// The side of SessionCore that its own thread runs: opening calls, writing
// inputs, reading replies and frames, and resuming after a break.
#include <algorithm>
#include <utility>

#include "clients/cpp/session_core.h"

namespace physd::client {
namespace {

// A call that is answered but breaks sooner than this is a failed attempt too,
// so that the session does not spin.
constexpr std::chrono::milliseconds kSteadyCall(100);

bool EndsSession(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) ||
         absl::IsInvalidArgument(status);
}

}  // namespace

void SessionCore::Run() {
  void* tag = nullptr;
  bool ok = false;
  for (bool has_event = false;;) {
    std::unique_lock lock(mutex_);
    if (has_event) *static_cast<Operation*>(tag) = {false, ok};
    Time next = AdvanceAll();
    const bool stopped = stopped_ = !status_.ok() && !HasCalls();
    auto finished = std::exchange(finished_, {});
    const auto failures = std::exchange(failures_, {});
    const auto due = TakeDueReports(stopped ? Time::max() : Clock::now());
    if (!unreported_.empty()) next = std::min(next, unreported_.front().first);
    lock.unlock();
    finished.clear();
    for (const std::weak_ptr<Ticket>& failed : due) {
      if (const auto ticket = failed.lock()) ticket->Report();
    }
    for (const absl::Status& failure : failures) (*on_error_)(failure);
    if (stopped) break;
    has_event = queue_.AsyncNext(&tag, &ok, ToSystemTime(next)) ==
                grpc::CompletionQueue::GOT_EVENT;
  }
  queue_.Shutdown();
  while (queue_.Next(&tag, &ok)) continue;
}

std::vector<std::weak_ptr<Ticket>> SessionCore::TakeDueReports(Time now) {
  std::vector<std::weak_ptr<Ticket>> due;
  while (!unreported_.empty() && unreported_.front().first <= now) {
    due.push_back(std::move(unreported_.front().second));
    unreported_.pop_front();
  }
  return due;
}

bool SessionCore::HasCalls() const {
  return std::ranges::any_of(
      links_, [](const auto& link) { return link.second.call != nullptr; });
}

Time SessionCore::AdvanceAll() {
  for (const WatchKey& ended : std::exchange(abandoned_, {}))
    EnqueueUnsubscribe(ended);
  const Time now = Clock::now();
  Time next = Time::max();
  for (auto& [route, link] : links_)
    next = std::min(next, Advance(route, link, now));
  return next;
}

Time SessionCore::Advance(Route route, Link& link, Time now) {
  if (link.call) Poll(route, link, now);
  link.inputs.GiveUpExpired(now);
  if (!status_.ok()) return Time::max();
  const Time give_up = link.lost_at && options_.reconnect_for
                           ? *link.lost_at + *options_.reconnect_for
                           : Time::max();
  const Time next = std::min(link.inputs.NextExpiry(), give_up);
  if (link.call) {
    if (link.call->CanWrite()) Write(route, link);
    link.call->Read();
  } else if (link.inputs.empty() && SubscriptionsOn(route).empty()) {
    // Nothing needs the daemon now, so it does not count as away.
    link.lost_at.reset();
    return Time::max();
  } else if (now >= link.retry_at) {
    link.call = std::make_unique<AsyncExchange>(*connection_, route, queue_);
    link.opened_at = now;
    link.greeted = link.answered = false;
  }
  if (now >= give_up)
    End(absl::UnavailableError("the daemon has been away for too long"));
  return link.call ? next : std::min(next, link.retry_at);
}

void SessionCore::Poll(Route route, Link& link, Time now) {
  if (!status_.ok()) link.call->Cancel();
  if (std::optional<v1::ExchangeResponse> response = link.call->Poll()) {
    link.lost_at.reset();
    link.answered = true;
    for (v1::Output& output : *response->mutable_outputs()) {
      if (output.has_reply()) Receive(link, std::move(*output.mutable_reply()));
      if (output.has_frame()) Receive(std::move(*output.mutable_frame()), now);
    }
    arrived_.notify_all();
  }
  if (!link.call->finished()) return;
  const absl::Status cause = link.call->status();
  link.call.reset();
  TakeBreak(route, link, cause, now);
}

void SessionCore::Receive(v1::Frame frame, Time now) {
  const Entry subscription = subscriptions_.Find(frame.subscription());
  if (!subscription) return;
  subscriptions_.Receive(subscription, std::move(frame), now);
  Regulate(*subscription);
}

void SessionCore::Receive(Link& link, v1::Reply reply) {
  const absl::Status status = StatusOf(reply);
  // The daemon is stopping, so this counts as unanswered when the call ends.
  if (absl::IsUnavailable(status)) return;
  if (const auto resumed = link.resuming.extract(reply.tag())) {
    const Entry subscription = subscriptions_.Find(resumed.mapped());
    if (!subscription) return;
    if (!status.ok()) return Fail(*subscription, status);
    subscription->flow.NoteWatched();
    return Regulate(*subscription);
  }
  std::optional<v1::Input> input = link.inputs.Answer(std::move(reply));
  if (!input) return;
  const Entry subscription = subscriptions_.Find(
      input->has_watch() ? input->watch().subscription()
                         : input->unsubscribe().subscription());
  if (input->has_watch() && status.ok())
    NoteAccepted(std::move(*input->mutable_watch()));
  if (!subscription) return;
  if (input->has_unsubscribe()) subscription->flow.NoteUnsubscribed();
  Regulate(*subscription);
}

void SessionCore::NoteAccepted(v1::WatchWorldsRequest watch) {
  const Entry subscription = subscriptions_.Find(watch.subscription());
  if (!subscription) {
    // It ended here while the watch was on its way.
    abandoned_.emplace_back(watch.worlds(0), watch.subscription());
    Wake();
    return;
  }
  subscription->accepted = true;
  if (!watch.in_place()) return subscription->flow.NoteWatched();
  watch.clear_in_place();
  subscription->flow.NoteUpdated(std::move(watch));
}

void SessionCore::TakeBreak(Route route, Link& link, const absl::Status& cause,
                            Time now) {
  if (EndsSession(cause)) End(cause);
  link.resuming.clear();
  link.inputs.Break(cause);
  if (!link.lost_at) {
    link.lost_at = now;
    if (now - link.opened_at > kSteadyCall) link.backoff = {};
  }
  link.retry_at = now + link.backoff.Next();
  // A daemon with too many streams may still be counting the broken one.
  if (IsLostConnection(cause) || absl::IsResourceExhausted(cause)) return;
  // Trying again would not help, as with a shard that does not exist.
  link.inputs.FailAll(cause);
  for (const Entry& subscription : SubscriptionsOn(route))
    Fail(*subscription, cause);
  std::erase_if(abandoned_, [&](const WatchKey& ended) {
    return RouteOf(ended.first) == route;
  });
}

// Inputs wait until a daemon has answered. A proxy takes them even while its
// daemon is away, which would leave their outcome in doubt.
void SessionCore::Write(Route route, Link& link) {
  if (!std::exchange(link.greeted, true)) {
    link.to_resume.clear();
    for (const Entry& subscription : SubscriptionsOn(route)) {
      if (subscription->accepted && subscription->flow.Reconnect())
        link.to_resume.push_back(subscription->id);
    }
    v1::ExchangeRequest greeting;
    greeting.add_inputs();  // It asks for the time.
    link.call->Write(greeting);
  } else if (link.answered && !link.to_resume.empty()) {
    link.call->Write(ResumeRequest(link));
  } else if (link.answered) {
    link.inputs.Write(released_tag_, [&](const v1::ExchangeRequest& request) {
      link.call->Write(request);
    });
  }
}

// Watches again as many of the subscriptions as fit one request.
v1::ExchangeRequest SessionCore::ResumeRequest(Link& link) {
  v1::ExchangeRequest request;
  size_t bytes = 0;
  for (; !link.to_resume.empty() && request.inputs_size() < kMostInputs;
       link.to_resume.pop_front()) {
    const Entry subscription = subscriptions_.Find(link.to_resume.front());
    if (!subscription) continue;
    v1::Input input;
    input.set_tag(++last_tag_);
    *input.mutable_watch() = subscription->flow.Request();
    bytes += BytesInRequest(input);
    if (bytes > kSafeRequestBytes && !request.inputs().empty()) break;
    link.resuming[input.tag()] = subscription->id;
    *request.add_inputs() = std::move(input);
  }
  return request;
}

std::vector<SessionCore::Entry> SessionCore::SubscriptionsOn(
    Route route) const {
  std::vector<Entry> found;
  for (const auto& [id, subscription] : subscriptions_.open()) {
    if (RouteOf(subscription->world) == route) found.push_back(subscription);
  }
  return found;
}

}  // namespace physd::client
