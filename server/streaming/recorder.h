#ifndef PHYSD_SERVER_STREAMING_RECORDER_H_
#define PHYSD_SERVER_STREAMING_RECORDER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "physd/v1/query.pb.h"
#include "physd/v1/snapshot.pb.h"
#include "server/formats/recording.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/memory_budget.h"
#include "server/sim/command_log.h"
#include "server/sim/simulation.h"
#include "server/streaming/outbox.h"
#include "server/streaming/publisher.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// Streams recordings of one world: a snapshot, and then the command log and
// what clients have read.
class Recorder final : public WorldObserver {
 public:
  Recorder(const Simulation& simulation, const Publisher& publisher,
           MemoryBudget& memory)
      : simulation_(simulation), publisher_(publisher), memory_(memory) {}

  bool empty() const { return readers_.empty(); }

  // The world's changes must have been taken.
  void Add(std::shared_ptr<Subscription> subscription);
  void AddQuery(const v1::QueryWorldRequest& request);
  // Sends what has happened. If that `may_wait`, it goes ten times a second.
  void Continue(bool may_wait);

  void OnLogEntry(const LogEntry& entry) override;
  void OnChanges(const Publication& publication) override;
  void OnReplacing() override;
  void OnClose(const absl::Status& reason) override;

 private:
  struct Reader {
    std::shared_ptr<Subscription> subscription;
    std::string unsent;
  };

  v1::RecordedRead ReadOfNow(uint64_t subscription) const;
  // Writes the starts and ends that lead from `known` to the world's present
  // subscriptions, which it returns.
  std::set<uint64_t> WriteSubscriptions(std::set<uint64_t> known,
                                        RecordingWriter& writer) const;
  void Send(Reader& reader) const;

  const Simulation& simulation_;
  const Publisher& publisher_;
  MemoryBudget& memory_;
  std::vector<Reader> readers_;
  // Present while there are readers.
  std::optional<RecordingWriter> writer_;
  // The subscriptions that the recordings show as open.
  std::set<uint64_t> subscriptions_;
  uint64_t membership_version_ = 0;
  Time next_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_RECORDER_H_
