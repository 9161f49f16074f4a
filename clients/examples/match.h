#ifndef PHYSD_CLIENTS_EXAMPLES_MATCH_H_
#define PHYSD_CLIENTS_EXAMPLES_MATCH_H_

#include <array>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "clients/examples/arena.h"
#include "physd/client.h"

namespace arena {

struct Score {
  int shots = 0;
  // Shots that reached the player they were aimed at, and those that met
  // someone or something else on the way.
  int hits = 0;
  int blocked = 0;
  // Shots that passed through where the shooter saw a hitbox.
  int unfair_misses = 0;
};

// The game's rules. Bots stand in for players, who see the world 100 ms late.
class Match {
 public:
  explicit Match(std::string world);

  void Observe(const physd::v1::Frame& frame);
  uint64_t tick() const { return tick_; }

  // The players' moves, and their hitboxes' animation, for the next tick.
  void WriteCommands(physd::v1::ApplyCommandsRequest& request);
  // Returns whom each shot is aimed at.
  std::vector<int> WriteShots(physd::v1::QueryWorldRequest& request);
  void Judge(const std::vector<int>& targets,
             const physd::v1::QueryWorldResponse& response);

  const Score& score() const { return score_; }

 private:
  // Of the players and their hitboxes, by id.
  using Places = std::vector<Point>;

  double Any(double most) {
    return std::uniform_real_distribution(-most, most)(random_);
  }
  void MovePlayer(int player, physd::v1::ApplyCommandsRequest& request);

  std::string world_;
  std::mt19937 random_{1};
  uint64_t tick_ = 0;
  Places places_;
  // By tick.
  std::map<uint64_t, Places> seen_;
  std::array<Point, kPlayers> velocities_;
  Score score_;
};

}  // namespace arena

#endif  // PHYSD_CLIENTS_EXAMPLES_MATCH_H_
