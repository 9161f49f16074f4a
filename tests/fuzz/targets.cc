#include "tests/fuzz/targets.h"

#include <cmath>
#include <cstdlib>
#include <iostream>

#include "server/base/error_details.h"
#include "server/codec/decoded_size.h"
#include "server/codec/field_paths.h"
#include "server/codec/wire_fields.h"
#include "server/formats/import/scene_file.h"
#include "server/formats/json/json_reader.h"
#include "server/formats/snapshot.h"
#include "server/frames/frame_encoder.h"
#include "server/sim/queries.h"
#include "server/sim/scene_loader.h"
#include "server/transport/http/grpc_web.h"
#include "xxhash.h"

namespace physd::fuzz {

namespace {

// Something of each kind for commands to name, with ids from 1.
constexpr char kStage[] = R"({
  "settings": {"history_seconds": 0.1},
  "shapes": {"a": {"box": {"half_extents": {"x": 0.5, "y": 0.5, "z": 0.5}}}},
  "bodies": [
    {"id": 1, "type": "BODY_TYPE_STATIC", "colliders": [{"id": 1, "shape": {"plane": {}}}]},
    {"id": 2, "position": {"y": 0.5}, "colliders": [{"id": 2, "shape_name": "a"}]},
    {"id": 3, "position": {"y": 1.5}, "colliders": [{"id": 3, "shape": {"sphere": {"radius": 0.5}}}]},
    {"id": 4, "position": {"x": 1, "y": 1}, "character": {},
     "colliders": [{"id": 4, "shape": {"capsule": {"radius": 0.4, "half_height": 0.5}}}]},
    {"id": 5, "type": "BODY_TYPE_KINEMATIC", "colliders": [{"id": 5, "shape_name": "a", "sensor": true}]},
    {"id": 6, "type": "BODY_TYPE_STATIC", "position": {"x": -1, "z": -1}, "colliders": [{"id": 6, "shape":
      {"height_field": {"columns": 3, "rows": 2, "heights": [0, 0.1, 0, 0.2, 0, 0.1]}}}]}],
  "joints": [{"id": 1, "body_a": 2, "body_b": 3, "distance": {"length": 1}}]})";

// So that each input is quick.
const server::Context& SmallContext() {
  static const server::Context kContext = {.limits = {.bodies = 60,
                                                      .colliders = 100,
                                                      .joints = 60,
                                                      .contacts = 1000,
                                                      .triangles = 5000,
                                                      .hull_points = 500,
                                                      .commands = 100,
                                                      .decoded_mib = 4}};
  return kContext;
}

void Require(bool holds, absl::string_view promise) {
  if (holds) return;
  std::cerr << "broken: " << promise << '\n';
  std::abort();
}

void RequireFinite(const World& world) {
  for (const BodyId id : world.BodyIds()) {
    const BodyState state = world.GetState(id).value();
    double sum = state.pose.rotation.w;
    for (const Vector3& part :
         {state.pose.position, state.linear_velocity, state.angular_velocity})
      sum += part.x + part.y + part.z;
    Require(std::isfinite(sum), "the state is finite");
  }
}

bool StepAndEncode(server::Simulation& simulation) {
  const bool stepped = simulation.Step(nullptr).ok();
  v1::Frame frame;
  server::WriteChanges(simulation.model(), nullptr,
                       simulation.model().TakeChanges(),
                       {true, v1::Precision()}, &frame);
  RequireFinite(simulation.world());
  return stepped;
}

bool StepTwice(server::Simulation& simulation) {
  if (!StepAndEncode(simulation)) return false;
  return StepAndEncode(simulation);
}

void Exercise(server::Simulation& simulation) {
  if (!StepTwice(simulation)) return;
  v1::CreateWorldResponse loaded;
  const auto copy = server::ReadOwnSnapshot(
      server::WriteSnapshot(simulation).value(), loaded, SmallContext());
  Require(copy.ok(), copy.status().message());
  StepAndEncode(simulation);
  StepAndEncode(*copy->simulation);
  Require(simulation.StateHash() == copy->simulation->StateHash(),
          "a snapshot goes on bit for bit");
}

void LoadFile(const char* name, std::string_view bytes) {
  v1::ImportSceneRequest request;
  request.set_file_name(name);
  request.set_content(std::string(bytes));
  request.set_include_nodes(true);
  request.set_meshes_as_static(true);
  const auto imported = server::ReadUpload(request, SmallContext());
  if (!imported.ok()) return;
  v1::CreateWorldResponse loaded;
  const auto simulation =
      server::LoadScene(imported->scene, loaded, SmallContext());
  Require(!absl::IsInternal(simulation.status()),
          simulation.status().message());
  if (simulation.ok()) Exercise(**simulation);
}

const server::Simulation& Stage() {
  static const std::unique_ptr<server::Simulation> kSimulation = [] {
    v1::Scene stage;
    v1::CreateWorldResponse loaded;
    Require(server::ReadJson(kStage, stage).ok(), "the stage is a scene");
    return server::LoadScene(stage, loaded, SmallContext()).value();
  }();
  return *kSimulation;
}

void Take(const v1::Input& input, server::Simulation& simulation) {
  v1::QueryWorldResponse answers;
  server::Answer(simulation.model(), input.query(), answers, [] {
    return false;
  }).IgnoreError();
  const std::string before = simulation.StateHash();
  v1::ApplyCommandsResponse response;
  const absl::Status status = simulation.Apply(input.apply(), response);
  Require(!absl::IsInternal(status), status.message());
  Require(status.ok() || (!simulation.model().changed() &&
                          simulation.StateHash() == before),
          "a refusal changes nothing");
}

// The bytes are an ExchangeRequest.
void SendCommands(std::string_view bytes) {
  v1::ExchangeRequest request;
  const server::Limits limits = SmallContext().limits;
  if (!server::CheckDecodedSize(
           server::DecodedSize(bytes, *request.GetDescriptor(), limits), limits)
           .ok() ||
      !request.ParseFromString(std::string(bytes)) ||
      !server::RefuseUnknownFields(request).ok() || request.inputs_size() > 16)
    return;
  server::Simulation simulation = Stage();
  for (const v1::Input& input : request.inputs()) {
    Take(input, simulation);
    if (!StepAndEncode(simulation)) return;
  }
  Exercise(simulation);
}

// With checksums that fit, as anyone could make.
void LoadSnapshot(std::string_view bytes) {
  v1::Snapshot snapshot;
  if (!server::IsSnapshot(bytes) ||
      !snapshot.ParseFromString(std::string(bytes.substr(8))))
    return;
  snapshot.set_caches_checksum(
      XXH3_64bits(snapshot.caches().data(), snapshot.caches().size()));
  const std::string piece = snapshot.scene().SerializeAsString();
  snapshot.clear_scene();
  snapshot.clear_scene_checksums();
  snapshot.add_scene_checksums(XXH3_64bits(piece.data(), piece.size()));
  std::string file = "physdsnp" + snapshot.SerializeAsString();
  server::AppendField(v1::Snapshot::kSceneFieldNumber, piece, file);
  v1::CreateWorldResponse loaded;
  const auto restored = server::ReadSnapshot(file, loaded, SmallContext());
  if (!restored.ok()) return;
  server::Simulation& simulation = *restored->simulation;
  if (!StepTwice(simulation)) return;
  for (const BodyId id : simulation.world().BodyIds())
    Require(simulation.model().Remove(id).ok(), "a body can be removed");
  StepAndEncode(simulation);
}

void ReadWebBody(std::string_view bytes) {
  const std::string text(bytes);
  http::EncodingOf(text);
  for (const http::Encoding encoding :
       {http::Encoding::kBinary, http::Encoding::kText}) {
    const absl::StatusOr<std::string> message = http::Unframe(text, encoding);
    Require(!message.ok() || message->size() + 5 <= text.size(),
            "a message lies within its body");
    Require(
        http::Unframe(http::FrameMessage(text, encoding), encoding).value() ==
            text,
        "framing can be undone");
  }
  const std::string trailers =
      http::FrameStatus(absl::NotFoundError(text), http::Encoding::kBinary)
          .substr(5);
  const bool has_details =
      !server::StatusDetails(absl::NotFoundError(text), std::string(text))
           .empty();
  Require(std::ranges::count(trailers, '\n') == (has_details ? 3 : 2),
          "a message cannot add a trailer");
  server::DecodedSize(bytes, *v1::CreateWorldRequest::descriptor(), {});
}

}  // namespace

const std::map<std::string, Target>& Targets() {
  static const std::map<std::string, Target> kTargets = {
      {"scene", [](std::string_view bytes) { LoadFile("a.json", bytes); }},
      {"gltf", [](std::string_view bytes) { LoadFile("a.gltf", bytes); }},
      {"commands", SendCommands},
      {"snapshot", LoadSnapshot},
      {"grpc_web", ReadWebBody}};
  return kTargets;
}

}  // namespace physd::fuzz
