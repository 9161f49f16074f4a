#ifndef PHYSD_SERVER_DURABILITY_CHECKPOINTER_H_
#define PHYSD_SERVER_DURABILITY_CHECKPOINTER_H_

#include <atomic>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "server/durability/contents.h"
#include "server/durability/storage/stored.pb.h"
#include "server/durability/store_writer.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/services.h"

namespace physd::server {

// Replaces a world's journal with a snapshot, once replaying it would take
// long.
class Checkpointer {
 public:
  Checkpointer(Services& services, const Contents& contents,
               StoreWriter& writer)
      : services_(services), contents_(contents), writer_(writer) {}
  ~Checkpointer() { Abandon(); }

  // What a recovery would take, beyond loading the checkpoint, has grown.
  void AddReplayTime(Seconds time) { replay_time_ += time; }
  void Request() { replay_time_ = Seconds::max(); }
  bool due() const;

  // These add it to the writer's next edit. `snapshot` is of the world as it
  // is.
  absl::Status MakeNow();
  void Put(std::string snapshot);

  // Copies the world, whose edits must all have been submitted, and does the
  // rest on another thread.
  void StartInBackground(const std::string& name,
                         const std::shared_ptr<CostMeter>& meter);
  // Sees that the one under way is not stored.
  void Abandon();

 private:
  struct Copy;

  storage::Checkpoint Head() const;

  Services& services_;
  const Contents& contents_;
  StoreWriter& writer_;
  Seconds replay_time_{};
  // What the last one took. The other thread sets it too.
  const std::shared_ptr<std::atomic<Seconds>> last_time_ =
      std::make_shared<std::atomic<Seconds>>();
  std::weak_ptr<Copy> under_way_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_DURABILITY_CHECKPOINTER_H_
