#ifndef PHYSD_CLIENTS_PHYSCTL_INVOCATION_CONNECTION_H_
#define PHYSD_CLIENTS_PHYSCTL_INVOCATION_CONNECTION_H_

#include <string>

#include "clients/physctl/invocation/arguments.h"
#include "physd/client.h"

namespace physd::physctl {

// From the flags, or else the environment.
absl::StatusOr<ClientOptions> ReadClientOptions(const Arguments& arguments);

// Waits a little while nothing listens, for a daemon that has just been
// started.
void AwaitDaemon(ClientOptions options);

// Whether a call failed for want of an answer, and so says nothing of its
// request.
bool IsLostDaemon(const absl::Status& status);

// A failure's message, with what to do if it is one of connecting.
std::string Explain(const absl::Status& status, const ClientOptions& options);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_INVOCATION_CONNECTION_H_
