#ifndef PHYSD_EMBEDDED_PREDICTION_COMMAND_FOLLOWER_H_
#define PHYSD_EMBEDDED_PREDICTION_COMMAND_FOLLOWER_H_

#include <cstdint>
#include <map>
#include <memory>

#include "absl/status/statusor.h"
#include "embedded/prediction/follower.h"
#include "server/frames/player_log.h"
#include "server/sim/context.h"

namespace physd::embedded {

// Loads a snapshot, and then does what the daemon's log says. The hashes in the
// log show that it has the same bits.
class CommandFollower final : public Follower {
 public:
  static absl::StatusOr<std::unique_ptr<Follower>> Start(
      const v1::PlayerStart& start, uint32_t player,
      const server::Context& context);

  CommandFollower(server::Simulation simulation, const v1::PlayerStart& start,
                  uint32_t player);

  uint64_t tick() const override { return simulation_.world().tick(); }
  const server::Simulation& simulation() const override { return simulation_; }
  bool exact() const override { return true; }
  bool Predicts(BodyId /*id*/) const override { return true; }
  absl::Status Follow(const v1::PlayerUpdate& update, uint64_t known,
                      News& news) override;
  void Rewind(server::Simulation& copy) const override { copy = simulation_; }
  void GuessInputs(uint64_t tick, server::Commands& commands) const override;

 private:
  absl::Status Accept(v1::ApplyCommandsRequest batch, News& news);
  absl::Status Step(uint64_t steps, News& news);
  void TakeNews(News& news);

  server::Simulation simulation_;
  server::PlayerLogReader reader_;
  const uint32_t player_;
  // The latest of each other player, with the first step that saw it as its
  // tick.
  std::map<uint32_t, v1::ApplyCommandsRequest> others_;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_COMMAND_FOLLOWER_H_
