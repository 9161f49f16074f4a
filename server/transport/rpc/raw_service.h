#ifndef PHYSD_SERVER_TRANSPORT_RPC_RAW_SERVICE_H_
#define PHYSD_SERVER_TRANSPORT_RPC_RAW_SERVICE_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "google/protobuf/descriptor.h"
#include "grpcpp/impl/service_type.h"
#include "server/transport/rpc/reactor.h"

namespace physd::rpc {

// A service whose requests come as bytes, so that they can be checked before
// they are parsed.
class RawService final : public grpc::Service {
 public:
  using MakeReactor = std::function<std::shared_ptr<Reactor>()>;
  // By name, and complete.
  using Methods = std::map<std::string, MakeReactor>;

  // It is served under `name`, or else under the full name of `type`.
  RawService(const google::protobuf::ServiceDescriptor& type, Methods methods,
             const std::optional<std::string>& name = {});

  // Once its server has started.
  void Start(Queue& queue, gate::Uploads& uploads);

 private:
  struct Method {
    const google::protobuf::MethodDescriptor* type;
    std::string path;
    MakeReactor make;
  };

  void Await(const Reactor::Setting& setting, const Method& method);

  std::vector<Method> methods_;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_RAW_SERVICE_H_
