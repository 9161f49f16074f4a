#include "server/transport/rpc/service.h"

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "physd/v1/world_service.pb.h"
#include "server/transport/rpc/gated_call.h"
#include "server/transport/rpc/streams.h"

namespace physd::rpc {

namespace {

// A call with one request, whose responses are all made before one is sent.
class AnsweredCall : public GatedCall {
 public:
  using GatedCall::GatedCall;

 protected:
  template <typename Request, typename Response>
  void Serve() {
    gate.Serve<Request, Response>(
        grant(), input(), [this] { return cancelled(); },
        [this](const absl::Status& status, Response& response) {
          status.ok() ? Send(response) : Finish(status);
        });
  }

 private:
  void Send(const google::protobuf::Message& response) {
    Reply(Serialize(response));
  }

  template <typename Response>
  void Send(std::vector<Response>& responses) {
    for (const Response& response : std::exchange(responses, {}))
      parts_.push_back(Serialize(response));
    OnWritten(true);
  }

  void OnWritten(bool ok) final {
    if (!ok) return Finish(absl::CancelledError());
    next_ == parts_.size() ? Finish(absl::OkStatus()) : Write(parts_[next_++]);
  }

  std::vector<grpc::ByteBuffer> parts_;
  size_t next_ = 0;
};

template <typename Request, typename Response>
std::shared_ptr<Reactor> MakeAnswered(const Gate& gate, const char* method) {
  class Typed final : public AnsweredCall {
    using AnsweredCall::AnsweredCall;
    void OnStart() override { Serve<Request, Response>(); }
  };
  return std::make_shared<Typed>(gate, method);
}

}  // namespace

#define PHYSD_UNARY(Method) \
  {#Method, with(MakeAnswered<v1::Method##Request, v1::Method##Response>)}
#define PHYSD_IN_PARTS(Method) \
  {#Method,                    \
   with(MakeAnswered<v1::Method##Request, std::vector<v1::Method##Response>>)}

RawService MakeWorldService(const Gate& gate) {
  const auto with = [&gate](auto* make) {
    return std::bind_front(make, std::cref(gate));
  };
  return {*v1::StepWorldRequest::descriptor()->file()->service(0),
          {PHYSD_UNARY(CreateWorld),
           PHYSD_UNARY(GetWorld),
           PHYSD_UNARY(ListWorlds),
           PHYSD_UNARY(DeleteWorld),
           PHYSD_UNARY(PauseWorld),
           PHYSD_UNARY(ResumeWorld),
           PHYSD_UNARY(StepWorld),
           PHYSD_UNARY(ApplyCommands),
           PHYSD_UNARY(QueryWorld),
           PHYSD_UNARY(GetBody),
           PHYSD_UNARY(ListBodies),
           PHYSD_UNARY(GetJoint),
           PHYSD_UNARY(ListJoints),
           PHYSD_UNARY(RenewLease),
           PHYSD_UNARY(SaveWorld),
           PHYSD_UNARY(DeleteSave),
           PHYSD_UNARY(RestoreWorld),
           PHYSD_UNARY(ForkWorld),
           PHYSD_UNARY(GetDaemon),
           PHYSD_UNARY(DrainDaemon),
           PHYSD_IN_PARTS(ImportScene),
           PHYSD_IN_PARTS(SnapshotWorld),
           PHYSD_IN_PARTS(ExportScene),
           {"WatchWorlds", with(MakeWatch)},
           {"RecordWorld", with(MakeRecording)},
           {"Exchange", with(MakeExchange)}}};
}

#undef PHYSD_UNARY
#undef PHYSD_IN_PARTS

}  // namespace physd::rpc
