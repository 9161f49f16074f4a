#include "clients/physctl/load/streams/frame_meter.h"

#include <algorithm>

namespace physd::physctl::load {

FrameMeter::FrameMeter(const ShardContext& context, const DaemonClock& clock,
                       std::span<const v1::World> whole_worlds)
    : collector_(context.collector),
      clock_(clock),
      checks_events_(!context.plan.recording) {
  for (const v1::World& world : whole_worlds) {
    whole_worlds_.push_back(world.name());
    worlds_[world.name()].events = world.event_count();
    if (context.plan.creation.scene().settings().disable_sleeping())
      steady_period_ = 1 / world.settings().tick_rate_hz();
  }
}

void FrameMeter::Take(const v1::Frame& frame, double now) {
  const std::lock_guard lock(mutex_);
  Watched& world = worlds_[frame.world()];
  if (frame.deleted()) return collector_.AddProblem("a world was deleted");
  if (!frame.stop_reason().empty() && !world.paused)
    collector_.AddProblem("the daemon stopped a world: " + frame.stop_reason());
  const bool lagged = frame.whole() == v1::WHOLE_REASON_LAGGED;
  if (lagged && !checks_events_)
    collector_.AddProblem("a subscriber fell behind and lost events");
  const bool whole = frame.whole() != v1::WHOLE_REASON_UNSPECIFIED;
  // The events of a whole frame are made up by the client.
  if (const int events = whole ? 0 : frame.events_size(); events > 0) {
    world.events += events;
    collector_.Count([&](Result& result) { result.events += events; });
  }
  const size_t bytes = frame.ByteSizeLong();
  collector_.Measure([&](Totals& totals) {
    ++totals.frames;
    totals.bytes += bytes;
    if ((!whole || lagged) && !frame.paused())
      TimeTicks(frame, world, now, totals);
  });
  world.begun = true;
  world.paused = frame.paused();
  world.tick = frame.tick();
  world.sequence = frame.sequence();
}

// Ticks that were merged into the frame are as late as it is, and more.
void FrameMeter::TimeTicks(const v1::Frame& frame, const Watched& world,
                           double now, Totals& totals) const {
  if (frame.tick() <= world.tick) return;
  const uint64_t ticks = steady_period_ > 0 ? frame.tick() - world.tick : 1;
  const double lateness = now - clock_.ToLocal(frame.server_time());
  for (uint64_t i = 0; i < ticks; ++i)
    totals.lateness.Add(lateness + i * steady_period_);
  totals.merged_ticks += ticks - 1;
}

bool FrameMeter::HasBegun() {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(whole_worlds_, [&](const std::string& name) {
    return worlds_[name].begun;
  });
}

bool FrameMeter::HasCaughtUp(const WorldReadings& paused) {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(whole_worlds_, [&](const std::string& name) {
    const auto last = paused.find(name);
    const Watched& world = worlds_[name];
    return last == paused.end() ||
           (world.paused && world.sequence >= last->second.world.sequence());
  });
}

void FrameMeter::CountMissingEvents(const WorldReadings& paused) {
  const std::lock_guard lock(mutex_);
  for (const std::string& name : whole_worlds_) {
    const auto last = paused.find(name);
    if (!checks_events_ || last == paused.end()) continue;
    const uint64_t expected = last->second.world.event_count();
    const uint64_t received = worlds_[name].events;
    const uint64_t both = std::min(expected, received);
    collector_.Count(
        [&](Result& result) { result.missing_events += expected - both; });
    collector_.AddProblem("an event came more than once", received - both);
  }
}

}  // namespace physd::physctl::load
