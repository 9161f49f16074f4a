#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <string>

#include "absl/strings/str_format.h"
#include "server/program/commands.h"
#include "server/program/flags.h"
#include "server/program/reporter.h"
#include "server/scene/describe.h"
#include "server/scene/scene_file.h"
#include "server/scene/simulation.h"
#include "server/scene/write_messages.h"

namespace physd::program {
namespace {

struct SimulateOptions {
  std::string file;
  int64_t ticks = 600;
  // Zero is only after the last tick.
  int64_t every = 0;
  int64_t threads = 0;
  bool json = false;
  bool profile = false;
  bool meshes_as_static = false;
};

// Prints the first warnings, and counts the rest.
class WarningPrinter {
 public:
  explicit WarningPrinter(std::string file) : file_(std::move(file)) {}

  ~WarningPrinter() {
    if (count_ <= kMostPrinted) return;
    absl::FPrintF(stderr, "physd: %s: %d more warnings\n", file_,
                  count_ - kMostPrinted);
  }

  template <typename Lines>
  void Print(const Lines& warnings) {
    for (const std::string& warning : warnings) {
      if (++count_ > kMostPrinted) continue;
      absl::FPrintF(stderr, "physd: %s: warning: %s\n", file_, warning);
    }
  }

 private:
  static constexpr int64_t kMostPrinted = 100;

  std::string file_;
  int64_t count_ = 0;
};

absl::StatusOr<std::unique_ptr<scene::Simulation>> LoadSimulation(
    const SimulateOptions& options, WarningPrinter& warnings) {
  const absl::StatusOr<gltf::Imported> imported = scene::ReadSceneFile(
      options.file, {.meshes_as_static = options.meshes_as_static});
  if (!imported.ok()) return imported.status();
  warnings.Print(imported->warnings);
  v1::CreateWorldResponse loaded;
  auto simulation = scene::Simulation::Load(imported->scene, loaded);
  warnings.Print(loaded.warnings());
  return simulation;
}

void FinishReport(const scene::Simulation& simulation, bool with_profile,
                  Reporter& reporter) {
  v1::BodyState body;
  scene::ForEachMovableBody(simulation.world(), [&](const BodyState& state) {
    scene::WriteState(state, &body);
    reporter.Add(body);
  });
  v1::StepReport summary;
  scene::WriteSummary(simulation, &summary);
  if (with_profile) *summary.mutable_profile() = simulation.profile();
  reporter.End(summary);
}

int StepAndReport(scene::Simulation& simulation, const SimulateOptions& options,
                  Reporter& reporter) {
  const std::unique_ptr<Executor> pool =
      MakeThreadPool(static_cast<int>(options.threads));
  const int64_t every = options.every == 0 ? options.ticks : options.every;
  for (int64_t tick = 0; tick < options.ticks;) {
    const int64_t report_tick = std::min(tick + every, options.ticks);
    reporter.Begin(report_tick);
    for (; tick < report_tick; ++tick) {
      simulation.Step(pool.get());
      simulation.model().TakeChanges();
    }
    FinishReport(simulation, options.profile, reporter);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      std::perror("physd: cannot write the output");
      return kFailure;
    }
  }
  return 0;
}

int RunSimulation(const SimulateOptions& options) {
  WarningPrinter warnings(options.file);
  const auto simulation = LoadSimulation(options, warnings);
  if (!simulation.ok()) {
    absl::FPrintF(stderr, "physd: %s: %s\n", options.file,
                  simulation.status().message());
    return kFailure;
  }
  // The parsed scene's pages lie among the world's, and would stay resident.
  malloc_trim(0);
  const std::unique_ptr<Reporter> reporter =
      options.json ? MakeJsonReporter() : MakeTextReporter();
  (*simulation)->model().DivertEvents([&](const scene::TimedEvent& event) {
    warnings.Print(scene::WarningsIn({&event, 1}));
    v1::Event message;
    scene::Describe(event, &message);
    reporter->Add(message);
  });
  return StepAndReport(**simulation, options, *reporter);
}

}  // namespace

int Simulate(std::span<char*> arguments) {
  constexpr int64_t kMostTicks = 1'000'000'000'000;
  SimulateOptions options;
  const Usage usage = {
      "simulate",
      "FILE",
      "Steps a scene (.json, .gltf or .glb) as fast as possible, with no "
      "server.",
      {{"ticks", "N", "take N steps (default: 600)",
        CountFlag{&options.ticks, 1, kMostTicks}},
       {"every", "K", "report after every K-th tick, not just the last",
        CountFlag{&options.every, 0, kMostTicks}},
       ThreadsFlag(options.threads),
       {"json", "", "print each report as one line of protobuf JSON",
        &options.json},
       {"profile", "", "add each phase's time, and counts of the work",
        &options.profile},
       {"meshes-as-static", "",
        "load a glTF with no physics as static geometry",
        &options.meshes_as_static}}};
  if (const std::optional<int> exit =
          ParseFlags(usage, arguments, &options.file)) {
    return *exit;
  }
  return RunSimulation(options);
}

}  // namespace physd::program
