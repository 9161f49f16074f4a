#ifndef PHYSD_CLIENTS_CPP_CONNECTION_H_
#define PHYSD_CLIENTS_CPP_CONNECTION_H_

#include <chrono>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "clients/cpp/retry.h"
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
// Fails if the call is cancelled or past its deadline already.
absl::Status CheckNotEnded(const CallOptions& call);
// gRPC takes its deadlines on this clock. Time::max() stays the greatest.
std::chrono::system_clock::time_point ToSystemTime(Time time);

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
  // It shares the other's channel.
  Connection(const Connection& other, CallOptions call)
      : shared_(other.shared_), call_(std::move(call)) {}

  const CallOptions& call() const { return call_; }
  RequestIds& request_ids() const { return shared_->request_ids; }
  // Of a call that starts now. `fallback` applies unless the client has a
  // timeout and the call has no deadline.
  Time DeadlineFor(const CallOptions& call, Timeout fallback = {}) const;

  // The stub to make the next call with. A call keeps its own channel alive.
  std::shared_ptr<Stub> StubForCall() const { return ChannelForCall().stub; }
  // Adds the token and the shard.
  void AddHeaders(grpc::ClientContext& context, Route route) const;
  // Why a call ended.
  absl::Status StatusOf(const grpc::Status& status) const;
  absl::Status CheckHealth(Route route) const;
  // The batch must have a request id.
  absl::StatusOr<v1::ApplyCommandsResponse> ApplyUntilAnswered(
      const v1::ApplyCommandsRequest& batch) const;

  template <typename Request, typename Response>
  absl::StatusOr<Response> CallAt(Route route, Unary<Request, Response> method,
                                  const Request& request,
                                  Timeout fallback = {}) const {
    if (absl::Status ended = CheckNotEnded(call_); !ended.ok()) return ended;
    Context context(*this, route, DeadlineFor(call_, fallback));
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
    if (absl::Status ended = CheckNotEnded(call_); !ended.ok()) return ended;
    Context context(*this, RouteFor(request), DeadlineFor(call_));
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

  // What does not depend on CallOptions.
  struct Shared {
    explicit Shared(const ClientOptions& client_options);

    const ClientOptions options;
    const absl::StatusOr<std::string> target;
    const std::string authorization;
    RequestIds request_ids;
    // Guards the two below.
    std::mutex mutex;
    Channel channel;
    Time last_use = Clock::now();
  };

  // Of a call that ends at a deadline, or on the stop token.
  class Context : public grpc::ClientContext {
   public:
    Context(const Connection& connection, Route route, Time deadline);

   private:
    std::stop_callback<std::function<void()>> on_stop_;
  };

  Channel ChannelForCall() const;

  const std::shared_ptr<Shared> shared_;
  const CallOptions call_;
};

}  // namespace physd::client

struct physd::Client::Connection : client::Connection {
  using client::Connection::Connection;
};

#endif  // PHYSD_CLIENTS_CPP_CONNECTION_H_
