#ifndef PHYSD_SERVER_HTTP_RELAY_H_
#define PHYSD_SERVER_HTTP_RELAY_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace physd::http {

// A browser's call, made again on the daemon's own gRPC server, so that both
// ports have one set of checks. Call Next until it gives nothing.
class Relay {
 public:
  using Take = std::function<void(std::optional<std::string>)>;

  static std::shared_ptr<Relay> Start(std::shared_ptr<grpc::Channel> channel,
                                      const std::string& path,
                                      const std::string& authorization,
                                      const std::string& message);
  virtual ~Relay() = default;

  // Calls `take`, on one of gRPC's threads, with the next message.
  virtual void Next(Take take) = 0;
  virtual void Cancel() = 0;
  // Once Next has given nothing.
  virtual const absl::Status& status() const = 0;
};

}  // namespace physd::http

#endif  // PHYSD_SERVER_HTTP_RELAY_H_
