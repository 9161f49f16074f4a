#ifndef PHYSD_SERVER_HOSTING_STARTUP_H_
#define PHYSD_SERVER_HOSTING_STARTUP_H_

#include "absl/status/status.h"
#include "server/hosting/lifecycle.h"
#include "server/hosting/registry.h"
#include "server/scheduling/services.h"

namespace physd::server {

// Brings back the store's worlds, and takes those that are not durable out of
// it. A damaged one is logged, and keeps its name until it is deleted. It
// blocks.
absl::Status RecoverWorlds(Services& services, Registry& registry,
                           Lifecycle& lifecycle);

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_STARTUP_H_
