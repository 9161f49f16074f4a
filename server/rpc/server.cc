#include "server/rpc/server.h"

#include <chrono>
#include <cstdint>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "physd/v1/world_service.grpc.pb.h"
#include "server/rpc/nudger.h"
#include "server/rpc/streams.h"
#include "server/runtime/host.h"
#include "server/scene/errors.h"

namespace physd::rpc {
namespace {

constexpr int kLargestRequestBytes = 256 << 20;
constexpr std::chrono::seconds kShutdownGrace(1);
// A subscriber whose machine has gone is dropped after about a minute.
constexpr int kKeepAliveMilliseconds = 40'000;
constexpr int kLeastClientPingMilliseconds = 5000;

#define PHYSD_UNARY(Method)                                                   \
  grpc::ServerUnaryReactor* Method(grpc::CallbackServerContext* context,      \
                                   const v1::Method##Request* request,        \
                                   v1::Method##Response* response) override { \
    return Serve(host_, context, *request, *response);                        \
  }

#define PHYSD_IN_PARTS(Method)                                               \
  grpc::ServerWriteReactor<v1::Method##Response>* Method(                    \
      grpc::CallbackServerContext* context,                                  \
      const v1::Method##Request* request) override {                         \
    return new PartsStream<v1::Method##Response>(host_, *context, *request); \
  }

// Each call of DefaultReactor makes it anew, which would forget a Finish.
template <typename Request, typename Response>
grpc::ServerUnaryReactor* Serve(runtime::Host& host,
                                grpc::CallbackServerContext* context,
                                const Request& request, Response& response) {
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  host.Serve(request, response,
             {.cancelled = [context] { return context->IsCancelled(); },
              .finish =
                  [reactor](const absl::Status& status) {
                    reactor->Finish(ToGrpc(status));
                  }});
  return reactor;
}

using Generated = v1::WorldService;

template <template <typename> class... Methods>
struct ServiceWith {
  using Type = Generated::Service;
};
template <template <typename> class First, template <typename> class... Rest>
struct ServiceWith<First, Rest...> {
  using Type = First<typename ServiceWith<Rest...>::Type>;
};

// The generated CallbackService cannot have a two-way stream made raw.
using BaseService =
    ServiceWith<Generated::WithCallbackMethod_CreateWorld,
                Generated::WithCallbackMethod_GetWorld,
                Generated::WithCallbackMethod_ListWorlds,
                Generated::WithCallbackMethod_DeleteWorld,
                Generated::WithCallbackMethod_PauseWorld,
                Generated::WithCallbackMethod_ResumeWorld,
                Generated::WithCallbackMethod_StepWorld,
                Generated::WithCallbackMethod_ApplyCommands,
                Generated::WithCallbackMethod_QueryWorld,
                Generated::WithCallbackMethod_GetBody,
                Generated::WithCallbackMethod_ListBodies,
                Generated::WithCallbackMethod_GetJoint,
                Generated::WithCallbackMethod_ListJoints,
                Generated::WithCallbackMethod_RenewLease,
                Generated::WithCallbackMethod_SaveWorld,
                Generated::WithCallbackMethod_DeleteSave,
                Generated::WithCallbackMethod_RestoreWorld,
                Generated::WithCallbackMethod_ForkWorld,
                Generated::WithCallbackMethod_ImportScene,
                Generated::WithCallbackMethod_SnapshotWorld,
                Generated::WithCallbackMethod_ExportScene,
                Generated::WithRawCallbackMethod_WatchWorlds,
                Generated::WithRawCallbackMethod_RecordWorld,
                Generated::WithRawCallbackMethod_Exchange>::Type;

class Service final : public BaseService {
 public:
  explicit Service(runtime::Host& host) : host_(host) {}

  PHYSD_UNARY(CreateWorld)
  PHYSD_UNARY(GetWorld)
  PHYSD_UNARY(ListWorlds)
  PHYSD_UNARY(DeleteWorld)
  PHYSD_UNARY(PauseWorld)
  PHYSD_UNARY(ResumeWorld)
  PHYSD_UNARY(StepWorld)
  PHYSD_UNARY(ApplyCommands)
  PHYSD_UNARY(QueryWorld)
  PHYSD_UNARY(GetBody)
  PHYSD_UNARY(ListBodies)
  PHYSD_UNARY(GetJoint)
  PHYSD_UNARY(ListJoints)
  PHYSD_UNARY(RenewLease)
  PHYSD_UNARY(SaveWorld)
  PHYSD_UNARY(DeleteSave)
  PHYSD_UNARY(RestoreWorld)
  PHYSD_UNARY(ForkWorld)
  PHYSD_IN_PARTS(ImportScene)
  PHYSD_IN_PARTS(SnapshotWorld)
  PHYSD_IN_PARTS(ExportScene)

  grpc::ServerWriteReactor<grpc::ByteBuffer>* WatchWorlds(
      grpc::CallbackServerContext* /*context*/,
      const grpc::ByteBuffer* request) override {
    return StartWatch(host_, *request);
  }

  grpc::ServerWriteReactor<grpc::ByteBuffer>* RecordWorld(
      grpc::CallbackServerContext* /*context*/,
      const grpc::ByteBuffer* request) override {
    return StartRecording(host_, *request);
  }

  grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* Exchange(
      grpc::CallbackServerContext* /*context*/) override {
    return StartExchange(host_);
  }

 private:
  runtime::Host& host_;
};

#undef PHYSD_UNARY
#undef PHYSD_IN_PARTS

class GrpcServer final : public Server {
 public:
  explicit GrpcServer(runtime::Host& host) : host_(host), service_(host) {}

  ~GrpcServer() override {
    if (server_ == nullptr) return;
    server_->GetHealthCheckService()->Shutdown();
    host_.Close();
    server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  }

  bool Listen(const std::string& machine, uint32_t port) {
    grpc::EnableDefaultHealthCheckService(true);
    // Links the descriptor in, for reflection to find.
    grpc::health::v1::HealthCheckRequest::descriptor();
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    int bound_port = 0;
    builder.AddListeningPort(absl::StrCat(machine, ":", port),
                             grpc::InsecureServerCredentials(), &bound_port);
    // Or a second daemon on the same port would get half of the connections.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS,
                               kKeepAliveMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
    builder.AddChannelArgument(
        GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
        kLeastClientPingMilliseconds);
    builder.SetMaxReceiveMessageSize(kLargestRequestBytes);
    builder.RegisterService(&service_);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return false;
    server_->GetHealthCheckService()->SetServingStatus(
        v1::WorldService::service_full_name(), true);
    address_ = absl::StrCat(machine, ":", bound_port);
    return true;
  }

  const std::string& address() const override { return address_; }

 private:
  runtime::Host& host_;
  Service service_;
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
  std::jthread nudger_ = StartNudger();
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    runtime::Host& host, const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == 0 || colon == std::string::npos ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) ||
      port > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the address must be HOST:PORT, but is ", scene::Quote(address)));
  }
  auto server = std::make_unique<GrpcServer>(host);
  if (!server->Listen(address.substr(0, colon), port)) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", scene::Quote(address),
        ": the port is taken, or the host is not an address of this machine"));
  }
  return server;
}

}  // namespace physd::rpc
