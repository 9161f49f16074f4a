#ifndef PHYSD_SERVER_TRANSPORT_RPC_GATED_CALL_H_
#define PHYSD_SERVER_TRANSPORT_RPC_GATED_CALL_H_

#include <atomic>
#include <cstdint>

#include "server/transport/rpc/gate.h"
#include "server/transport/rpc/reactor.h"

namespace physd::rpc {

// A call of WorldService. It goes on only while its token grants what it did at
// the start, and it is counted when it ends.
class GatedCall : public Reactor {
 public:
  GatedCall(const Gate& gate, const char* method)
      : gate(gate), method_(method) {}

 protected:
  const server::Grant& grant() const { return grant_; }

  const Gate& gate;

 private:
  absl::Status Admit() final;
  bool IsPublic() const final { return false; }
  void OnEnd(const absl::Status& status) final;

  const char* method_;
  server::Grant grant_;
  // Of the tokens, when the call was last admitted.
  std::atomic<uint64_t> version_ = 0;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_GATED_CALL_H_
