#ifndef PHYSD_EMBEDDED_PREDICTION_UPDATE_QUEUE_H_
#define PHYSD_EMBEDDED_PREDICTION_UPDATE_QUEUE_H_

#include <cstdint>
#include <map>
#include <optional>

#include "physd/v1/player.pb.h"

namespace physd::embedded {

// Puts a player's updates in order, whatever the transport did to them. Times
// are in seconds.
class UpdateQueue {
 public:
  // An update, and how many bytes of its stretch were given out before.
  struct Next {
    v1::PlayerUpdate update;
    uint64_t known = 0;
  };

  // Goes on from an update that has a start.
  void Restart(uint64_t position, double time);
  void Push(v1::PlayerUpdate update, double time);
  std::optional<Next> Pop(double time);
  // Whether an update has been missing for too long to be merely late.
  bool HasGap(double time) const;

 private:
  // Absent until a start has come.
  std::optional<uint64_t> position_;
  // By position.
  std::multimap<uint64_t, v1::PlayerUpdate> early_;
  // Since when those have waited with nothing given out.
  double stuck_since_ = 0;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_PREDICTION_UPDATE_QUEUE_H_
