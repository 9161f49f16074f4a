#ifndef PHYSD_SERVER_RUNTIME_WATCHING_H_
#define PHYSD_SERVER_RUNTIME_WATCHING_H_

#include <memory>

#include "absl/status/status.h"
#include "physd/v1/stream.pb.h"
#include "server/runtime/directory.h"
#include "server/runtime/feed.h"

namespace physd::runtime {

// Subscribes the feed to all of the request's worlds, or to none. With
// `in_order` it waits for the writes that were posted before.
absl::Status StartWatching(Directory& directory,
                           const v1::WatchWorldsRequest& request, Feed& feed,
                           bool in_order);

// A seat whose world is told when its feed has room, or has ended.
std::shared_ptr<Seat> SeatFor(const std::shared_ptr<Mailbox>& mailbox,
                              Feed& feed);

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_WATCHING_H_
