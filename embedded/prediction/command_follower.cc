#include "embedded/prediction/command_follower.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "embedded/prediction/held_inputs.h"
#include "server/base/errors.h"
#include "server/formats/snapshot.h"
#include "server/sim/describe.h"

namespace physd::embedded {

absl::StatusOr<std::unique_ptr<Follower>> CommandFollower::Start(
    const v1::PlayerStart& start, uint32_t player,
    const server::Context& context) {
  v1::CreateWorldResponse loaded;
  auto restored =
      server::ReadSnapshot(start.snapshot(), loaded, context.ForStored());
  PHYSD_RETURN_IF_ERROR(InField("start.snapshot", restored.status()));
  if (!restored->exact) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the daemon's engine is not of revision ", kEngineRevision,
        ", as this one is, so the two would differ; use one release for both"));
  }
  return std::make_unique<CommandFollower>(std::move(*restored->simulation),
                                           start, player);
}

CommandFollower::CommandFollower(server::Simulation simulation,
                                 const v1::PlayerStart& start, uint32_t player)
    : simulation_(std::move(simulation)), reader_(start), player_(player) {
  simulation_.model().TakeChanges();
  for (const v1::LastBatch& last : start.last_batches()) {
    if (last.player() == 0 || last.player() == player) continue;
    others_[last.player()].ParseFromString(last.commands());
    others_[last.player()].set_tick(last.tick());
  }
}

absl::Status CommandFollower::Follow(const v1::PlayerUpdate& update,
                                     uint64_t known, News& news) {
  std::string_view log = update.log();
  log.remove_prefix(std::min<uint64_t>(known, log.size()));
  while (!log.empty()) {
    absl::StatusOr<server::PlayerLogRecord> record = reader_.Take(log, tick());
    if (!record.ok()) return record.status();
    PHYSD_RETURN_IF_ERROR(record->batch
                              ? Accept(*std::move(record->batch), news)
                              : Step(record->steps, news));
    if (record->hash &&
        *record->hash != static_cast<uint32_t>(simulation_.world().StateHash()))
      return absl::DataLossError(
          absl::StrCat("the hash of tick ", tick(), " is not the daemon's"));
  }
  TakeNews(news);
  return absl::OkStatus();
}

absl::Status CommandFollower::Accept(v1::ApplyCommandsRequest batch,
                                     News& news) {
  batch.set_if_late(v1::LATE_POLICY_APPLY_NOW);
  v1::ApplyCommandsResponse response;
  PHYSD_RETURN_IF_ERROR(simulation_.Apply(batch, response));
  if (batch.player() == 0) return absl::OkStatus();
  if (batch.player() == player_) {
    v1::InputReceipt& receipt = news.receipts.emplace_back();
    receipt.set_tick(batch.tick());
    receipt.set_next_tick(tick() + 1);
  } else {
    batch.set_tick(response.tick());
    others_[batch.player()] = std::move(batch);
  }
  return absl::OkStatus();
}

// The daemon ends a record after each step that is not idle, so a longer run of
// them is damage.
absl::Status CommandFollower::Step(uint64_t steps, News& news) {
  constexpr int kMostStepsInARecord = 16;
  for (int taken = 0; steps > 0; ++taken) {
    if (taken == kMostStepsInARecord)
      return absl::DataLossError(
          "the daemon's world was asleep, and this one is not");
    TakeNews(news);
    const uint64_t idle = std::min(steps, simulation_.IdleTicks());
    PHYSD_RETURN_IF_ERROR(idle > 0 ? simulation_.model().SkipTicks(idle)
                                   : simulation_.Step(nullptr).status());
    steps -= std::max<uint64_t>(idle, 1);
  }
  return absl::OkStatus();
}

void CommandFollower::TakeNews(News& news) {
  const server::Changes changes = simulation_.model().TakeChanges();
  for (const server::TimedEvent& event : changes.events)
    server::Describe(event, &news.events.emplace_back());
  news.teleported.Merge(changes.teleported);
  news.structure_changed |=
      !changes.colliders.empty() || !changes.height_fields.empty() ||
      std::ranges::any_of(changes.teleported, [&](BodyId id) {
        const BodyProperties* body = simulation_.world().FindProperties(id);
        return body != nullptr && body->type == BodyType::kStatic;
      });
}

void CommandFollower::GuessInputs(uint64_t tick,
                                  server::Commands& commands) const {
  for (const auto& [player, batch] : others_) {
    if (batch.tick() < tick)
      HoldExpiring(batch.commands(),
                   this->tick() - std::min(this->tick(), batch.tick()),
                   commands);
  }
}

}  // namespace physd::embedded
