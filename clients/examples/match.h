#ifndef PHYSD_CLIENTS_EXAMPLES_MATCH_H_
#define PHYSD_CLIENTS_EXAMPLES_MATCH_H_

#include <array>
#include <cstdint>
#include <map>
#include <random>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/examples/arena.h"
#include "physd/mirror.h"
#include "physd/v1/command.pb.h"
#include "physd/v1/query.pb.h"

namespace arena {

struct Score {
  int shots = 0;
  // Shots that reached the player they were aimed at, and those that met
  // someone or something else on the way.
  int hits = 0;
  int blocked = 0;
  // Shots that passed through where the shooter saw a hitbox.
  int unfair_misses = 0;
  // Shots at a tick that the world no longer remembers.
  int too_old = 0;
};

// The game's rules. Bots stand in for players, who see the world 100 ms late.
class Match {
 public:
  void Observe(const physd::Mirror& mirror);

  // The players' moves, and their hitboxes' animation, for the next tick.
  physd::v1::ApplyCommandsRequest NextCommands();
  // Each call of this is followed by one of Judge, with its answer.
  physd::v1::QueryWorldRequest NextShots();
  absl::Status Judge(
      const absl::StatusOr<physd::v1::QueryWorldResponse>& answer);

  const Score& score() const { return score_; }

 private:
  double Any(double most) {
    return std::uniform_real_distribution(-most, most)(random_);
  }
  void MovePlayers(physd::v1::MoveCharacters& moves);
  void SwingHitboxes(physd::v1::SetKinematicTargets& targets) const;

  std::mt19937 random_{1};
  uint64_t tick_ = 0;
  // By tick.
  std::map<uint64_t, physd::PackedPoses> seen_;
  // Whom each of the latest shots is aimed at.
  std::vector<int> targets_;
  std::array<Point, kPlayers> velocities_;
  Score score_;
};

}  // namespace arena

#endif  // PHYSD_CLIENTS_EXAMPLES_MATCH_H_
