#ifndef PHYSD_SERVER_RUNTIME_RECORDER_H_
#define PHYSD_SERVER_RUNTIME_RECORDER_H_

#include <memory>
#include <string>
#include <vector>

#include "server/runtime/clock.h"
#include "server/runtime/feed.h"
#include "server/scene/simulation.h"

namespace physd::runtime {

// Streams recordings of one world. The world's changes must have been taken.
class Recorder {
 public:
  explicit Recorder(scene::Simulation& simulation) : simulation_(simulation) {}

  bool empty() const { return listeners_.empty(); }
  void Add(std::shared_ptr<Seat> seat);
  // Sends what has happened. If that `may_wait`, it goes ten times a second.
  void Continue(bool may_wait);
  void Close(const absl::Status& status);

 private:
  struct Listener {
    std::shared_ptr<Seat> seat;
    std::string unsent;
  };

  scene::Simulation& simulation_;
  std::vector<Listener> listeners_;
  Time next_;
};

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_RECORDER_H_
