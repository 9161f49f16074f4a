#ifndef PHYSD_SERVER_SERVICE_WATCHING_H_
#define PHYSD_SERVER_SERVICE_WATCHING_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "physd/v1/stream.pb.h"
#include "server/hosting/hosting.h"
#include "server/hosting/mailbox.h"
#include "server/streaming/outbox.h"

namespace physd::server {

// A request to watch that has been checked, with its worlds found.
class Watch {
 public:
  // It fails if any world cannot be watched. One that has a cursor and is gone
  // counts as deleted, so that the others can resume.
  static absl::StatusOr<Watch> Plan(const Hosting& hosting,
                                    const v1::WatchWorldsRequest& request,
                                    const Outbox& outbox);

  // If `ordered`, each subscription waits for the writes that came before it.
  void Start(Outbox& outbox, bool ordered) const;

 private:
  struct Target {
    // Null if the world has been deleted.
    std::shared_ptr<Mailbox> mailbox;
    std::optional<v1::Cursor> cursor;
  };

  // As SubscriptionRequest has them.
  std::shared_ptr<const v1::WatchWorldsRequest> options_;
  std::vector<Target> targets_;
  uint64_t id_ = 0;
  bool in_place_ = false;
};

// A subscription whose world is told when its outbox has room, or has ended.
std::shared_ptr<Subscription> Subscribe(const std::shared_ptr<Mailbox>& mailbox,
                                        Outbox& outbox);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_WATCHING_H_
