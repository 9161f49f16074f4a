#ifndef PHYSD_SERVER_TRANSPORT_RPC_RELAY_H_
#define PHYSD_SERVER_TRANSPORT_RPC_RELAY_H_

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace physd::rpc {

class Queue;

// A browser's call, made again on the daemon's own gRPC server, so that both
// ports have one set of checks. Call Next until it gives nothing.
class Relay {
 public:
  using Take = std::function<void(std::optional<std::string>)>;

  struct Request {
    std::string path;
    std::string authorization;
    std::optional<std::chrono::system_clock::time_point> deadline;
    std::string message;
  };

  static std::shared_ptr<Relay> Start(Queue& queue,
                                      std::shared_ptr<grpc::Channel> channel,
                                      Request request);
  virtual ~Relay() = default;

  // Calls `take`, on any thread, with the next message.
  virtual void Next(Take take) = 0;
  virtual void Cancel() = 0;
  // Once Next has given nothing.
  virtual const absl::Status& status() const = 0;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_RELAY_H_
