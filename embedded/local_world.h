#ifndef PHYSD_EMBEDDED_LOCAL_WORLD_H_
#define PHYSD_EMBEDDED_LOCAL_WORLD_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "physd/v1/world_service.pb.h"
#include "server/formats/initial_state.h"
#include "server/formats/saves.h"
#include "server/sim/simulation.h"

namespace physd::embedded {

// A world in this process. It is like a paused one in the daemon: it steps only
// by call.
class LocalWorld {
 public:
  LocalWorld(std::string name, uint64_t epoch, server::Simulation simulation,
             server::InitialState start)
      : name_(std::move(name)),
        epoch_(epoch),
        simulation_(std::move(simulation)),
        start_(std::move(start)) {}

  uint64_t epoch() const { return epoch_; }
  server::Simulation& simulation() { return simulation_; }
  server::Saves& saves() { return saves_; }
  server::InitialState& start() { return start_; }
  // A save or, with no name, the present: ready to be copied or written.
  absl::StatusOr<const server::Simulation*> StateAt(const std::string& save);
  void Describe(v1::World& message) const;

  // Adds what the steps changed to `changes`, after the events of the edits
  // before them.
  absl::Status Step(int ticks, server::Changes& changes);
  void WriteFrame(const server::Changes& changes, bool velocities,
                  v1::Frame& frame) const;
  // Assigning a copy reuses the world's memory, which suits rollback.
  void Restore(const server::Simulation& source, uint64_t epoch);

  // The whole world at a subscription's first call, and then what has changed
  // since the last.
  std::optional<v1::Frame> NextFrame(uint64_t subscription, bool velocities);
  void Unsubscribe(uint64_t subscription) { subscribers_.erase(subscription); }

 private:
  struct Subscriber {
    v1::WholeReason whole = v1::WHOLE_REASON_FIRST;
    server::Changes owed;
  };

  // Takes the model's changes, and owes them to each subscriber.
  server::Changes Publish();
  void PublishEdits();

  const std::string name_;
  uint64_t epoch_;
  uint64_t sequence_ = 1;
  server::Simulation simulation_;
  server::InitialState start_;
  server::Saves saves_;
  // For the next call's steps.
  std::vector<server::TimedEvent> edit_events_;
  std::map<uint64_t, Subscriber> subscribers_;
};

// Sets the fields of a v1::World that follow from its simulation.
void DescribeSimulation(const server::Simulation& simulation,
                        v1::World& message);

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_LOCAL_WORLD_H_
