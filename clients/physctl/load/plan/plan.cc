#include "clients/physctl/load/plan/plan.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/base/files.h"
#include "clients/physctl/invocation/scene_files.h"
#include "clients/physctl/load/load.h"

namespace physd::physctl::load {
namespace {

// To each daemon. Each has a thread.
constexpr int kMostStreams = 2'000;
constexpr double kLongestWarmUp = 5;

absl::Status ReadScene(const Invocation& call, Plan& plan) {
  const Arguments& arguments = call.arguments;
  plan.subscribers = static_cast<int>(arguments.Count("subscribers", 1));
  plan.commands_per_second = arguments.Number("rate", 10);
  if (plan.thresholds.latency && plan.commands_per_second == 0)
    return Misuse("--max-latency needs a --rate above 0");
  absl::StatusOr<ImportedScene> imported = ImportFile(call, plan.file);
  if (!imported.ok()) return imported.status();
  v1::Scene& scene = *plan.creation.mutable_scene() =
      std::move(imported->scene);
  if (std::ranges::all_of(scene.bodies(), [](const v1::Body& body) {
        return body.type() == v1::BODY_TYPE_STATIC;
      })) {
    return absl::InvalidArgumentError(
        plan.file + ": has no body that can move, so it is no load");
  }
  if (!arguments.Has("allow-sleep"))
    scene.mutable_settings()->set_disable_sleeping(true);
  return absl::OkStatus();
}

absl::Status ReadRecording(const Arguments& arguments, const std::string& bytes,
                           Plan& plan) {
  absl::StatusOr<Recording> recording = ParseRecording(bytes);
  if (!recording.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(plan.file, ": ", recording.status().message()));
  }
  for (const char* flag : {"rate", "allow-sleep"}) {
    if (arguments.Has(flag)) {
      return Misuse(absl::StrCat("--", flag,
                                 " is for a scene; a recording has its own "
                                 "commands and settings"));
    }
  }
  plan.subscribers = static_cast<int>(
      arguments.Count("subscribers", recording->subscribers == 0 ? 1 : 0));
  if (plan.compact && plan.subscribers == 0) {
    return Misuse(
        "--compact needs --subscribers, since the recording's keep their own "
        "options");
  }
  plan.creation.set_snapshot(std::exchange(recording->start, {}));
  plan.recording = *std::move(recording);
  return absl::OkStatus();
}

absl::Status LimitWorlds(const Arguments& arguments, Plan& plan) {
  const int streams = plan.streams_of_a_world();
  if (streams > kMostStreams) {
    return absl::InvalidArgumentError(absl::StrCat(
        plan.file, ": needs ", streams,
        " streams for its subscribers, and the limit is ", kMostStreams));
  }
  plan.most_worlds =
      plan.stream_per_world ? kMostStreams / streams : kMostWorlds;
  plan.worlds = static_cast<int>(arguments.Count("worlds", 10));
  if (plan.worlds <= plan.most_worlds) return absl::OkStatus();
  return Misuse(
      absl::StrCat("--worlds may be at most ", plan.most_worlds,
                   " with --stream-per-world and this many subscribers"));
}

}  // namespace

absl::StatusOr<Plan> ReadPlan(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  Plan plan = {.file = call.words()[0],
               .name_prefix = arguments.Text("name", "load"),
               .seconds = arguments.Seconds("duration").value_or(30),
               .stream_per_world = arguments.Has("stream-per-world"),
               .compact = arguments.Has("compact"),
               .thresholds = {arguments.Number("min-on-time", 99),
                              arguments.Seconds("max-lateness"),
                              arguments.Seconds("max-latency"),
                              arguments.Seconds("max-outage")},
               .searching = arguments.Has("find-capacity")};
  plan.creation.set_paused(true);
  plan.creation.set_durable(arguments.Has("durable"));
  plan.creation.set_lease_seconds(arguments.Seconds("lease").value_or(30));
  const auto snapshot = ReadIfSnapshot(plan.file);
  if (!snapshot.ok()) return snapshot.status();
  absl::Status status = *snapshot ? ReadRecording(arguments, **snapshot, plan)
                                  : ReadScene(call, plan);
  if (status.ok()) status = LimitWorlds(arguments, plan);
  if (!status.ok()) return status;
  return plan;
}

Timetable Timetable::StartingNow(const Plan& plan) {
  const double stagger =
      plan.recording
          ? std::min({plan.recording->seconds, plan.seconds, kLongestWarmUp})
          : 0;
  const double start = Now();
  const double measure =
      start + std::clamp(plan.seconds / 10, stagger, kLongestWarmUp);
  return {start, measure, measure + plan.seconds, stagger};
}

}  // namespace physd::physctl::load
