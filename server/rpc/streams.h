// The streaming calls. Each reactor deletes itself when its call is over.
#ifndef PHYSD_SERVER_RPC_STREAMS_H_
#define PHYSD_SERVER_RPC_STREAMS_H_

#include "absl/status/status.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "server/runtime/host.h"

namespace physd::rpc {

grpc::Status ToGrpc(const absl::Status& status);

// It works on bytes, so that frames are not serialised again for each stream.
grpc::ServerWriteReactor<grpc::ByteBuffer>* StartWatch(
    runtime::Host& host, const grpc::ByteBuffer& request);

grpc::ServerWriteReactor<v1::ImportSceneResponse>* StartImport(
    runtime::Host& host, grpc::CallbackServerContext& context,
    const v1::ImportSceneRequest& request);

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_RPC_STREAMS_H_
