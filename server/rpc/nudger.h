#ifndef PHYSD_SERVER_RPC_NUDGER_H_
#define PHYSD_SERVER_RPC_NUDGER_H_

#include <thread>

namespace physd::rpc {

// The threads that run gRPC 1.51's callbacks sleep for 100 ms whenever they
// have had nothing to do for a second, and a call that comes then waits for
// them. The returned thread gives them something to do twice a second.
std::jthread StartNudger();

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_RPC_NUDGER_H_
