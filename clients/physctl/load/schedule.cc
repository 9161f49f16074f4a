#include "clients/physctl/load/schedule.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <vector>

#include "clients/physctl/interrupts.h"

namespace physd::physctl::load {
namespace {

// Worlds take turns in groups, so that the sender wakes about this often at
// most, and a shared stream's commands share a message.
constexpr double kTurnsPerSecond = 200;

using Group = std::map<Subscriber*, std::vector<std::string>>;

}  // namespace

void SendCommands(std::span<const Target> targets,
                  std::span<const uint64_t> bodies, double rate, double start,
                  double end, const std::stop_token& stop) {
  if (rate == 0) return;
  std::vector<Group> groups(static_cast<size_t>(std::clamp(
      kTurnsPerSecond / rate, 1.0, static_cast<double>(targets.size()))));
  for (size_t i = 0; i < targets.size(); ++i)
    groups[i % groups.size()][targets[i].stream].push_back(targets[i].world);
  const double turn_seconds = 1 / (rate * groups.size());
  for (uint64_t turn = 0;; ++turn) {
    // Multiples of the golden ratio spread evenly, so commands meet every phase
    // of a tick even when their rate divides the tick rate.
    const double offset = std::fmod(turn * std::numbers::phi, 1);
    const double due = start + (turn + offset) * turn_seconds;
    if (due >= end || !SleepUntil(due, stop)) return;
    const uint64_t body = bodies[turn / groups.size() % bodies.size()];
    for (const auto& [stream, worlds] : groups[turn % groups.size()])
      stream->Command(worlds, body, due);
  }
}

}  // namespace physd::physctl::load
