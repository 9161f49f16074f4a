#include "clients/physctl/load/traffic/wake_commands.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "clients/physctl/base/clock.h"

namespace physd::physctl::load {
namespace {

// Worlds take turns in groups, so that the sender wakes about this often at
// most, and a shared stream's commands share a message.
constexpr double kTurnsPerSecond = 200;

v1::Input WakeInput(const std::string& world, uint64_t body) {
  v1::Input input;
  v1::ApplyCommandsRequest& batch = *input.mutable_apply();
  batch.set_world(world);
  batch.set_skip_missing(true);
  batch.add_commands()->mutable_wake_body()->set_id(body);
  return input;
}

}  // namespace

void SendWakeCommands(std::span<const v1::World> worlds, StreamSet& streams,
                      std::span<const uint64_t> bodies, double rate, double end,
                      const std::stop_token& stop) {
  if (rate == 0) return;
  const auto groups = static_cast<size_t>(std::clamp(
      kTurnsPerSecond / rate, 1.0, static_cast<double>(worlds.size())));
  const double start = Now();
  for (uint64_t turn = 0;; ++turn) {
    // Multiples of the golden ratio spread evenly, so commands meet every phase
    // of a tick even when their rate divides the tick rate.
    const double offset = std::fmod(turn * std::numbers::phi, 1);
    const double due = start + (turn + offset) / (rate * groups);
    if (due >= end || !SleepUntil(due, stop)) return;
    const uint64_t body = bodies[turn / groups % bodies.size()];
    for (size_t i = turn % groups; i < worlds.size(); i += groups)
      streams.StreamOf(i, 0).Add(WakeInput(worlds[i].name(), body), due);
    for (size_t i = turn % groups; i < worlds.size(); i += groups)
      streams.StreamOf(i, 0).Flush();
  }
}

}  // namespace physd::physctl::load
