#ifndef PHYSD_SERVER_TRANSPORT_RPC_SERVICE_H_
#define PHYSD_SERVER_TRANSPORT_RPC_SERVICE_H_

#include "server/transport/gate/gate.h"
#include "server/transport/rpc/raw_service.h"

namespace physd::rpc {

// physd.v1.WorldService. The gate must outlive it.
RawService MakeWorldService(const gate::Gate& gate);

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_SERVICE_H_
