#ifndef PHYSD_SERVER_TRANSPORT_RPC_REFLECTION_H_
#define PHYSD_SERVER_TRANSPORT_RPC_REFLECTION_H_

#include <string>

#include "server/transport/rpc/raw_service.h"

namespace physd::rpc {

// The standard reflection service, in the version "v1" or "v1alpha", whose
// messages are alike. gRPC's own has only the second, takes a thread for each
// caller, and reads requests of any size with no token.
RawService MakeReflectionService(const std::string& version);

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_REFLECTION_H_
