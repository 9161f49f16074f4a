#ifndef PHYSD_SERVER_HOSTING_LIFECYCLE_H_
#define PHYSD_SERVER_HOSTING_LIFECYCLE_H_

#include <future>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "physd/v1/world.pb.h"
#include "server/durability/contents.h"
#include "server/hosting/mailbox.h"
#include "server/hosting/registry.h"
#include "server/hosting/world_options.h"
#include "server/scheduling/call.h"
#include "server/scheduling/services.h"

namespace physd::server {

// Creates and deletes the daemon's worlds, and deletes or pauses those whose
// lease has run out. Thread-safe.
class Lifecycle {
 public:
  Lifecycle(Services& services, Registry& registry)
      : services_(services), registry_(registry) {}

  // Why it would refuse any new world.
  absl::Status CheckRoom() const;
  // To refuse quickly, before the world is built. Create checks the name again.
  absl::Status Check(const WorldOptions& options) const;

  void Create(const WorldOptions& options, Contents contents,
              v1::World* description, Done done);
  // Puts a world that is ready into service. False if the daemon is stopping.
  bool Open(const std::shared_ptr<Mailbox>& mailbox);
  // Calls `done` once the world has closed.
  void Delete(const Address& address, Done done);

  // Closes the registry and starts to close each world, which is stored if
  // there is a store. Each future is ready when its world has been.
  std::vector<std::future<void>> CloseAll();

 private:
  void Remove(const std::shared_ptr<Mailbox>& mailbox, Done done);
  void DeleteDamaged(const std::string& name, Done done);
  void WatchLease(const std::shared_ptr<Mailbox>& mailbox);
  void ExpireLease(const std::shared_ptr<Mailbox>& mailbox);
  void PauseLapsed(const std::shared_ptr<Mailbox>& mailbox);

  Services& services_;
  Registry& registry_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_LIFECYCLE_H_
