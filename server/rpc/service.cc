#include "server/rpc/service.h"

#include "physd/v1/world_service.grpc.pb.h"
#include "server/rpc/streams.h"

namespace physd::rpc {

namespace {

// clang-format off
#define PHYSD_UNARY_METHODS(X) \
  X(CreateWorld) X(GetWorld) X(ListWorlds) X(DeleteWorld) X(PauseWorld) \
  X(ResumeWorld) X(StepWorld) X(ApplyCommands) X(QueryWorld) X(GetBody) \
  X(ListBodies) X(GetJoint) X(ListJoints) X(RenewLease) X(SaveWorld) \
  X(DeleteSave) X(RestoreWorld) X(ForkWorld) X(GetDaemon) X(DrainDaemon)
#define PHYSD_METHODS_IN_PARTS(X) X(ImportScene) X(SnapshotWorld) X(ExportScene)
// clang-format on

#define PHYSD_RAW(Method) v1::WorldService::WithRawCallbackMethod_##Method,

#define PHYSD_UNARY(Method)                                               \
  grpc::ServerUnaryReactor* Method(grpc::CallbackServerContext* context,  \
                                   const grpc::ByteBuffer* request,       \
                                   grpc::ByteBuffer* response) override { \
    return ServeUnary<v1::Method##Request, v1::Method##Response>(         \
        gate_, #Method, *context, *request, *response);                   \
  }

#define PHYSD_IN_PARTS(Method)                                            \
  WriteReactor* Method(grpc::CallbackServerContext* context,              \
                       const grpc::ByteBuffer* request) override {        \
    return PartsStream::Start<v1::Method##Request, v1::Method##Response>( \
        gate_, #Method, *context, *request);                              \
  }

// Each call of DefaultReactor makes it anew, which would forget a Finish.
template <typename Request, typename Response>
grpc::ServerUnaryReactor* ServeUnary(const Gate& gate, const char* method,
                                     grpc::CallbackServerContext& context,
                                     const grpc::ByteBuffer& request,
                                     grpc::ByteBuffer& bytes) {
  grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
  gate.Serve<Request, Response>(
      context, request,
      [&gate, method, reactor, &bytes](const absl::Status& status,
                                       const Response& response) {
        if (status.ok()) bytes = Serialize(response);
        reactor->Finish(gate.Conclude(method, status));
      });
  return reactor;
}

template <template <typename> class... Methods>
struct ServiceWith {
  using Type = v1::WorldService::Service;
};
template <template <typename> class First, template <typename> class... Rest>
struct ServiceWith<First, Rest...> {
  using Type = First<typename ServiceWith<Rest...>::Type>;
};

// Requests come as bytes, so that the gate sees them before they are parsed.
// clang-format off
using RawService = ServiceWith<
    PHYSD_UNARY_METHODS(PHYSD_RAW) PHYSD_METHODS_IN_PARTS(PHYSD_RAW)
    PHYSD_RAW(WatchWorlds) PHYSD_RAW(RecordWorld)
    v1::WorldService::WithRawCallbackMethod_Exchange>::Type;
// clang-format on

class WorldService final : public RawService {
 public:
  explicit WorldService(const Gate& gate) : gate_(gate) {}

  PHYSD_UNARY_METHODS(PHYSD_UNARY)
  PHYSD_METHODS_IN_PARTS(PHYSD_IN_PARTS)

  WriteReactor* WatchWorlds(grpc::CallbackServerContext* context,
                            const grpc::ByteBuffer* request) override {
    return StartWatch(gate_, *context, *request);
  }

  WriteReactor* RecordWorld(grpc::CallbackServerContext* context,
                            const grpc::ByteBuffer* request) override {
    return StartRecording(gate_, *context, *request);
  }

  TwoWayReactor* Exchange(grpc::CallbackServerContext* context) override {
    return StartExchange(gate_, *context);
  }

 private:
  const Gate& gate_;
};

#undef PHYSD_UNARY_METHODS
#undef PHYSD_METHODS_IN_PARTS
#undef PHYSD_RAW
#undef PHYSD_UNARY
#undef PHYSD_IN_PARTS

}  // namespace

std::unique_ptr<grpc::Service> MakeService(const Gate& gate) {
  return std::make_unique<WorldService>(gate);
}

}  // namespace physd::rpc
