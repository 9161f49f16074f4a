// A correction moves a body at once. So that the picture does not jump, the
// body is drawn with the old error, which then fades (Glenn Fiedler, "State
// Synchronization", 2015).
#ifndef PHYSD_EMBEDDED_PREDICTION_SMOOTHER_H_
#define PHYSD_EMBEDDED_PREDICTION_SMOOTHER_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "embedded/pose_table.h"
#include "server/sim/id_set.h"

namespace physd::embedded {

class Smoother {
 public:
  void Clear() { errors_.clear(); }
  void Forget(BodyId id) { errors_.erase(id); }
  // A body that was predicted to be at `was` is at `is`. Beyond `snap_distance`
  // it jumps.
  void Correct(BodyId id, const Pose& was, const Pose& is,
               double snap_distance);
  // Keeps this share of each error.
  void Fade(double kept);

  // The poses at `share` of the way from `before` to `after`, with their
  // errors. Those that `jumped` in between stay where they were.
  void Draw(const PoseTable& before, const PoseTable& after, double share,
            const server::IdSet<BodyId>& jumped, PoseTable& drawn) const;

 private:
  // What is added to a body's position, and the turn in world axes that follows
  // its rotation.
  absl::flat_hash_map<BodyId, Pose> errors_;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_SMOOTHER_H_
