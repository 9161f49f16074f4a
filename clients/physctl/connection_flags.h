#ifndef PHYSD_CLIENTS_PHYSCTL_CONNECTION_FLAGS_H_
#define PHYSD_CLIENTS_PHYSCTL_CONNECTION_FLAGS_H_

#include <string>

#include "clients/physctl/arguments.h"
#include "physd/client.h"

namespace physd::physctl {

// From the flags, or else the environment.
absl::StatusOr<ClientOptions> ReadClientOptions(const Arguments& arguments);

// Waits a little while nothing listens, for a daemon that has just been
// started.
void AwaitDaemon(ClientOptions options);

// A failure's message, with what to do if it is one of connecting.
std::string Explain(const absl::Status& status, const ClientOptions& options);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_CONNECTION_FLAGS_H_
