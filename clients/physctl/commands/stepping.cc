// The commands that step a paused world.
#include <algorithm>
#include <functional>
#include <iostream>
#include <limits>
#include <random>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/base/interrupts.h"
#include "clients/physctl/commands/commands.h"
#include "clients/physctl/commands/pages.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/invocation/scene_files.h"
#include "clients/physctl/terminal/describer.h"
#include "clients/physctl/terminal/profile_tables.h"
#include "clients/physctl/terminal/progress_bar.h"

namespace physd::physctl {
namespace {

constexpr uint64_t kMaxTicksPerCall = 1'000'000;
// The world of `simulate` goes this long after physctl is killed.
constexpr double kSimulateLeaseSeconds = 30;

// Returns the last call's response, with the events of all the calls.
absl::StatusOr<v1::StepWorldResponse> StepBy(const Client& client,
                                             const std::string& world,
                                             uint64_t ticks) {
  v1::StepWorldRequest request;
  request.set_name(world);
  request.set_view(v1::STEP_VIEW_REPORT);
  v1::StepWorldResponse last;
  google::protobuf::RepeatedPtrField<v1::Event> events;
  for (; ticks > 0; ticks -= request.ticks()) {
    request.set_ticks(static_cast<int>(std::min(ticks, kMaxTicksPerCall)));
    absl::StatusOr<v1::StepWorldResponse> response = client.StepWorld(request);
    if (!response.ok()) return response.status();
    last = *std::move(response);
    events.MergeFrom(last.report().events());
  }
  *last.mutable_report()->mutable_events() = std::move(events);
  return last;
}

void PrintSteps(const Invocation& call, const Describer& describer,
                v1::StepWorldResponse stepped) {
  const v1::World& world = stepped.world();
  v1::StepReport& report = *stepped.mutable_report();
  const bool profile = call.arguments.Has("profile");
  if (!call.json()) {
    describer.Print(report);
    if (profile) PrintProfile(world.profile(), world.settings().tick_rate_hz());
    return;
  }
  for (const v1::Event& event : report.events()) {
    if (event.has_deep_overlap() || event.batch_finished().code() != 0) {
      Warn(describer.Describe(event));
    }
  }
  if (profile) *report.mutable_profile() = world.profile();
  PrintJson(report);
}

// A world answers reads in the middle of a StepWorld.
std::function<double()> ShareStepped(const Invocation& call,
                                     const std::string& world, uint64_t ticks) {
  const auto tick = [&call, world] {
    v1::GetWorldRequest request;
    request.set_name(world);
    return static_cast<double>(call.client.GetWorld(request)
                                   .value_or(v1::GetWorldResponse())
                                   .world()
                                   .tick());
  };
  return [tick, ticks, first = tick()] {
    return (tick() - first) / static_cast<double>(ticks);
  };
}

// Steps `ticks` times, and prints after every --every of them and at the end.
absl::Status StepAndPrint(const Invocation& call, const std::string& world,
                          uint64_t ticks) {
  Describer describer;
  if (!call.json()) {
    const auto listed = AllBodies(call.client, world);
    if (!listed.ok()) return listed.status();
    for (const v1::Body& body : listed->bodies()) describer.Learn(body);
  }
  ProgressBar bar("stepping", ShareStepped(call, world, ticks));
  const uint64_t every = call.arguments.Count("every", ticks);
  while (ticks > 0 && !Interrupted()) {
    const uint64_t count = std::min(ticks, every);
    ticks -= count;
    auto stepped = StepBy(call.client, world, count);
    if (!stepped.ok()) return stepped.status();
    const auto hidden = bar.Hide();
    PrintSteps(call, describer, *std::move(stepped));
    std::cout.flush();
  }
  return absl::OkStatus();
}

// Printing may wait for a slow reader, and no step renews the lease meanwhile.
void RenewUntilStopped(const std::stop_token& stop, const Client& client,
                       const std::string& world) {
  v1::RenewLeaseRequest request;
  request.set_world(world);
  while (SleepUntil(Now() + kSimulateLeaseSeconds / 3, stop))
    client.RenewLease(request).IgnoreError();
}

// An interrupt counts as a stop, and the deletion ends a step that is under
// way.
void DeleteWhenStopped(const std::stop_token& stop, const Client& client,
                       const std::string& world) {
  SleepUntil(std::numeric_limits<double>::infinity(), stop);
  v1::DeleteWorldRequest request;
  request.set_name(world);
  client.DeleteWorld(request).IgnoreError();
}

}  // namespace

absl::Status Step(const Invocation& call) {
  return StepAndPrint(call, call.words()[0], call.arguments.Count("ticks", 1));
}

absl::Status Simulate(const Invocation& call) {
  if (call.arguments.Count("threads", 1) > 1) {
    Warn("--threads is the daemon's choice, and results do not depend on it");
  }
  const Interrupts interrupts;
  std::random_device random;
  v1::CreateWorldRequest request;
  request.set_name(absl::StrFormat("simulate-%08x%08x", random(), random()));
  request.set_paused(true);
  request.set_lease_seconds(kSimulateLeaseSeconds);
  const auto created = CreateFromFile(call, call.words()[0], request);
  if (!created.ok()) return created.status();
  const std::string& world = created->world().name();
  const std::jthread renewer(RenewUntilStopped, call.client, world);
  const std::jthread deleter(DeleteWhenStopped, call.client, world);
  return StepAndPrint(call, world, call.arguments.Count("ticks", 600));
}

}  // namespace physd::physctl
