#include "server/rpc/server.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/rpc/health.h"
#include "server/rpc/service.h"
#include "server/runtime/host.h"

namespace physd::rpc {
namespace {

constexpr std::chrono::seconds kShutdownGrace(1);
// A subscriber whose machine has gone is dropped after about a minute.
constexpr int kKeepAliveMilliseconds = 40'000;
constexpr int kLeastClientPingMilliseconds = 5000;
constexpr int64_t kMostWaitingCalls = 10'000;
constexpr int kMostPollers = 16;

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const access::Tls& tls) {
  if (tls.certificate.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls.client_authority.empty()
          ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
          : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.client_authority;
  options.pem_key_cert_pairs.push_back({tls.key, tls.certificate});
  return grpc::SslServerCredentials(options);
}

void Configure(const runtime::Capacity& capacity,
               grpc::ServerBuilder& builder) {
  // Or a second daemon on the same port would get half of the connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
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
  builder.SetMaxReceiveMessageSize(
      static_cast<int>(capacity.request_mib << 20));
  // gRPC 1.51 inflates a whole message before it checks the size.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
}

class GrpcServer final : public Server {
 public:
  GrpcServer(runtime::Host& host, const access::Tokens& tokens)
      : gate_(host, tokens) {}

  ~GrpcServer() override {
    if (server_ == nullptr) return;
    health_.Close();
    gate_.host().Close();
    server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  }

  bool Listen(const access::Endpoint& endpoint, const access::Tls& tls) {
    const runtime::Services& services = gate_.host().services();
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    int bound_port = 0;
    builder.AddListeningPort(endpoint.Text(), CredentialsOf(tls), &bound_port);
    Configure(services.capacity, builder);
    builder.RegisterService(&worlds_).RegisterService(&health_.service());
    auto events = builder.AddCompletionQueue();
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return false;
    queue_.emplace(std::move(events),
                   std::clamp(services.threads / 2, 1, kMostPollers));
    worlds_.Start(*queue_);
    health_.service().Start(*queue_);
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    own_channel_ = server_->InProcessChannel(arguments);
    endpoint_ = {endpoint.host, static_cast<uint16_t>(bound_port)};
    return true;
  }

  const access::Endpoint& endpoint() const override { return endpoint_; }

  std::shared_ptr<Relay> StartRelay(const Relay::Request& request) override {
    return Relay::Start(*queue_, own_channel_, request);
  }

 private:
  const Gate gate_;
  RawService worlds_ = MakeWorldService(gate_);
  Health health_{"physd.v1.WorldService"};
  std::unique_ptr<grpc::Server> server_;
  std::shared_ptr<grpc::Channel> own_channel_;
  // It goes first, since its last events use the rest.
  std::optional<Queue> queue_;
  access::Endpoint endpoint_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    runtime::Host& host, const access::Tokens& tokens,
    const access::Endpoint& endpoint, const access::Tls& tls) {
  auto server = std::make_unique<GrpcServer>(host, tokens);
  if (!server->Listen(endpoint, tls)) return endpoint.CannotListen();
  return server;
}

}  // namespace physd::rpc
