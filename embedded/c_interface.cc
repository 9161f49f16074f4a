#include <cfenv>
#include <string>
#include <string_view>
#include <utility>

#include "embedded/engine.h"
#include "embedded/methods.h"
#include "physd/embedded.h"
#include "server/base/error_details.h"
#include "server/codec/wire_fields.h"
#include "server/formats/snapshot.h"
#include "server/sim/describe.h"

namespace {

// A game's thread may flush denormals or round in another way, which would
// change results.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_ = {};
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these names are C's.
struct physd_engine {
  // Keeps a failure as the response, and returns its code.
  int Finish(const absl::Status& status) {
    error = std::string(status.message());
    if (status.ok()) return 0;
    physd::v1::Reply reply;
    physd::server::WriteStatus(status, reply);
    reply.SerializeToString(&response);
    return status.raw_code();
  }

  physd::embedded::Engine engine;
  std::string response;
  std::string error;
};

physd_engine* physd_open() { return new physd_engine(); }

void physd_close(physd_engine* engine) { delete engine; }

// The request may be the last response, so that is replaced only afterwards.
int physd_call(physd_engine* engine, const char* method, const void* request,
               size_t size) {
  const DefaultArithmetic arithmetic;
  std::string response;
  const absl::Status status =
      CallMethod(engine->engine, method,
                 {static_cast<const char*>(request), size}, response);
  engine->response = std::move(response);
  return engine->Finish(status);
}

const void* physd_response(const physd_engine* engine) {
  return engine->response.data();
}

size_t physd_response_size(const physd_engine* engine) {
  return engine->response.size();
}

const char* physd_error(const physd_engine* engine) {
  return engine->error.c_str();
}

int physd_load(physd_engine* engine, const char* world, const void* bytes,
               size_t size) {
  using physd::server::AppendField;
  using Request = physd::v1::CreateWorldRequest;
  const std::string_view file(static_cast<const char*>(bytes), size);
  std::string request;
  AppendField(Request::kNameFieldNumber, std::string_view(world), request);
  AppendField(physd::server::IsSnapshot(file)
                  ? int{Request::kSnapshotFieldNumber}
                  : int{Request::kSceneFieldNumber},
              file, request);
  return physd_call(engine, "CreateWorld", request.data(), request.size());
}

int physd_import(physd_engine* engine, const char* world, const char* file_name,
                 const void* bytes, size_t size) {
  physd::v1::ImportSceneRequest file;
  file.set_file_name(file_name);
  file.set_content(bytes, size);
  const std::string request = file.SerializeAsString();
  if (const int code =
          physd_call(engine, "ImportScene", request.data(), request.size()))
    return code;
  physd::v1::ImportSceneResponse imported;
  imported.ParseFromString(engine->response);
  const std::string& scene = imported.scene_part().data();
  if (const int code = physd_load(engine, world, scene.data(), scene.size()))
    return code;
  for (const std::string& warning : imported.warnings())
    physd::server::AppendField(
        physd::v1::CreateWorldResponse::kWarningsFieldNumber, warning,
        engine->response);
  return 0;
}

int physd_step(physd_engine* engine, const char* world, int ticks) {
  const DefaultArithmetic arithmetic;
  const auto found = engine->engine.FindWorld("world", world);
  physd::server::Changes changes;
  const absl::Status status =
      found.ok() ? (*found)->Step(ticks, changes) : found.status();
  engine->response.clear();
  physd::v1::Event message;
  for (const physd::server::TimedEvent& event : changes.events) {
    message.Clear();
    physd::server::Describe(event, &message);
    physd::server::AppendField(physd::v1::Frame::kEventsFieldNumber, message,
                               engine->response);
  }
  return engine->Finish(status);
}

int physd_hash(physd_engine* engine, const char* world, uint64_t* hash) {
  const DefaultArithmetic arithmetic;
  const auto found = engine->engine.FindSimulation("world", world);
  if (found.ok()) *hash = (*found)->world().StateHash();
  engine->response.clear();
  return engine->Finish(found.status());
}

int physd_read_poses(physd_engine* engine, const char* world,
                     physd_poses* poses) {
  const auto found = engine->engine.PosesOf(world);
  if (found.ok()) {
    const physd::embedded::PoseTable& table = **found;
    *poses = {table.size(),
              table.ids.data(),
              table.positions.data(),
              table.rotations.data(),
              table.linear_velocities.data(),
              table.angular_velocities.data()};
  }
  engine->response.clear();
  return engine->Finish(found.status());
}
// NOLINTEND(readability-identifier-naming)
