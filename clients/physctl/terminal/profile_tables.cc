#include "clients/physctl/terminal/profile_tables.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/physctl/base/counters.h"
#include "clients/physctl/terminal/format.h"
#include "clients/physctl/terminal/output.h"

namespace physd::physctl {
namespace {

constexpr CostPart kStepPhases[] = {
    {"  broad phase", &v1::Profile::broad_phase_seconds},
    {"  characters", &v1::Profile::character_seconds},
    {"  narrow phase", &v1::Profile::narrow_phase_seconds},
    {"  prepare", &v1::Profile::prepare_seconds},
    {"  solve", &v1::Profile::solve_seconds},
    {"    directly", &v1::Profile::direct_seconds},
    {"  write back", &v1::Profile::write_back_seconds},
    {"  sweep", &v1::Profile::sweep_seconds},
    {"  events", &v1::Profile::event_seconds},
    {"  sleep", &v1::Profile::sleep_seconds}};

void PrintParts(const v1::Profile& profile) {
  const double whole = WholeSeconds(profile);
  const auto steps = static_cast<double>(profile.steps());
  std::vector<Row> rows = {{"PART", "MS IN ALL", "US A STEP", "SHARE"}};
  const auto add = [&](const char* name, double seconds) {
    rows.push_back(
        {name, absl::StrFormat("%9.1f", 1e3 * seconds),
         steps > 0 ? absl::StrFormat("%9.1f", 1e6 * seconds / steps)
                   : absl::StrFormat("%9s", "-"),
         absl::StrFormat("%4.0f%%", whole > 0 ? 100 * seconds / whole : 0)});
  };
  for (const CostPart& part : kCostParts) {
    add(part.name, (profile.*part.seconds)());
    if (part.seconds != &v1::Profile::step_seconds || steps == 0) continue;
    for (const CostPart& phase : kStepPhases)
      add(phase.name, (profile.*phase.seconds)());
  }
  add("all", whole);
  PrintTable(rows);
}

void PrintStepCounts(const v1::Profile& profile, double tick_rate_hz) {
  if (profile.steps() == 0)
    return PrintLine("no steps: the world is paused, or nothing is awake");
  const double mean =
      profile.step_seconds() / static_cast<double>(profile.steps());
  std::string summary =
      absl::StrCat(Counted(profile.steps(), "step", "steps"), ", taking ",
                   Percent(mean * tick_rate_hz), " of the tick period");
  if (const double slowest = profile.slowest_step_seconds(); slowest > 0) {
    absl::StrAppendFormat(&summary, "; the slowest took %.1f us",
                          1e6 * slowest);
  }
  PrintLine(summary);
  PrintLine(
      absl::StrFormat("latest step: awake bodies %d, pairs %d, contacts %d, "
                      "joints %d, colors %d",
                      profile.awake_bodies(), profile.pairs(),
                      profile.contacts(), profile.joints(), profile.colors()));
  PrintLine(
      absl::StrFormat("extra effort: substepped bodies %d, most substeps %d, "
                      "direct bodies %d, factorizations %d",
                      profile.substepped_bodies(), profile.most_substeps(),
                      profile.direct_bodies(), profile.factorizations()));
}

void PrintCostliestBodies(const v1::Profile& profile) {
  if (profile.costliest_bodies().empty()) return;
  std::vector<Row> rows = {{"COSTLIEST BODIES", "OF THE LATEST STEP", "PAIRS",
                            "CONTACTS", "JOINTS"}};
  for (const v1::BodyCost& body : profile.costliest_bodies()) {
    rows.push_back(
        {absl::StrCat(body.name().empty() ? "body " : body.name() + " #",
                      body.id()),
         Percent(body.share()), absl::StrCat(body.pairs()),
         absl::StrCat(body.contacts()), absl::StrCat(body.joints())});
  }
  PrintLine("");
  PrintTable(rows);
}

// Such as "region around body 7, every 2 ticks, compact".
std::string DescribeOptions(const v1::WatchWorldsRequest& options) {
  const v1::Interest& interest = options.interest();
  std::vector<std::string> parts;
  if (const v1::Region& region = interest.region(); interest.has_region()) {
    parts.push_back(region.follow() != 0
                        ? absl::StrCat("region around body ", region.follow())
                        : "region at " + Format(region.center()));
  }
  if (interest.has_layers())
    parts.push_back(absl::StrFormat("layers %#x", interest.layers()));
  if (!interest.bodies().empty()) parts.emplace_back("listed bodies");
  if (parts.empty()) parts.emplace_back("whole world");
  if (interest.has_event_layers() || interest.min_impulse() > 0)
    parts.emplace_back("filtered events");
  if (options.every() > 1)
    parts.push_back(absl::StrCat("every ", options.every(), " ticks"));
  if (options.include_velocities()) parts.emplace_back("velocities");
  if (options.has_precision()) parts.emplace_back("compact");
  return absl::StrJoin(parts, ", ");
}

void PrintCostliestSubscribers(const v1::Profile& profile) {
  if (profile.costliest_subscribers().empty()) return;
  std::vector<Row> rows = {
      {"COSTLIEST SUBSCRIBERS", "LOAD", "KB/S EACH", "OPTIONS"}};
  for (const v1::SubscriberCost& group : profile.costliest_subscribers()) {
    std::string who = group.peer();
    if (group.count() > 1)
      absl::StrAppend(&who, " and ", group.count() - 1, " more");
    rows.push_back({who, Percent(group.load()),
                    absl::StrFormat("%.1f", group.bytes_per_second() / 1e3),
                    DescribeOptions(group.options())});
  }
  PrintLine("");
  PrintTable(rows);
}

}  // namespace

void PrintProfile(const v1::Profile& profile, double tick_rate_hz) {
  PrintParts(profile);
  PrintLine("");
  PrintStepCounts(profile, tick_rate_hz);
  PrintCostliestBodies(profile);
  PrintCostliestSubscribers(profile);
}

}  // namespace physd::physctl
