#include "clients/physctl/load/subscriber.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "clients/physctl/interrupts.h"

namespace physd::physctl::load {

Subscriber::Subscriber(const Client& client, const Plan& plan,
                       std::span<const v1::World> worlds,
                       const DaemonClock& clock, Recorder& recorder,
                       bool counts_drops)
    : stream_(client.Exchange(worlds.front().name())),
      clock_(clock),
      recorder_(recorder),
      period_(1 / worlds.front().settings().tick_rate_hz()),
      always_awake_(plan.scene.settings().disable_sleeping()),
      counts_drops_(counts_drops) {
  v1::ExchangeRequest request;
  v1::WatchWorldsRequest& watch = *request.add_inputs()->mutable_watch();
  if (plan.compact) watch.mutable_precision();
  for (const v1::World& world : worlds) {
    watch.add_worlds(world.name());
    worlds_[world.name()].events = world.event_count();
  }
  stream_.Send(request);
  reader_ = std::jthread([this] { Read(); });
}

Subscriber::~Subscriber() { Cancel(); }

void Subscriber::Cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  stream_.Cancel();
}

void Subscriber::Command(std::span<const std::string> worlds, uint64_t body,
                         double due) {
  v1::ExchangeRequest request;
  std::unique_lock lock(mutex_);
  for (const std::string& world : worlds) {
    v1::Input& input = *request.add_inputs();
    input.set_tag(++last_tag_);
    sent_[last_tag_] = {due, &worlds_.at(world)};
    v1::ApplyCommandsRequest& batch = *input.mutable_apply();
    batch.set_world(world);
    batch.set_skip_missing(true);
    batch.add_commands()->mutable_wake_body()->set_id(body);
  }
  if (ended_) return;
  lock.unlock();
  const double late = Now() - due;
  recorder_.Record([&](Tally& tally) { tally.own_lateness.Add(late); });
  stream_.Send(request);
}

void Subscriber::Read() {
  while (const std::optional<v1::Output> output = stream_.Next()) {
    const double now = Now();
    const std::lock_guard lock(mutex_);
    if (output->has_frame()) Take(output->frame(), now);
    if (output->has_reply()) Take(output->reply(), now);
  }
  const std::lock_guard lock(mutex_);
  ended_ = true;
  if (!cancelled_)
    recorder_.Complain(
        absl::StrCat("a stream ended: ", stream_.status().message()));
}

void Subscriber::Take(const v1::Reply& reply, double now) {
  const auto sent = sent_.extract(reply.tag());
  if (reply.code() != 0) {
    // Not the message, which would make a problem of each world's name.
    recorder_.Complain(
        sent ? "a command was refused with " +
                   absl::StatusCodeToString(
                       static_cast<absl::StatusCode>(reply.code()))
             : "a subscription was refused: " + reply.message());
    if (!sent) stream_.Cancel();
    return;
  }
  if (!sent) return;
  Watched& world = *sent.mapped().world;
  // A command for a body that has gone changes nothing, so no frame need
  // follow.
  const bool skipped = std::ranges::any_of(reply.applied().results(),
                                           &v1::CommandResult::skipped);
  world.accepted.push_back(
      {sent.mapped().due, skipped ? 0 : reply.applied().tick()});
  // A durable world's reply may come after the frame.
  recorder_.Record([&](Tally& tally) { Answer(world, now, tally); });
}

void Subscriber::Take(const v1::Frame& frame, double now) {
  Watched& world = worlds_.at(frame.world());
  if (frame.deleted()) return recorder_.Complain("a world was deleted");
  if (!frame.stop_reason().empty() && !world.paused)
    recorder_.Complain("the daemon stopped a world: " + frame.stop_reason());
  // The events of a whole frame are made up by the client.
  if (frame.whole() == v1::WHOLE_REASON_UNSPECIFIED)
    world.events += frame.events_size();
  const size_t bytes = frame.ByteSizeLong();
  recorder_.Record([&](Tally& tally) {
    ++tally.frames;
    tally.bytes += bytes;
    if (world.begun && !frame.paused()) Time(frame, world, now, tally);
    world.tick = frame.tick();
    Answer(world, now, tally);
  });
  world.begun = true;
  world.paused = frame.paused();
  world.sequence = frame.sequence();
  world.dropped_ticks = frame.dropped_ticks();
}

// Ticks that were merged into the frame are as late as it is, and more.
void Subscriber::Time(const v1::Frame& frame, const Watched& world, double now,
                      Tally& tally) const {
  if (frame.tick() <= world.tick) return;
  const uint64_t ticks = always_awake_ ? frame.tick() - world.tick : 1;
  const double lateness = now - clock_.ToLocal(frame.server_time());
  for (uint64_t i = 0; i < ticks; ++i)
    tally.lateness.Add(lateness + i * period_);
  tally.merged_ticks += ticks - 1;
  if (counts_drops_)
    tally.dropped_ticks += frame.dropped_ticks() - world.dropped_ticks;
}

void Subscriber::Answer(Watched& world, double now, Tally& tally) {
  for (; !world.accepted.empty() && world.accepted.front().tick <= world.tick;
       world.accepted.pop_front()) {
    tally.latency.Add(now - world.accepted.front().due);
  }
}

bool Subscriber::HasBegun() {
  const std::lock_guard lock(mutex_);
  return ended_ || std::ranges::all_of(worlds_, [](const auto& entry) {
           return entry.second.begun;
         });
}

bool Subscriber::IsAnswered() {
  const std::lock_guard lock(mutex_);
  return ended_ ||
         (sent_.empty() && std::ranges::all_of(worlds_, [](const auto& entry) {
            return entry.second.accepted.empty();
          }));
}

bool Subscriber::HasCaughtUp(const Worlds& paused) {
  const std::lock_guard lock(mutex_);
  return ended_ || std::ranges::all_of(worlds_, [&](const auto& entry) {
           const auto last = paused.find(entry.first);
           return last == paused.end() ||
                  (entry.second.paused &&
                   entry.second.sequence >= last->second.sequence());
         });
}

void Subscriber::Settle(const Worlds& paused, Result& result) {
  const std::lock_guard lock(mutex_);
  std::vector<double> waiting;
  for (const auto& [tag, sent] : sent_) waiting.push_back(sent.due);
  for (const auto& [name, world] : worlds_) {
    for (const Pending& pending : world.accepted)
      waiting.push_back(pending.due);
    result.events += world.events;
    const auto last = paused.find(name);
    if (last == paused.end()) continue;
    const uint64_t expected = last->second.event_count();
    result.missing_events += expected - std::min(expected, world.events);
    recorder_.Complain("an event came more than once",
                       world.events - std::min(expected, world.events));
  }
  for (double due : waiting) result.total.latency.Add(Now() - due);
  recorder_.Complain("a command never showed in a frame", waiting.size());
}

}  // namespace physd::physctl::load
