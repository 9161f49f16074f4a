#include "server/sim/report.h"

#include "absl/strings/str_cat.h"
#include "server/codec/body.h"
#include "server/sim/describe.h"
#include "server/sim/profile.h"

namespace physd::server {
namespace {

void AddWarnings(uint64_t tick, const v1::BatchFinished& outcome,
                 std::vector<std::string>& warnings) {
  if (outcome.code() != 0) {
    warnings.push_back(absl::StrCat(
        "tick ", tick, ": commands were refused: ", outcome.message()));
  }
  for (const std::string& warning : outcome.warnings()) {
    warnings.push_back(absl::StrCat("tick ", tick, ": ", warning));
  }
}

}  // namespace

void ForEachMovableBody(const World& world,
                        absl::FunctionRef<void(const BodyState&)> visit) {
  for (const BodyId id : world.BodyIds()) {
    if (world.FindProperties(id)->type == BodyType::kStatic) continue;
    visit(*world.GetState(id));
  }
}

void WriteSummary(const Simulation& simulation, v1::StepReport* report) {
  report->set_tick(simulation.world().tick());
  report->set_step_seconds(simulation.profile().step_seconds());
  report->set_state_hash(simulation.StateHash());
}

void DescribeOnRequest(const Simulation& simulation,
                       const v1::GetWorldRequest& request, v1::World* message) {
  if (request.include_state_hash())
    message->set_state_hash(simulation.StateHash());
  if (request.include_game_state()) {
    const auto& values = simulation.model().game_state().values();
    *message->mutable_game_state() = {values.begin(), values.end()};
  }
  if (request.include_costliest())
    DescribeCostliestBodies(simulation.model(), message->mutable_profile());
}

void WriteReport(const Simulation& simulation,
                 std::span<const TimedEvent> events, v1::StepReport* report) {
  WriteSummary(simulation, report);
  ForEachMovableBody(simulation.world(), [report](const BodyState& state) {
    WriteState(state, report->add_bodies());
  });
  Describe(events, report->mutable_events());
}

std::vector<std::string> WarningsIn(std::span<const TimedEvent> events) {
  std::vector<std::string> warnings;
  for (const auto& [tick, what, serial, synthetic] : events) {
    if (const auto* outcome = std::get_if<BatchOutcome>(&what)) {
      AddWarnings(tick, **outcome, warnings);
    } else if (const auto* overlap =
                   std::get_if<DeepOverlap>(std::get_if<Event>(&what))) {
      warnings.push_back(
          absl::StrCat("tick ", tick, ": bodies ", Number(overlap->pair.body_a),
                       " and ", Number(overlap->pair.body_b),
                       " start deep inside each other, by ", overlap->depth));
    } else if (const auto* lost =
                   std::get_if<BodyLost>(std::get_if<Event>(&what))) {
      warnings.push_back(absl::StrCat(
          "tick ", tick, ": body ", Number(lost->body),
          lost->non_finite ? " went non-finite" : " left the world's bounds",
          ", and is disabled"));
    }
  }
  return warnings;
}

}  // namespace physd::server
