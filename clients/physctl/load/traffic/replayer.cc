#include "clients/physctl/load/traffic/replayer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/invocation/connection.h"

namespace physd::physctl::load {
namespace {

// Inputs go out at multiples of this, so that many copies share a message.
constexpr double kSendPeriod = 0.002;
// How far a world may be behind where its rate says that it should be.
constexpr double kSlackTicks = 2;

}  // namespace

Replayer::Replayer(ShardContext& context, std::span<const v1::World> worlds,
                   StreamSet& streams, const Timetable& times, bool fresh)
    : context_(context),
      recording_(*context.plan.recording),
      streams_(streams),
      end_(times.end) {
  const double start = Now();
  for (const v1::World& world : worlds) {
    starts_.Add(start + times.stagger * copies_.size() / worlds.size(),
                copies_.size());
    copies_.push_back({.name = world.name(),
                       .needs_restore = !fresh,
                       .first_tick = world.tick(),
                       .tick_rate_hz = world.settings().tick_rate_hz()});
  }
}

void Replayer::StartPasses(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    for (const size_t index : starts_.TakeDue(stop)) {
      if (stop.stop_requested() || !context_.failure.status().ok()) return;
      StartPass(index);
    }
  }
}

void Replayer::StartPass(size_t index) {
  Copy& copy = copies_[index];
  RequestMeter& requests = streams_.StreamOf(index, 0).requests();
  // Or the last pass's commands might reach the restored world.
  if (!requests.IsAnswered(copy.name))
    return starts_.Add(Now() + kSendPeriod, index);
  const double asked = Now();
  if (const absl::Status status = Rewind(copy); !status.ok()) {
    if (IsLostDaemon(status)) return context_.failure.Note(status, asked);
    return context_.collector.AddProblem(absl::StrCat(
        "a world could not start the recording: ", status.message()));
  }
  requests.SetKnownTick(copy.name, copy.first_tick);
  copy.origin = Now();
  copy.next = 0;
  Schedule(index);
}

absl::Status Replayer::Rewind(Copy& copy) {
  if (std::exchange(copy.needs_restore, true)) {
    v1::RestoreWorldRequest request;
    request.set_world(copy.name);
    request.set_start(true);
    const auto restored = context_.client.RestoreWorld(request);
    if (!restored.ok()) return restored.status();
    copy.first_tick = restored->world().tick();
    copy.tick_rate_hz = restored->world().settings().tick_rate_hz();
  }
  if (std::exchange(copy.running, true)) {
    context_.collector.Count(
        [](Result& result) { ++result.replays_restarted; });
    return absl::OkStatus();
  }
  v1::ResumeWorldRequest request;
  request.set_name(copy.name);
  return context_.client.ResumeWorld(request).status();
}

// Of its next input, or else of the end of its pass.
double Replayer::NextDue(const Copy& copy) const {
  const double time = copy.next < recording_.inputs.size()
                          ? recording_.inputs[copy.next].time
                          : recording_.seconds;
  return kSendPeriod * std::round((copy.origin + time) / kSendPeriod);
}

void Replayer::Schedule(size_t index) {
  const Copy& copy = copies_[index];
  if (const double due = NextDue(copy); due < end_)
    (copy.next < recording_.inputs.size() ? sends_ : starts_).Add(due, index);
}

void Replayer::SendInputs(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const std::vector<size_t> due = sends_.TakeDue(stop);
    std::vector<Stream*> used;
    for (const size_t index : due) AddDueInputs(index, used);
    for (Stream* stream : used) stream->Flush();
    for (const size_t index : due) Schedule(index);
  }
}

void Replayer::AddDueInputs(size_t index, std::vector<Stream*>& used) {
  Copy& copy = copies_[index];
  const double now = std::min(Now(), end_);
  for (; copy.next < recording_.inputs.size() && NextDue(copy) <= now;
       ++copy.next) {
    const int subscriber = recording_.inputs[copy.next].subscriber;
    Stream& stream = streams_.StreamOf(
        index, subscriber < 0
                   ? 0
                   : context_.plan.first_recorded_stream() + subscriber);
    stream.Add(InputFor(copy, stream), NextDue(copy));
    used.push_back(&stream);
  }
}

v1::Input Replayer::InputFor(const Copy& copy, Stream& stream) const {
  v1::Input input;
  input.ParseFromString(recording_.inputs[copy.next].input);
  if (input.has_apply()) input.mutable_apply()->set_world(copy.name);
  if (input.has_watch()) input.mutable_watch()->add_worlds(copy.name);
  if (input.has_unwatch()) input.set_unwatch(copy.name);
  if (!input.has_query()) return input;
  input.mutable_query()->set_world(copy.name);
  // A query looks as far back from the copy's present as it did from its own.
  const auto [tick, heard] = stream.requests().KnownTickOf(copy.name);
  const double since = std::floor((Now() - heard) * copy.tick_rate_hz);
  const double present = tick + std::max(0.0, since - kSlackTicks);
  for (v1::Query& query : *input.mutable_query()->mutable_queries()) {
    if (query.has_at_tick())
      query.set_at_tick(
          std::max<double>(copy.first_tick, present - query.at_tick()));
  }
  return input;
}

}  // namespace physd::physctl::load
