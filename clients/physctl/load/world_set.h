#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_WORLD_SET_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_WORLD_SET_H_

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "clients/physctl/load/plan.h"
#include "physd/client.h"

namespace physd::physctl::load {

// "2/" for a world of shard 2, and empty outside a fleet.
std::string ShardPrefix(const std::string& world);

// The worlds of a run. It renews their leases, and deletes them at the end.
class WorldSet {
 public:
  WorldSet(const Client& client, const Plan& plan);
  ~WorldSet();

  // Makes them all, paused.
  absl::Status Create();
  absl::Status Resume();
  // Adds each world that it could pause to `paused`, by name.
  absl::Status Pause(std::map<std::string, v1::World>& paused);

  // As they were made.
  const std::vector<v1::World>& worlds() const { return worlds_; }
  // The ids of the scene's bodies that are not static.
  const std::vector<uint64_t>& movers() const { return movers_; }

 private:
  // Returns the first failure. It gives up on a shard that does not answer.
  absl::Status ForEach(
      const std::function<absl::Status(const std::string&)>& call);
  void RenewLeases(const std::stop_token& stop);

  const Client& client_;
  const Plan& plan_;
  // The renewer reads `worlds_` while Create adds to it.
  std::mutex mutex_;
  std::vector<v1::World> worlds_;
  std::vector<uint64_t> movers_;
  std::jthread renewer_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_WORLD_SET_H_
