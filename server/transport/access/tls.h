#ifndef PHYSD_SERVER_TRANSPORT_ACCESS_TLS_H_
#define PHYSD_SERVER_TRANSPORT_ACCESS_TLS_H_

#include <string>

#include "absl/status/status.h"

namespace physd::access {

// The texts of PEM files. With no certificate there is no TLS.
struct Tls {
  // Says which file is at fault, as gRPC would not.
  absl::Status Check() const;

  std::string certificate;
  std::string key;
  // If there is one, clients need a certificate that it has signed.
  std::string client_authority;
};

}  // namespace physd::access

#endif  // PHYSD_SERVER_TRANSPORT_ACCESS_TLS_H_
