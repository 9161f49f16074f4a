// The command that shows the busiest worlds, live.
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <limits>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/base/counters.h"
#include "clients/physctl/commands/commands.h"
#include "clients/physctl/invocation/connection.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/terminal/format.h"

namespace physd::physctl {
namespace {

struct Reading {
  double time = 0;
  std::vector<Shard> shards;
  std::map<std::string, v1::World> worlds;
};

absl::StatusOr<Reading> TakeReading(const Client& client) {
  auto shards = client.ListShards();
  if (!shards.ok()) return shards.status();
  Reading reading = {Now(), *std::move(shards)};
  const auto listing = client.ListAllWorlds();
  if (!listing.ok()) return listing.status();
  for (const v1::World& world : listing->worlds)
    reading.worlds[world.name()] = world;
  return reading;
}

Row DaemonRow(const v1::Daemon& now, const v1::Daemon& then, double seconds) {
  const uint64_t timely = now.timely_ticks() - then.timely_ticks();
  const uint64_t ticks = timely + now.late_ticks() - then.late_ticks();
  return {
      now.has_shard() ? absl::StrCat(now.shard()) : "-",
      absl::StrCat(now.world_count()),
      absl::StrFormat("%.0f%%", 100 * now.load()),
      absl::StrFormat("%.0f%%",
                      100 * (now.cpu_seconds() - then.cpu_seconds()) / seconds),
      absl::StrCat(now.resident_bytes() >> 20, " MiB"),
      ticks == 0 ? "-" : absl::StrFormat("%.1f%%", 100.0 * timely / ticks),
      now.refusal()};
}

std::vector<Row> DaemonRows(const Reading& now, const Reading& then) {
  std::vector<Row> rows = {
      {"SHARD", "WORLDS", "LOAD", "CPU", "MEMORY", "ON TIME", "REFUSING"}};
  for (size_t i = 0; i < now.shards.size(); ++i) {
    const auto& daemon = now.shards[i].daemon;
    if (!daemon.ok()) {
      rows.push_back({absl::StrCat(i), "-", "-", "-", "-", "-", "unreachable"});
      continue;
    }
    const bool same_process = i < then.shards.size() &&
                              then.shards[i].daemon.ok() &&
                              !HasRestarted(*then.shards[i].daemon, *daemon);
    rows.push_back(DaemonRow(*daemon,
                             same_process ? *then.shards[i].daemon : *daemon,
                             now.time - then.time));
  }
  return rows;
}

// The part that took most of the time, such as "queries 82%".
std::string LargestPart(const v1::Profile& profile) {
  const auto seconds_of = [&](const CostPart& part) {
    return (profile.*part.seconds)();
  };
  const CostPart largest = std::ranges::max(kCostParts, {}, seconds_of);
  if (seconds_of(largest) <= 0) return "-";
  return absl::StrFormat("%s %.0f%%", largest.name,
                         100 * seconds_of(largest) / WholeSeconds(profile));
}

// Also returns the share of a thread that the world took.
std::pair<double, Row> WorldRow(const v1::World& now, const v1::World& then,
                                double seconds) {
  const v1::Profile spent = ProfileSince(then.profile(), now.profile());
  // A world that has only just appeared has one reading.
  const double busy =
      &now == &then ? now.load() : WholeSeconds(spent) / seconds;
  return {busy,
          {now.name(), StateOf(now), Percent(busy), LargestPart(spent),
           spent.steps() == 0
               ? "-"
               : absl::StrFormat("%.0f",
                                 1e6 * spent.step_seconds() / spent.steps()),
           absl::StrFormat("%.0f", (now.tick() - then.tick()) / seconds),
           absl::StrCat(now.body_count()), absl::StrCat(now.awake_body_count()),
           absl::StrCat(now.profile().contacts()),
           absl::StrCat(now.subscriber_count()),
           absl::StrCat(now.dropped_ticks())}};
}

std::vector<Row> WorldRows(const Reading& now, const Reading& then) {
  std::multimap<double, Row, std::greater<>> by_time;
  for (const auto& [name, world] : now.worlds) {
    const auto earlier = then.worlds.find(name);
    const bool known = earlier != then.worlds.end() &&
                       earlier->second.epoch() == world.epoch();
    by_time.insert(
        WorldRow(world, known ? earlier->second : world, now.time - then.time));
  }
  std::vector<Row> rows = {{"NAME", "STATE", "BUSY", "MOSTLY", "US/STEP",
                            "TICKS/S", "BODIES", "AWAKE", "CONTACTS",
                            "WATCHERS", "DROPPED"}};
  for (auto& [busy, row] : by_time) rows.push_back(std::move(row));
  return rows;
}

// Prints as many worlds as fit in `height` lines.
void PrintTables(const Reading& now, const Reading& then, size_t height) {
  const std::vector<Row> daemons = DaemonRows(now, then);
  std::vector<Row> worlds = WorldRows(now, then);
  // Two blank lines and the cursor's.
  const size_t room = height - std::min(height, daemons.size() + 3);
  const size_t shown =
      worlds.size() > room ? std::max<size_t>(room, 2) - 1 : worlds.size();
  const size_t hidden = worlds.size() - shown;
  worlds.resize(shown);
  PrintTable(daemons);
  PrintLine("");
  PrintTable(worlds);
  if (hidden > 0) PrintLine(absl::StrCat("and ", hidden, " more"));
  PrintLine("");
}

void PrintScreen(const Reading& now, const Reading& then) {
  constexpr size_t kAnyHeight = std::numeric_limits<size_t>::max();
  winsize size = {};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
    return PrintTables(now, then, kAnyHeight);
  // This clears the screen, and cuts long lines off until the end. Lines that
  // wrapped would push the first ones out of sight.
  std::cout << "\x1b[H\x1b[J\x1b[?7l";
  PrintTables(now, then, size.ws_row > 0 ? size.ws_row : kAnyHeight);
  std::cout << "\x1b[?7h";
}

void PrintAsJson(const Reading& reading) {
  v1::ListWorldsResponse list;
  for (const auto& [name, world] : reading.worlds) *list.add_worlds() = world;
  PrintJson(list);
}

}  // namespace

absl::Status Top(const Invocation& call) {
  const double interval = call.arguments.Seconds("interval").value_or(1);
  const double end = Now() + call.arguments.Seconds("seconds").value_or(1e9);
  absl::StatusOr<Reading> then = TakeReading(call.client);
  if (!then.ok()) return then.status();
  // Rates need two readings, so the first screen comes after a short wait.
  double wait = std::min(interval, 0.25);
  do {
    SleepUntil(std::min(end, Now() + std::exchange(wait, interval)));
    absl::StatusOr<Reading> now = TakeReading(call.client);
    if (now.ok()) {
      call.json() ? PrintAsJson(*now) : PrintScreen(*now, *then);
      then = std::move(now);
    } else if (absl::IsUnavailable(now.status()) && Now() < end) {
      Warn(Explain(now.status(), call.options));
    } else {
      return now.status();
    }
  } while (std::cout.flush() && Now() < end);
  return absl::OkStatus();
}

}  // namespace physd::physctl
