#include "embedded/methods.h"

#include <array>

#include "embedded/snapshot_calls.h"
#include "embedded/world_calls.h"
#include "physd/v1/prediction.pb.h"
#include "server/base/errors.h"
#include "server/codec/decoded_size.h"
#include "server/codec/field_paths.h"
#include "server/sim/footprint.h"

#ifdef PHYSD_IMPORTS_SCENES
#include "server/formats/import/scene_file.h"
#endif

namespace physd::embedded {
namespace {

// Any message with no fields would do.
using Empty = v1::DeleteWorldResponse;

absl::Status Handle(Engine& engine, const v1::CreatePredictorRequest& request,
                    Empty& /*response*/) {
  PHYSD_RETURN_IF_ERROR(engine.CheckVacant(request.name()));
  PHYSD_RETURN_IF_ERROR(Predictor::Check(request));
  engine.Add(request);
  return absl::OkStatus();
}

absl::Status Handle(Engine& engine, const v1::ReceiveUpdateRequest& request,
                    Empty& /*response*/) {
  const auto predictor = engine.FindPredictor(request.name());
  return predictor.ok() ? (*predictor)->Receive(request) : predictor.status();
}

absl::Status Handle(Engine& engine, const v1::PredictRequest& request,
                    v1::PredictResponse& response) {
  const auto predictor = engine.FindPredictor(request.name());
  return predictor.ok() ? (*predictor)->Predict(request, response)
                        : predictor.status();
}

#ifdef PHYSD_IMPORTS_SCENES
absl::Status Handle(Engine& engine, const v1::ImportSceneRequest& request,
                    v1::ImportSceneResponse& response) {
  const auto imported = server::ReadUpload(request, engine.context());
  if (!imported.ok()) return imported.status();
  response.mutable_scene_part()->set_data(imported->scene.SerializeAsString());
  response.mutable_scene_part()->set_last(true);
  response.mutable_warnings()->Add(imported->warnings.begin(),
                                   imported->warnings.end());
  response.mutable_nodes()->Add(imported->nodes.begin(), imported->nodes.end());
  return absl::OkStatus();
}
#endif

absl::Status ParseRequest(std::string_view bytes, const server::Limits& limits,
                          google::protobuf::Message& request) {
  if (bytes.size() > (static_cast<uint64_t>(limits.decoded_mib) << 20) /
                         server::kMostDecodedPerByte)
    PHYSD_RETURN_IF_ERROR(server::CheckDecodedSize(
        server::DecodedSize(bytes, *request.GetDescriptor(), limits), limits));
  if (bytes.size() > server::kLargestMessageBytes ||
      !request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return absl::InvalidArgumentError("the request is not a serialised " +
                                      request.GetDescriptor()->name());
  return server::RefuseUnknownFields(request);
}

template <typename Request, typename Response>
absl::Status Serve(Engine& engine, std::string_view bytes,
                   std::string& result) {
  Request request;
  Response response;
  PHYSD_RETURN_IF_ERROR(ParseRequest(bytes, engine.context().limits, request));
  PHYSD_RETURN_IF_ERROR(Handle(engine, request, response));
  return response.SerializeToString(&result)
             ? absl::OkStatus()
             : absl::ResourceExhaustedError("the response takes over 2 GiB");
}

struct Method {
  std::string_view name;
  absl::Status (*serve)(Engine&, std::string_view, std::string&);
};

#define PHYSD_METHOD(name) \
  Method { #name, Serve<v1::name##Request, v1::name##Response> }

constexpr std::array kMethods = {
    PHYSD_METHOD(CreateWorld),
    PHYSD_METHOD(GetWorld),
    PHYSD_METHOD(ListWorlds),
    PHYSD_METHOD(DeleteWorld),
    PHYSD_METHOD(PauseWorld),
    PHYSD_METHOD(StepWorld),
    PHYSD_METHOD(ApplyCommands),
    PHYSD_METHOD(WatchWorlds),
    PHYSD_METHOD(QueryWorld),
    PHYSD_METHOD(GetBody),
    PHYSD_METHOD(ListBodies),
    PHYSD_METHOD(GetJoint),
    PHYSD_METHOD(ListJoints),
    PHYSD_METHOD(SaveWorld),
    PHYSD_METHOD(DeleteSave),
    PHYSD_METHOD(RestoreWorld),
    PHYSD_METHOD(ForkWorld),
    PHYSD_METHOD(SnapshotWorld),
    PHYSD_METHOD(ExportScene),
#ifdef PHYSD_IMPORTS_SCENES
    PHYSD_METHOD(ImportScene),
#endif
    Method{"Unsubscribe", Serve<v1::Unsubscribe, Empty>},
    Method{"CreatePredictor", Serve<v1::CreatePredictorRequest, Empty>},
    Method{"ReceiveUpdate", Serve<v1::ReceiveUpdateRequest, Empty>},
    PHYSD_METHOD(Predict)};

}  // namespace

absl::Status CallMethod(Engine& engine, std::string_view method,
                        std::string_view request, std::string& response) {
  for (const auto& [name, serve] : kMethods) {
    if (name == method) return serve(engine, request, response);
  }
  return absl::UnimplementedError(
      "the embedded engine has no method " + server::Quote(method) +
      (method == "ResumeWorld" ? "; its worlds step only by call" : ""));
}

}  // namespace physd::embedded
