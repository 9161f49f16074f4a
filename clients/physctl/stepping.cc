// The commands that step a paused world.
#include <semaphore.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>
#include <random>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "clients/physctl/commands.h"
#include "clients/physctl/output.h"

namespace physd::physctl {
namespace {

constexpr uint64_t kMaxTicksPerCall = 1'000'000;

sem_t wake_cleaner;
std::atomic<int> caught_signal = 0;

// Deletes a world when it goes out of scope, or when physctl is interrupted.
class TemporaryWorld {
 public:
  explicit TemporaryWorld(const Client& client) {
    std::random_device random;
    request_.set_name(absl::StrFormat("simulate-%08x%08x", random(), random()));
    sem_init(&wake_cleaner, 0, 0);
    for (int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
      std::signal(number, [](int caught) {
        caught_signal = caught;
        std::signal(caught, SIG_DFL);  // A second one ends physctl at once.
        sem_post(&wake_cleaner);
      });
    }
    // Deleting the world also ends a step that is under way.
    cleaner_ = std::thread([this, &client] {
      while (sem_wait(&wake_cleaner) != 0) continue;
      client.DeleteWorld(request_).IgnoreError();
      // The signal may have come before the world was created.
      while (!finished_ && sem_wait(&wake_cleaner) != 0) continue;
      if (caught_signal != 0) client.DeleteWorld(request_).IgnoreError();
    });
  }

  ~TemporaryWorld() {
    finished_ = true;
    sem_post(&wake_cleaner);
    cleaner_.join();
    if (caught_signal != 0) std::raise(caught_signal);
  }

  const std::string& name() const { return request_.name(); }

 private:
  v1::DeleteWorldRequest request_;
  std::atomic<bool> finished_ = false;
  std::thread cleaner_;
};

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
    if (response->too_large()) {
      return absl::ResourceExhaustedError(
          "the steps were taken, but their report is over 2 GiB");
    }
    last = *std::move(response);
    events.MergeFrom(last.report().events());
  }
  *last.mutable_report()->mutable_events() = std::move(events);
  return last;
}

void PrintSteps(const Invocation& call, const Narrator& narrator,
                v1::StepWorldResponse stepped) {
  const v1::World& world = stepped.world();
  v1::StepReport& report = *stepped.mutable_report();
  const bool profile = call.arguments.Has("profile");
  if (!call.json()) {
    narrator.Print(report);
    if (profile) PrintProfile(world.profile(), world.settings().tick_rate_hz());
    return;
  }
  for (const v1::Event& event : report.events()) {
    if (event.has_deep_overlap() || event.batch_finished().code() != 0) {
      Warn(narrator.Describe(event));
    }
  }
  if (profile) *report.mutable_profile() = world.profile();
  PrintJson(report);
}

// Steps `ticks` times, and prints after every --every of them and at the end.
absl::Status StepAndPrint(const Invocation& call, const std::string& world,
                          uint64_t ticks) {
  Narrator narrator;
  if (!call.json()) {
    const auto listed = AllBodies(call.client, world);
    if (!listed.ok()) return listed.status();
    for (const v1::Body& body : listed->bodies()) narrator.Learn(body);
  }
  const uint64_t every = call.arguments.Count("every", ticks);
  while (ticks > 0 && caught_signal == 0) {
    const uint64_t count = std::min(ticks, every);
    ticks -= count;
    auto stepped = StepBy(call.client, world, count);
    if (!stepped.ok()) return stepped.status();
    PrintSteps(call, narrator, *std::move(stepped));
    std::cout.flush();
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Step(const Invocation& call) {
  return StepAndPrint(call, call.words()[0], call.arguments.Count("ticks", 1));
}

absl::Status Simulate(const Invocation& call) {
  if (call.arguments.Count("threads", 1) > 1) {
    Warn("--threads is the daemon's choice, and results do not depend on it");
  }
  const TemporaryWorld world(call.client);
  v1::CreateWorldRequest request;
  request.set_name(world.name());
  request.set_paused(true);
  const auto created = CreateFromFile(call, call.words()[0], request);
  if (!created.ok()) return created.status();
  return StepAndPrint(call, world.name(), call.arguments.Count("ticks", 600));
}

}  // namespace physd::physctl
