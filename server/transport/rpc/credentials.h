#ifndef PHYSD_SERVER_TRANSPORT_RPC_CREDENTIALS_H_
#define PHYSD_SERVER_TRANSPORT_RPC_CREDENTIALS_H_

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "grpc/grpc_security.h"
#include "grpcpp/security/server_credentials.h"
#include "server/transport/access/tls.h"

namespace physd::rpc {

// TLS whose certificates can be replaced, by the callback of gRPC's C
// interface. The file watcher of its C++ one would serve a file that is half
// written.
class RenewableCredentials final : public grpc::ServerCredentials {
 public:
  explicit RenewableCredentials(const access::Tls& tls);
  ~RenewableCredentials() override;

  // For the connections that come from now on.
  void Renew(const access::Tls& tls);

 private:
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* self, grpc_ssl_server_certificate_config** config);

  // The gate checks tokens, so the daemon has no such processor.
  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*unused*/) override {
  }
  int AddPortToServer(const std::string& address, grpc_server* server) override;

  std::mutex mutex_;
  // Until gRPC has fetched it.
  std::optional<access::Tls> renewed_;
  grpc_server_credentials* const credentials_;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_CREDENTIALS_H_
