#ifndef PHYSD_EMBEDDED_PREDICTION_FRAME_WORLD_H_
#define PHYSD_EMBEDDED_PREDICTION_FRAME_WORLD_H_

#include <cstdint>
#include <map>
#include <utility>

#include "absl/status/status.h"
#include "physd/v1/frame.pb.h"
#include "server/sim/context.h"
#include "server/sim/id_set.h"
#include "server/sim/simulation.h"

namespace physd::embedded {

// A world that is put together from frames, and is itself never stepped. Only
// some bodies move in a copy that is. The rest are obstacles: kinematic, and at
// rest.
class FrameWorld {
 public:
  // `own` is the player's body, and dynamic bodies within `radius` of it move
  // too.
  FrameWorld(World world, const server::Context& context, BodyId own,
             double radius)
      : simulation_(server::Model(std::move(world), context)),
        own_(own),
        radius_(radius) {}

  // The world may be given any id that a daemon could have assigned.
  static Progress ProgressAt(uint64_t tick) {
    return {tick, kMostProgress / 2, kMostProgress / 2, kMostProgress / 2};
  }

  const server::Simulation& simulation() const { return simulation_; }
  bool Moves(BodyId id) const;

  absl::Status Apply(const v1::Frame& frame);

 private:
  struct Entry {
    // As the daemon has it, with its pose and states.
    v1::Body message;
    bool moves = true;
    // Whether the world is behind the message in its pose and states, or in
    // all.
    bool stale = true;
    bool redefined = true;
  };

  absl::Status Run(const server::Commands& commands);
  void PlanRemovals(const v1::Frame& frame, server::Commands& commands);
  void PlanAdditions(const v1::Frame& frame, server::Commands& commands);
  absl::Status Redefine(const v1::Frame& frame);
  void TakeStates(const v1::Frame& frame);
  void TakePoses(const v1::Poses& poses);
  void PlanSleep(server::Commands& commands) const;
  // Returns the body's entry, or null if there is none.
  Entry* MarkStale(uint64_t id);
  bool ShouldMove(const v1::Body& body) const;
  absl::Status CatchUp(Entry& entry, server::Commands& commands);

  server::Simulation simulation_;
  const BodyId own_;
  const double radius_;
  std::map<uint64_t, Entry> bodies_;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_FRAME_WORLD_H_
