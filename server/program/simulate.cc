#include <malloc.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "server/base/files.h"
#include "server/codec/body.h"
#include "server/formats/import/scene_file.h"
#include "server/formats/snapshot.h"
#include "server/program/command_line.h"
#include "server/program/commands.h"
#include "server/program/machine.h"
#include "server/program/problems.h"
#include "server/program/reporter.h"
#include "server/sim/describe.h"
#include "server/sim/profile.h"
#include "server/sim/report.h"
#include "server/sim/scene_loader.h"
#include "server/sim/simulation.h"

namespace physd::program {
namespace {

// Prints the first warnings, and counts the rest.
class WarningPrinter {
 public:
  explicit WarningPrinter(std::string file) : file_(std::move(file)) {}

  ~WarningPrinter() {
    if (count_ <= kMostPrinted) return;
    PrintProblem("%s: %d more warnings", file_, count_ - kMostPrinted);
  }

  template <typename Lines>
  void Print(const Lines& warnings) {
    for (const std::string& warning : warnings) {
      if (++count_ > kMostPrinted) continue;
      PrintProblem("%s: warning: %s", file_, warning);
    }
  }

 private:
  static constexpr int64_t kMostPrinted = 100;

  std::string file_;
  int64_t count_ = 0;
};

absl::StatusOr<server::Restored> LoadSimulation(const SimulateOptions& options,
                                                WarningPrinter& warnings) {
  absl::StatusOr<std::string> content = server::ReadWholeFile(options.file);
  if (!content.ok()) return content.status();
  server::Context context = {.limits = server::Limits::Widest()};
  context.limits.contacts = options.contacts;
  context.limits.decoded_mib = UsableMemoryBytes() >> 21;
  context.limits.nesting = server::Limits().nesting;
  v1::CreateWorldResponse loaded;
  const absl::Cleanup print_warnings = [&] {
    warnings.Print(loaded.warnings());
  };
  if (server::IsSnapshot(*content))
    return server::ReadSnapshot(*content, loaded, context);

  const absl::StatusOr<gltf::Imported> imported = server::ParseSceneFile(
      options.file, *std::exchange(content, ""),
      {.meshes_as_static = options.meshes_as_static}, context);
  if (!imported.ok()) return imported.status();
  warnings.Print(imported->warnings);
  auto simulation = server::LoadScene(imported->scene, loaded, context);
  if (!simulation.ok()) return simulation.status();
  return server::Restored{*std::move(simulation)};
}

// An earlier file of that name stays until the new one is whole.
int SaveSnapshot(const server::Simulation& simulation,
                 const std::string& path) {
  const absl::StatusOr<std::string> snapshot =
      server::WriteSnapshot(simulation);
  if (!snapshot.ok()) {
    PrintProblem("%s: cannot be written: %s", path,
                 snapshot.status().message());
    return kFailure;
  }
  const std::string partial = path + ".partial";
  std::ofstream file(partial, std::ios::binary);
  file << *snapshot;
  file.close();
  if (file && std::rename(partial.c_str(), path.c_str()) == 0) return 0;
  PrintProblem("%s: cannot be written: %s", path, std::strerror(errno));
  std::remove(partial.c_str());
  return kFailure;
}

bool DiffersFromExpected(const v1::Event& event) {
  return event.batch_finished().code() ==
         static_cast<int>(absl::StatusCode::kDataLoss);
}

void FinishReport(const server::Simulation& simulation, bool with_profile,
                  Reporter& reporter) {
  v1::BodyState body;
  server::ForEachMovableBody(simulation.world(), [&](const BodyState& state) {
    server::WriteState(state, &body);
    reporter.Add(body);
  });
  v1::StepReport summary;
  server::WriteSummary(simulation, &summary);
  if (with_profile) {
    *summary.mutable_profile() = simulation.profile();
    server::DescribeCostliestBodies(simulation.model(),
                                    summary.mutable_profile());
  }
  reporter.End(summary);
}

int StepAndReport(const server::Restored& start, const SimulateOptions& options,
                  Reporter& reporter) {
  constexpr uint64_t kDefaultTicks = 600;
  server::Simulation& simulation = *start.simulation;
  const std::unique_ptr<Executor> pool =
      MakeThreadPool(static_cast<int>(options.threads));
  uint64_t tick = simulation.world().tick();
  const uint64_t end =
      options.ticks > 0 ? tick + options.ticks
                        : start.recorded_until.value_or(tick + kDefaultTicks);
  do {
    const uint64_t report_tick =
        options.every == 0 ? end
                           : std::min<uint64_t>(tick + options.every, end);
    reporter.Begin(report_tick);
    for (; tick < report_tick; ++tick) {
      if (const auto stepped = simulation.Step(pool.get()); !stepped.ok()) {
        PrintProblem("%s: tick %d: %s", options.file, tick + 1,
                     stepped.status().message());
        return kFailure;
      }
      simulation.model().TakeChanges();
    }
    // A recording may end with edits that no step has seen.
    if (tick == start.recorded_until) simulation.ApplyDueBatches();
    simulation.model().TakeChanges();
    FinishReport(simulation, options.profile, reporter);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      std::perror("physd: cannot write the output");
      return kFailure;
    }
  } while (tick < end);
  return options.snapshot_out.empty()
             ? 0
             : SaveSnapshot(simulation, options.snapshot_out);
}

int RunSimulation(const SimulateOptions& options) {
  WarningPrinter warnings(options.file);
  const auto start = LoadSimulation(options, warnings);
  if (!start.ok()) {
    PrintProblem("%s: %s", options.file, start.status().message());
    return kFailure;
  }
  // The parsed scene's pages lie among the world's, and would stay resident.
  malloc_trim(0);
  const std::unique_ptr<Reporter> reporter =
      options.json ? MakeJsonReporter()
                   : MakeTextReporter(start->simulation->world().tick());
  bool differs = false;
  start->simulation->model().DivertEvents([&](const server::TimedEvent& event) {
    warnings.Print(server::WarningsIn({&event, 1}));
    v1::Event message;
    server::Describe(event, &message);
    reporter->Add(message);
    differs |= DiffersFromExpected(message);
  });
  const int status = StepAndReport(*start, options, *reporter);
  return differs ? kFailure : status;
}

}  // namespace

int Simulate(std::span<char*> arguments) {
  SimulateOptions options;
  if (const std::optional<int> exit = ParseSimulateFlags(arguments, options))
    return *exit;
  return RunSimulation(options);
}

}  // namespace physd::program
