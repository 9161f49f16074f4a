#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_WORLD_SET_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_WORLD_SET_H_

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "clients/physctl/load/results/world_reading.h"
#include "clients/physctl/load/streams/shard_context.h"

namespace physd::physctl::load {

// A run's worlds on one daemon. It renews their leases, and deletes them at the
// end. A method that calls the daemon returns the first failure, and gives up
// once the daemon does not answer.
class WorldSet {
 public:
  explicit WorldSet(const ShardContext& context);
  ~WorldSet();

  void Add(const v1::World& world);
  absl::Status Resume();
  // These two add a reading of each world that they could reach.
  absl::Status Read(WorldReadings& readings);
  absl::Status Pause(WorldReadings& readings);
  // After a loss, pauses the worlds that are left, and makes the others again,
  // which it counts in `remade`.
  absl::Status Recover(int& remade);

  // As they were made or recovered, and so paused.
  const std::vector<v1::World>& worlds() const { return worlds_; }

 private:
  absl::Status ForEach(
      const std::function<absl::Status(const std::string&)>& call);
  absl::StatusOr<v1::World> Pause(const std::string& world) const;
  void RenewLeases(const std::stop_token& stop);

  const Client& client_;
  const v1::CreateWorldRequest& creation_;
  // The renewer reads `worlds_` while others change it.
  std::mutex mutex_;
  std::vector<v1::World> worlds_;
  std::jthread renewer_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_WORLD_SET_H_
