#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "google/protobuf/util/json_util.h"
#include "server/program/commands.h"
#include "server/program/flags.h"
#include "server/program/report_text.h"
#include "server/scene/describe.h"
#include "server/scene/scene_file.h"
#include "server/scene/simulation.h"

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

// Returns false if the output cannot be written.
bool Report(const scene::Simulation& simulation,
            const std::vector<scene::TimedEvent>& events,
            const SimulateOptions& options) {
  google::protobuf::Arena arena;
  auto* report = google::protobuf::Arena::CreateMessage<v1::StepReport>(&arena);
  scene::WriteReport(simulation, events, report);
  if (options.json) {
    if (options.profile) *report->mutable_profile() = simulation.profile();
    google::protobuf::util::JsonPrintOptions style;
    style.preserve_proto_field_names = true;
    std::string line;
    if (!MessageToJsonString(*report, &line, style).ok()) return false;
    std::puts(line.c_str());
  } else {
    PrintReport(*report);
    if (options.profile) PrintProfile(simulation.profile());
  }
  return std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
}

int RunSimulation(const SimulateOptions& options) {
  WarningPrinter warnings(options.file);
  const std::unique_ptr<Executor> pool =
      MakeThreadPool(static_cast<int>(options.threads));
  const auto simulation = LoadSimulation(options, warnings);
  if (!simulation.ok()) {
    absl::FPrintF(stderr, "physd: %s: %s\n", options.file,
                  simulation.status().message());
    return kFailure;
  }
  std::vector<scene::TimedEvent> events;
  for (int64_t tick = 1; tick <= options.ticks; ++tick) {
    (*simulation)->Step(pool.get());
    const scene::Changes changes = (*simulation)->model().TakeChanges();
    warnings.Print(scene::WarningsIn(changes.events));
    events.insert(events.end(), changes.events.begin(), changes.events.end());
    if (tick < options.ticks &&
        (options.every == 0 || tick % options.every != 0)) {
      continue;
    }
    if (!Report(**simulation, events, options)) {
      std::perror("physd: cannot write the output");
      return kFailure;
    }
    events.clear();
  }
  return 0;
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
