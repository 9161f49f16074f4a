#include "server/transport/gate/methods.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "physd/v1/world_service.pb.h"
#include "server/service/host.h"
#include "server/transport/gate/streams.h"

namespace physd::gate {

namespace {

// Sends the responses of a call that makes them all before it sends one.
class Responder : public Handler {
 public:
  using Handler::Handler;

 protected:
  void Send(const google::protobuf::Message& response) { call.Reply(response); }

  template <typename Response>
  void Send(std::vector<Response>& responses) {
    for (const Response& response : std::exchange(responses, {}))
      parts_.push_back(std::make_shared<server::Packet>(server::Packet{
          server::Packet::Kind::kPart, response.SerializeAsString()}));
    OnWritten(true);
  }

 private:
  void OnWritten(bool ok) final {
    if (!ok) return call.Finish(absl::CancelledError());
    if (next_ == parts_.size()) return call.Finish(absl::OkStatus());
    call.Write({std::move(parts_[next_++])},
               [](const server::Packet& /*part*/) { return std::string(); });
  }

  server::Packets parts_;
  size_t next_ = 0;
};

// For a call that is answered in parts, Response is a vector of them.
template <typename Request, typename Response>
class RequestHandler final : public Responder {
 public:
  using Responder::Responder;

 private:
  void OnStart() override {
    const auto request = ParseAndAuthorize<Request>();
    if (!request.ok()) return call.Finish(request.status());
    const auto response = std::make_shared<Response>();
    gate.host().Serve(
        **request, *response,
        {.cancelled = [this] { return call.cancelled(); },
         .finish =
             [this, kept = *request, response](const absl::Status& status) {
               status.ok() ? Send(*response) : call.Finish(status);
             },
         .prefix = grant().prefix});
  }
};

template <typename Request, typename Response>
std::unique_ptr<Handler> MakeRequestHandler(const Handler::Setting& setting) {
  return std::make_unique<RequestHandler<Request, Response>>(setting);
}

#define PHYSD_UNARY(Name) \
  {#Name, MakeRequestHandler<v1::Name##Request, v1::Name##Response>}
#define PHYSD_IN_PARTS(Name) \
  {#Name,                    \
   MakeRequestHandler<v1::Name##Request, std::vector<v1::Name##Response>>}

constexpr Method kMethods[] = {PHYSD_UNARY(CreateWorld),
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
                               PHYSD_UNARY(ClaimWorld),
                               PHYSD_UNARY(LabelWorld),
                               PHYSD_UNARY(StepWorlds),
                               PHYSD_UNARY(SaveWorld),
                               PHYSD_UNARY(DeleteSave),
                               PHYSD_UNARY(RestoreWorld),
                               PHYSD_UNARY(ForkWorld),
                               PHYSD_UNARY(GetDaemon),
                               PHYSD_UNARY(DrainDaemon),
                               PHYSD_IN_PARTS(ImportScene),
                               PHYSD_IN_PARTS(SnapshotWorld),
                               PHYSD_IN_PARTS(ExportScene),

                               {"WatchWorlds", MakeWatchHandler},
                               {"RecordWorld", MakeRecordingHandler},
                               {"Exchange", MakeExchangeHandler}};

#undef PHYSD_UNARY
#undef PHYSD_IN_PARTS

}  // namespace

std::span<const Method> AllMethods() { return kMethods; }

const Method* MethodAt(std::string_view path) {
  constexpr std::string_view kServicePath = "/physd.v1.WorldService/";
  if (!path.starts_with(kServicePath)) return nullptr;
  path.remove_prefix(kServicePath.size());
  const Method* method = std::ranges::find_if(
      kMethods, [path](const Method& each) { return path == each.name; });
  return method == std::end(kMethods) ? nullptr : method;
}

}  // namespace physd::gate
