#ifndef PHYSD_SERVER_RPC_SERVICE_H_
#define PHYSD_SERVER_RPC_SERVICE_H_

#include <memory>

#include "grpcpp/grpcpp.h"
#include "server/rpc/gate.h"

namespace physd::rpc {

// physd.v1.WorldService.
std::unique_ptr<grpc::Service> MakeService(const Gate& gate);

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_RPC_SERVICE_H_
