#include "server/transport/rpc/server.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "grpcpp/server_posix.h"
#include "server/service/host.h"
#include "server/transport/access/listener.h"
#include "server/transport/access/sockets.h"
#include "server/transport/rpc/credentials.h"
#include "server/transport/rpc/health.h"
#include "server/transport/rpc/peers.h"
#include "server/transport/rpc/reflection.h"
#include "server/transport/rpc/service.h"

namespace physd::rpc {
namespace {

constexpr std::chrono::seconds kShutdownGrace(1);
// A subscriber whose machine has gone is dropped after about a minute.
constexpr int kKeepAliveMilliseconds = 40'000;
constexpr int kUnacknowledgedMilliseconds = 20'000;
constexpr int kLeastClientPingMilliseconds = 5000;
constexpr int64_t kMostWaitingCalls = 10'000;
constexpr int kMostPollers = 16;
constexpr std::chrono::seconds kLongestPollerSilence(10);

// The last resort, for memory that Uploads cannot trace to a call. It ends
// streams at random, so it leaves room for what arrives between two sweeps.
void SetQuota(const gate::Uploads& uploads, grpc::ServerBuilder& builder) {
  constexpr int64_t kSpareBytes = int64_t{96} << 20;
  grpc::ResourceQuota quota;
  quota.Resize(2 * uploads.budget_bytes() + kSpareBytes);
  builder.SetResourceQuota(quota);
}

void Configure(const server::Capacity& capacity, grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS,
                             kKeepAliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(
      GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
      kLeastClientPingMilliseconds);
  // Bounds the calls that one connection can have waiting.
  builder.AddChannelArgument(
      GRPC_ARG_MAX_CONCURRENT_STREAMS,
      static_cast<int>(
          std::min<int64_t>(capacity.streams + kMostWaitingCalls, INT32_MAX)));
  // Its counters cost time at every message, and nothing serves them.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // Uploads checks the size, and sooner.
  builder.SetMaxReceiveMessageSize(-1);
  // gRPC 1.51 inflates a whole message before it checks the size.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
}

using Listeners = std::vector<std::unique_ptr<access::Listener>>;

class GrpcServer final : public Server {
 public:
  GrpcServer(gate::Gate& gate, Listeners listeners, const access::Tls& tls)
      : gate_(gate), listeners_(std::move(listeners)) {
    if (!tls.certificate.empty())
      tls_ = std::make_shared<RenewableCredentials>(tls);
    Build(gate.host().services());
    for (const auto& listener : listeners_)
      listener->Start(std::bind_front(&GrpcServer::Take, this,
                                      listener->endpoint().IsUnixSocket()),
                      gate.host().services().log);
  }

  ~GrpcServer() override {
    listeners_.clear();
    health_.Close();
    gate_.host().Close();
    server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  }

  std::vector<access::Endpoint> endpoints() const override {
    std::vector<access::Endpoint> endpoints;
    for (const auto& listener : listeners_)
      endpoints.push_back(listener->endpoint());
    return endpoints;
  }

  void Renew(const access::Tls& tls) override { tls_->Renew(tls); }

  absl::Status CheckAlive() override {
    const server::Time now = server::Clock::now();
    server::Time asked = server::kNever;
    if (pollers_asked_.compare_exchange_strong(asked, now)) {
      queue_->After({},
                    [this](bool /*ok*/) { pollers_asked_ = server::kNever; });
    } else if (now - asked > kLongestPollerSilence) {
      return absl::UnavailableError("the gRPC port's threads do not answer");
    }
    for (const auto& listener : listeners_)
      PHYSD_RETURN_IF_ERROR(listener->Check());
    return absl::OkStatus();
  }

 private:
  void Build(const server::Services& services) {
    const auto all = {&worlds_, &health_.service(), &reflection_,
                      &alpha_reflection_};
    grpc::ServerBuilder builder;
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        tls_ != nullptr ? tls_ : grpc::InsecureServerCredentials());
    Configure(services.capacity, builder);
    SetQuota(gate_.uploads(), builder);
    for (RawService* service : all) builder.RegisterService(service);
    auto events = builder.AddCompletionQueue();
    server_ = builder.BuildAndStart();
    queue_.emplace(std::move(events),
                   std::clamp(services.threads / 2, 1, kMostPollers));
    for (RawService* service : all) service->Start(*queue_, gate_.uploads());
  }

  void Take(bool is_unix_socket, int socket) {
    if (access::IsReserved(socket)) {
      close(socket);
      return gate_.metrics().CountRefusal(
          gate::PortMetrics::kDescriptors,
          absl::StrCat("the gRPC port turns connections away: the daemon is "
                       "near its limit of ",
                       access::DescriptorLimit(), " open files"));
    }
    gate_.uploads().AddConnection(socket, ConnectionKey(socket, is_unix_socket),
                                  is_unix_socket);
    if (is_unix_socket)
      return grpc::AddInsecureChannelFromFd(server_.get(), socket);
    access::SetUserTimeout(socket, kUnacknowledgedMilliseconds);
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters
        connection;
    connection.fd = socket;
    acceptor_->HandleNewConnection(&connection);
  }

  gate::Gate& gate_;
  RawService worlds_ = MakeWorldService(gate_);
  Health health_{"physd.v1.WorldService"};
  RawService reflection_ = MakeReflectionService("v1");
  RawService alpha_reflection_ = MakeReflectionService("v1alpha");
  std::shared_ptr<RenewableCredentials> tls_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::unique_ptr<grpc::Server> server_;
  Listeners listeners_;
  // When a check was queued for the polling threads, until one has run it.
  std::atomic<server::Time> pollers_asked_ = server::kNever;
  // It goes first, and waits for every call, since those use the rest.
  std::optional<Queue> queue_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    gate::Gate& gate, const std::vector<access::Endpoint>& endpoints,
    const access::Tls& tls) {
  Listeners listeners;
  for (const access::Endpoint& endpoint : endpoints) {
    auto listener = access::Listener::Bind(endpoint);
    if (!listener.ok()) return listener.status();
    listeners.push_back(*std::move(listener));
  }
  return std::make_unique<GrpcServer>(gate, std::move(listeners), tls);
}

}  // namespace physd::rpc
