#ifndef PHYSD_SERVER_STREAMING_RECORDER_H_
#define PHYSD_SERVER_STREAMING_RECORDER_H_

#include <memory>
#include <string>
#include <vector>

#include "server/formats/recording.h"
#include "server/formats/snapshot.h"
#include "server/scheduling/clock.h"
#include "server/sim/simulation.h"
#include "server/streaming/outbox.h"

namespace physd::server {

// Streams recordings of one world. The world's changes must have been taken.
class Recorder {
 public:
  explicit Recorder(server::Simulation& simulation) : simulation_(simulation) {}

  bool empty() const { return listeners_.empty(); }
  void Add(std::shared_ptr<Subscription> seat);
  // Sends what has happened. If that `may_wait`, it goes ten times a second.
  void Continue(bool may_wait);
  void Log(const LogEntry& entry) {
    if (!empty()) writer_.Add(entry);
  }
  void Close(const absl::Status& status);

 private:
  struct Listener {
    std::shared_ptr<Subscription> seat;
    std::string unsent;
  };

  server::Simulation& simulation_;
  std::vector<Listener> listeners_;
  RecordingWriter writer_;
  Time next_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_RECORDER_H_
