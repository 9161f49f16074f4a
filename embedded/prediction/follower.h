#ifndef PHYSD_EMBEDDED_PREDICTION_FOLLOWER_H_
#define PHYSD_EMBEDDED_PREDICTION_FOLLOWER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "physd/v1/event.pb.h"
#include "physd/v1/player.pb.h"
#include "server/sim/id_set.h"
#include "server/sim/simulation.h"

namespace physd::embedded {

// What updates have told a predictor, besides the world's new state.
struct News {
  std::vector<v1::Event> events;
  // Of the player's own inputs.
  std::vector<v1::InputReceipt> receipts;
  server::IdSet<BodyId> teleported;
  bool structure_changed = false;
};

// Keeps a world as the daemon has confirmed it. After a failure, it needs a new
// start.
class Follower {
 public:
  virtual ~Follower() = default;

  virtual uint64_t tick() const = 0;
  virtual const server::Simulation& simulation() const = 0;
  // Whether that is the daemon's world bit for bit, with the batches that it
  // has queued.
  virtual bool exact() const = 0;
  // Otherwise the body stays where it was last confirmed.
  virtual bool Predicts(BodyId id) const = 0;

  // The first `known` bytes of the update's stretch have been followed already.
  virtual absl::Status Follow(const v1::PlayerUpdate& update, uint64_t known,
                              News& news) = 0;
  // Makes `copy` a world to predict from.
  virtual void Rewind(server::Simulation& copy) const = 0;
  // Adds the commands that others are expected to give for `tick`.
  virtual void GuessInputs(uint64_t tick, server::Commands& commands) const = 0;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_FOLLOWER_H_
