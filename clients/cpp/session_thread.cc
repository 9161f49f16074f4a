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
    const Time next = AdvanceAll();
    const bool stopped = stopped_ = !status_.ok() && !HasCalls();
    auto finished = std::exchange(finished_, {});
    const auto failures = std::exchange(failures_, {});
    lock.unlock();
    finished.clear();
    for (const absl::Status& failure : failures) (*on_error_)(failure);
    if (stopped) break;
    has_event = queue_.AsyncNext(&tag, &ok, ToSystemTime(next)) ==
                grpc::CompletionQueue::GOT_EVENT;
  }
  queue_.Shutdown();
  while (queue_.Next(&tag, &ok)) continue;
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
    if (subscriptions_.waiting_frames() < options_.max_waiting_frames ||
        !link.inputs.empty() || starved_ > 0 || link.lost_at)
      link.call->Read();
  } else if (link.inputs.empty() && SubscriptionsOn(route).empty()) {
    // Nothing needs the daemon now, so it does not count as away.
    link.lost_at.reset();
    return Time::max();
  } else if (now >= link.retry_at) {
    link.call = std::make_unique<AsyncExchange>(*connection_, route, queue_);
    link.opened_at = now;
    link.resumed = false;
  }
  if (now >= give_up)
    End(absl::UnavailableError("the daemon has been away for too long"));
  return link.call ? next : std::min(next, link.retry_at);
}

void SessionCore::Poll(Route route, Link& link, Time now) {
  if (!status_.ok()) link.call->Cancel();
  if (std::optional<v1::ExchangeResponse> response = link.call->Poll()) {
    link.lost_at.reset();
    for (v1::Output& output : *response->mutable_outputs()) {
      if (output.has_reply()) Receive(link, std::move(*output.mutable_reply()));
      if (output.has_frame())
        subscriptions_.Receive(std::move(*output.mutable_frame()), now);
    }
    arrived_.notify_all();
  }
  if (!link.call->finished()) return;
  const absl::Status cause = link.call->status();
  link.call.reset();
  TakeBreak(route, link, cause, now);
}

void SessionCore::Receive(Link& link, v1::Reply reply) {
  const absl::Status status = StatusOf(reply);
  // The daemon is stopping, so this counts as unanswered when the call ends.
  if (absl::IsUnavailable(status)) return;
  if (const auto resumed = link.resuming.extract(reply.tag())) {
    const Entry subscription = subscriptions_.Find(resumed.mapped());
    if (subscription && !status.ok()) Fail(*subscription, status);
    return;
  }
  std::optional<v1::Input> input = link.inputs.Answer(std::move(reply));
  if (!input || !input->has_watch() || !status.ok()) return;
  v1::WatchWorldsRequest& watch = *input->mutable_watch();
  const Entry subscription = subscriptions_.Find(watch.subscription());
  if (!subscription) {
    // It ended here while the watch was on its way.
    abandoned_.emplace_back(watch.worlds(0), watch.subscription());
    Wake();
    return;
  }
  watch.clear_cursors();
  watch.clear_in_place();
  subscription->options = std::move(watch);
  subscription->accepted = true;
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

// After a break, inputs wait until a daemon has answered. A proxy takes them
// even while its daemon is away, which would leave their outcome in doubt.
void SessionCore::Write(Route route, Link& link) {
  if (!link.lost_at) {
    link.inputs.Write(released_tag_, [&](const v1::ExchangeRequest& request) {
      link.call->Write(request);
    });
  } else if (!std::exchange(link.resumed, true)) {
    link.call->Write(ResumeRequest(route, link));
  }
}

v1::ExchangeRequest SessionCore::ResumeRequest(Route route, Link& link) {
  v1::ExchangeRequest request;
  for (const Entry& subscription : SubscriptionsOn(route)) {
    if (!subscription->accepted) continue;
    v1::Input& input = *request.add_inputs();
    input.set_tag(++last_tag_);
    *input.mutable_watch() = subscription->WatchFrom(subscription->received);
    link.resuming[input.tag()] = subscription->id;
  }
  if (request.inputs().empty()) request.add_inputs();  // It asks for the time.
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
