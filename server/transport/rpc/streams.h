// The calls that are fed by worlds. They work on bytes, so that frames are not
// serialised again for each stream.
#ifndef PHYSD_SERVER_TRANSPORT_RPC_STREAMS_H_
#define PHYSD_SERVER_TRANSPORT_RPC_STREAMS_H_

#include <memory>

#include "server/transport/rpc/gate.h"
#include "server/transport/rpc/reactor.h"

namespace physd::rpc {

std::shared_ptr<Reactor> MakeWatch(const Gate& gate, const char* method);
std::shared_ptr<Reactor> MakeRecording(const Gate& gate, const char* method);
std::shared_ptr<Reactor> MakeExchange(const Gate& gate, const char* method);

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_STREAMS_H_
