#ifndef PHYSD_CLIENTS_CPP_TARGET_H_
#define PHYSD_CLIENTS_CPP_TARGET_H_

#include <string>

#include "absl/status/statusor.h"
#include "physd/client.h"

namespace physd::client {

// What to give gRPC for the options' server. INVALID_ARGUMENT for a Unix socket
// that no daemon could be listening on, of which gRPC would not say why.
absl::StatusOr<std::string> TargetOf(const ClientOptions& options);

// Whether a gRPC target is on this machine, from its spelling alone.
bool IsLoopback(const std::string& target);

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_TARGET_H_
