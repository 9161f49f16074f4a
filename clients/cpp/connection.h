#ifndef PHYSD_CLIENTS_CPP_CONNECTION_H_
#define PHYSD_CLIENTS_CPP_CONNECTION_H_

#include <chrono>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "grpcpp/grpcpp.h"
#include "physd/client.h"
#include "physd/v1/world_service.grpc.pb.h"

namespace physd::client {

using Stub = v1::WorldService::Stub;
using Timeout = std::optional<std::chrono::milliseconds>;
// The shard that a call is for. With none, any daemon will do.
using Route = std::optional<uint32_t>;

inline constexpr int kMaxResponseBytes = std::numeric_limits<int>::max();
// For calls that ask whether a daemon is there at all.
inline constexpr std::chrono::seconds kProbeTimeout(10);

Route RouteOf(const std::string& world);

template <typename Request>
Route RouteFor(const Request& request) {
  if constexpr (requires { request.world(); }) {
    return RouteOf(request.world());
  } else if constexpr (requires { request.name(); }) {
    return RouteOf(request.name());
  } else {
    return std::nullopt;
  }
}

// A channel, and what every call on it carries.
class Connection {
 public:
  template <typename Request, typename Response>
  using Unary = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&,
                                       Response*);

  explicit Connection(const ClientOptions& options);

  // The stub to make the next call with. A call keeps its own channel alive.
  std::shared_ptr<Stub> StubForCall() const { return ChannelForCall().stub; }
  // Adds the token and the shard.
  void AddHeaders(grpc::ClientContext& context, Route route) const;
  // Why a call ended.
  absl::Status StatusOf(const grpc::Status& status) const;
  absl::Status CheckHealth(Route route) const;

  // `fallback` applies if the client has no timeout.
  template <typename Request, typename Response>
  absl::StatusOr<Response> CallAt(Route route, Unary<Request, Response> method,
                                  const Request& request,
                                  Timeout fallback = {}) const {
    grpc::ClientContext context;
    AddHeaders(context, route);
    SetDeadline(context, fallback);
    Response response;
    const grpc::Status status =
        (*StubForCall().*method)(&context, request, &response);
    if (!status.ok()) return StatusOf(status);
    return response;
  }

  // Calls the shard of the world that the request names.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(Unary<Request, Response> method,
                                const Request& request) const {
    return CallAt(RouteFor(request), method, request);
  }

  // Joins the parts that part_of(response) finds in a stream's responses.
  template <typename Request, typename Response, typename PartOf>
  absl::StatusOr<std::string> Download(
      std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
          grpc::ClientContext*, const Request&),
      const Request& request, PartOf part_of) const {
    grpc::ClientContext context;
    AddHeaders(context, RouteFor(request));
    SetDeadline(context, {});
    const auto stream = (*StubForCall().*method)(&context, request);
    std::string bytes;
    for (Response response; stream->Read(&response);)
      bytes += std::invoke(part_of, response).data();
    if (const grpc::Status status = stream->Finish(); !status.ok())
      return StatusOf(status);
    return bytes;
  }

 private:
  struct Channel {
    std::shared_ptr<grpc::Channel> transport;
    std::shared_ptr<Stub> stub = v1::WorldService::NewStub(transport);
  };

  Channel ChannelForCall() const;
  void SetDeadline(grpc::ClientContext& context, Timeout fallback) const;

  const ClientOptions options_;
  const absl::StatusOr<std::string> target_;
  const std::string authorization_;
  // Guards the two below.
  mutable std::mutex mutex_;
  mutable Channel channel_;
  mutable std::chrono::steady_clock::time_point last_use_ =
      std::chrono::steady_clock::now();
};

}  // namespace physd::client

struct physd::Client::Connection : client::Connection {
  using client::Connection::Connection;
};

#endif  // PHYSD_CLIENTS_CPP_CONNECTION_H_
