#include "physd/client.h"

#include <deque>
#include <limits>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/cpp/collision_ledger.h"
#include "clients/cpp/upload.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "physd/v1/world_service.grpc.pb.h"

namespace physd {
namespace {

using Stub = v1::WorldService::Stub;

constexpr int kMaxResponseBytes = std::numeric_limits<int>::max();

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

}  // namespace

class FrameStream::Reader {
 public:
  Reader(std::shared_ptr<Stub> stub, const v1::WatchWorldsRequest& request)
      : stub_(std::move(stub)),
        stream_(stub_->WatchWorlds(&context_, request)) {}

  ~Reader() {
    Cancel();
    while (stream_) Receive();
  }

  std::optional<v1::Frame> Next() {
    while (ready_.empty() && stream_) Receive();
    if (ready_.empty()) return std::nullopt;
    v1::Frame frame = std::move(ready_.front());
    ready_.pop_front();
    ledgers_[frame.world()].Reconcile(frame);
    return frame;
  }

  const absl::Status& status() const { return status_; }
  void Cancel() { context_.TryCancel(); }

 private:
  void Receive() {
    v1::WatchWorldsResponse response;
    if (!stream_->Read(&response)) {
      status_.Update(FromGrpc(stream_->Finish()));
      stream_.reset();
      return;
    }
    if (!status_.ok()) return;
    for (v1::Frame& frame : *response.mutable_frames()) {
      ready_.push_back(std::move(frame));
    }
    parts_ += response.frame_part().data();
    if (response.frame_part().last() &&
        !ready_.emplace_back().ParseFromString(std::exchange(parts_, {}))) {
      ready_.pop_back();
      status_ = absl::DataLossError("the parts of a frame do not parse");
      Cancel();
    }
  }

  std::shared_ptr<Stub> stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::WatchWorldsResponse>> stream_;
  absl::Status status_;
  std::string parts_;
  std::deque<v1::Frame> ready_;
  std::map<std::string, client::CollisionLedger> ledgers_;
};

FrameStream::FrameStream(std::unique_ptr<Reader> reader)
    : reader_(std::move(reader)) {}
FrameStream::FrameStream(FrameStream&&) noexcept = default;
FrameStream& FrameStream::operator=(FrameStream&&) noexcept = default;
FrameStream::~FrameStream() = default;

std::optional<v1::Frame> FrameStream::Next() { return reader_->Next(); }
const absl::Status& FrameStream::status() const { return reader_->status(); }
void FrameStream::Cancel() { reader_->Cancel(); }

struct Client::Connection {
  void SetDeadline(grpc::ClientContext& context) const {
    if (timeout)
      context.set_deadline(std::chrono::system_clock::now() + *timeout);
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(
      grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                   Response*),
      const Request& request) const {
    grpc::ClientContext context;
    SetDeadline(context);
    Response response;
    const grpc::Status status = (*stub.*method)(&context, request, &response);
    if (!status.ok()) return FromGrpc(status);
    return response;
  }

  std::shared_ptr<Stub> stub;
  std::optional<std::chrono::milliseconds> timeout;
};

Client::Client(const ClientOptions& options)
    : connection_(std::make_shared<Connection>()) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxResponseBytes);
  connection_->stub = v1::WorldService::NewStub(grpc::CreateCustomChannel(
      options.server, grpc::InsecureChannelCredentials(), arguments));
  connection_->timeout = options.timeout;
}

absl::StatusOr<v1::CreateWorldResponse> Client::CreateWorld(
    const v1::CreateWorldRequest& request) const {
  return connection_->Call(&Stub::CreateWorld, request);
}

absl::StatusOr<v1::GetWorldResponse> Client::GetWorld(
    const v1::GetWorldRequest& request) const {
  return connection_->Call(&Stub::GetWorld, request);
}

absl::StatusOr<v1::ListWorldsResponse> Client::ListWorlds(
    const v1::ListWorldsRequest& request) const {
  return connection_->Call(&Stub::ListWorlds, request);
}

absl::StatusOr<v1::DeleteWorldResponse> Client::DeleteWorld(
    const v1::DeleteWorldRequest& request) const {
  return connection_->Call(&Stub::DeleteWorld, request);
}

absl::StatusOr<v1::PauseWorldResponse> Client::PauseWorld(
    const v1::PauseWorldRequest& request) const {
  return connection_->Call(&Stub::PauseWorld, request);
}

absl::StatusOr<v1::ResumeWorldResponse> Client::ResumeWorld(
    const v1::ResumeWorldRequest& request) const {
  return connection_->Call(&Stub::ResumeWorld, request);
}

absl::StatusOr<v1::ApplyCommandsResponse> Client::ApplyCommands(
    const v1::ApplyCommandsRequest& request) const {
  return connection_->Call(&Stub::ApplyCommands, request);
}

absl::StatusOr<v1::QueryWorldResponse> Client::QueryWorld(
    const v1::QueryWorldRequest& request) const {
  return connection_->Call(&Stub::QueryWorld, request);
}

absl::StatusOr<v1::GetBodyResponse> Client::GetBody(
    const v1::GetBodyRequest& request) const {
  return connection_->Call(&Stub::GetBody, request);
}

absl::StatusOr<v1::ListBodiesResponse> Client::ListBodies(
    const v1::ListBodiesRequest& request) const {
  return connection_->Call(&Stub::ListBodies, request);
}

absl::StatusOr<v1::GetJointResponse> Client::GetJoint(
    const v1::GetJointRequest& request) const {
  return connection_->Call(&Stub::GetJoint, request);
}

absl::StatusOr<v1::ListJointsResponse> Client::ListJoints(
    const v1::ListJointsRequest& request) const {
  return connection_->Call(&Stub::ListJoints, request);
}

absl::StatusOr<v1::StepWorldResponse> Client::StepWorld(
    v1::StepWorldRequest request) const {
  if (!request.has_max_response_bytes()) {
    request.set_max_response_bytes(kMaxResponseBytes);
  }
  return connection_->Call(&Stub::StepWorld, request);
}

FrameStream Client::WatchWorlds(const v1::WatchWorldsRequest& request) const {
  return FrameStream(
      std::make_unique<FrameStream::Reader>(connection_->stub, request));
}

absl::StatusOr<ImportedScene> Client::ImportScene(
    const v1::ImportSceneRequest& request) const {
  grpc::ClientContext context;
  connection_->SetDeadline(context);
  const auto stream = connection_->stub->ImportScene(&context, request);
  ImportedScene imported;
  std::string bytes;
  for (v1::ImportSceneResponse response; stream->Read(&response);) {
    bytes += response.scene_part().data();
    imported.warnings.insert(imported.warnings.end(),
                             response.warnings().begin(),
                             response.warnings().end());
  }
  if (const grpc::Status status = stream->Finish(); !status.ok()) {
    return FromGrpc(status);
  }
  if (!imported.scene.ParseFromString(bytes)) {
    return absl::DataLossError("the parts of the scene do not parse");
  }
  return imported;
}

absl::StatusOr<ImportedScene> Client::ImportSceneFile(
    const std::filesystem::path& file, const SceneFileOptions& options) const {
  absl::StatusOr<client::Upload> upload = client::GatherUpload(file);
  if (!upload.ok()) return upload.status();
  upload->request.set_meshes_as_static(options.meshes_as_static);
  absl::StatusOr<ImportedScene> imported = ImportScene(upload->request);
  if (imported.ok()) return imported;
  std::string message(imported.status().message());
  for (const std::string& omission : upload->omissions) {
    absl::StrAppend(&message, "; ", omission);
  }
  return absl::Status(imported.status().code(), message);
}

}  // namespace physd
