#include "server/transport/rpc/credentials.h"

#include <utility>

#include "grpc/grpc.h"

namespace physd::rpc {

RenewableCredentials::RenewableCredentials(const access::Tls& tls)
    : renewed_(tls),
      credentials_(grpc_ssl_server_credentials_create_with_options(
          grpc_ssl_server_credentials_create_options_using_config_fetcher(
              tls.client_authority.empty()
                  ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                  : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
              Fetch, this))) {}

RenewableCredentials::~RenewableCredentials() {
  grpc_server_credentials_release(credentials_);
}

void RenewableCredentials::Renew(const access::Tls& tls) {
  const std::lock_guard lock(mutex_);
  renewed_ = tls;
}

// gRPC calls it before each handshake.
grpc_ssl_certificate_config_reload_status RenewableCredentials::Fetch(
    void* self, grpc_ssl_server_certificate_config** config) {
  auto& own = *static_cast<RenewableCredentials*>(self);
  const std::lock_guard lock(own.mutex_);
  const std::optional<access::Tls> tls = std::exchange(own.renewed_, {});
  if (!tls) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
  const grpc_ssl_pem_key_cert_pair pair = {tls->key.c_str(),
                                           tls->certificate.c_str()};
  // gRPC asserts that there is an authority, even if it asks no client for a
  // certificate.
  const std::string& authority =
      tls->client_authority.empty() ? tls->certificate : tls->client_authority;
  *config =
      grpc_ssl_server_certificate_config_create(authority.c_str(), &pair, 1);
  return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
}

int RenewableCredentials::AddPortToServer(const std::string& address,
                                          grpc_server* server) {
  return grpc_server_add_http2_port(server, address.c_str(), credentials_);
}

}  // namespace physd::rpc
