#ifndef PHYSD_SERVER_TRANSPORT_RPC_HEALTH_H_
#define PHYSD_SERVER_TRANSPORT_RPC_HEALTH_H_

#include <atomic>
#include <mutex>
#include <set>
#include <string>

#include "server/transport/rpc/raw_service.h"

namespace physd::rpc {

// The standard health service. gRPC's own uses the callback API; see Queue.
class Health {
 public:
  // It answers for `name`, and for the empty name.
  explicit Health(std::string name);

  RawService& service() { return service_; }
  // Says NOT_SERVING from now on, and ends each watch with that.
  void Close();

 private:
  class Check;
  class Watch;

  const std::string name_;
  RawService service_;

  std::mutex mutex_;
  std::atomic<bool> closed_ = false;
  std::set<Watch*> watches_;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_HEALTH_H_
