#ifndef PHYSD_SERVER_SERVICE_HOST_H_
#define PHYSD_SERVER_SERVICE_HOST_H_

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"
#include "physd/v1/world_service.pb.h"
#include "server/hosting/registry.h"
#include "server/scheduling/call.h"
#include "server/service/exchange_session.h"
#include "server/service/open_calls.h"
#include "server/streaming/outbox.h"

namespace physd::server {

// The calls of WorldService without their transport. Thread-safe. No call
// blocks: each hands its work to the scheduler.
class Host {
 public:
  explicit Host(HostOptions options) : services_(std::move(options)) {}
  ~Host();

  // Brings back the stored worlds. Call it first. It blocks.
  absl::Status Recover() { return directory_.RecoverAll(); }

  // Serves a call that has one request. For one that is answered in parts,
  // Response is a vector of them.
  template <typename Request, typename Response>
  void Serve(const Request& request, Response& response, const Call& call) {
    if (const std::optional<Call> accepted = calls_.Accept(call))
      Handle(request, response, *accepted);
  }

  // If these succeed, `writer` must live until the outbox finishes it.
  absl::StatusOr<std::shared_ptr<Outbox>> Stream(
      const v1::WatchWorldsRequest& request, StreamWriter& writer);
  absl::StatusOr<std::shared_ptr<Outbox>> Stream(
      const v1::RecordWorldRequest& request, StreamWriter& writer);
  absl::StatusOr<std::shared_ptr<ExchangeSession>> StartExchange(
      const server::Grant& grant, StreamWriter& writer,
      std::function<void()> read);

  // Cancels slow work, does as Registry::Close says, and returns once every
  // call has finished. Later calls are UNAVAILABLE.
  void Close();

  void EndAtClose(const std::shared_ptr<Outbox>& outbox) {
    directory_.EndAtClose(outbox);
  }

  Services& services() { return services_; }
  Metrics& metrics() { return services_.metrics; }
  // Whether it has not been closed.
  bool serving() const { return directory_.serving(); }

 private:
  void Handle(const v1::CreateWorldRequest& request,
              v1::CreateWorldResponse& response, const Call& call);
  void Handle(const v1::GetWorldRequest& request,
              v1::GetWorldResponse& response, const Call& call);
  void Handle(const v1::ListWorldsRequest& request,
              v1::ListWorldsResponse& response, const Call& call);
  void Handle(const v1::DeleteWorldRequest& request,
              v1::DeleteWorldResponse& response, const Call& call);
  void Handle(const v1::PauseWorldRequest& request,
              v1::PauseWorldResponse& response, const Call& call);
  void Handle(const v1::ResumeWorldRequest& request,
              v1::ResumeWorldResponse& response, const Call& call);
  void Handle(const v1::StepWorldRequest& request,
              v1::StepWorldResponse& response, const Call& call);
  void Handle(const v1::ApplyCommandsRequest& request,
              v1::ApplyCommandsResponse& response, const Call& call);
  void Handle(const v1::QueryWorldRequest& request,
              v1::QueryWorldResponse& response, const Call& call);
  void Handle(const v1::GetBodyRequest& request, v1::GetBodyResponse& response,
              const Call& call);
  void Handle(const v1::ListBodiesRequest& request,
              v1::ListBodiesResponse& response, const Call& call);
  void Handle(const v1::GetJointRequest& request,
              v1::GetJointResponse& response, const Call& call);
  void Handle(const v1::ListJointsRequest& request,
              v1::ListJointsResponse& response, const Call& call);
  void Handle(const v1::RenewLeaseRequest& request,
              v1::RenewLeaseResponse& response, const Call& call);
  void Handle(const v1::SaveWorldRequest& request,
              v1::SaveWorldResponse& response, const Call& call);
  void Handle(const v1::DeleteSaveRequest& request,
              v1::DeleteSaveResponse& response, const Call& call);
  void Handle(const v1::RestoreWorldRequest& request,
              v1::RestoreWorldResponse& response, const Call& call);
  void Handle(const v1::ForkWorldRequest& request,
              v1::ForkWorldResponse& response, const Call& call);

  void Handle(const v1::GetDaemonRequest& request,
              v1::GetDaemonResponse& response, const Call& call);
  void Handle(const v1::DrainDaemonRequest& request,
              v1::DrainDaemonResponse& response, const Call& call);
  // These are answered in parts.
  void Handle(const v1::ImportSceneRequest& request,
              std::vector<v1::ImportSceneResponse>& responses,
              const Call& call);
  void Handle(const v1::SnapshotWorldRequest& request,
              std::vector<v1::SnapshotWorldResponse>& responses,
              const Call& call);
  void Handle(const v1::ExportSceneRequest& request,
              std::vector<v1::ExportSceneResponse>& responses,
              const Call& call);

  absl::StatusOr<Contents> Load(const v1::CreateWorldRequest& request,
                                v1::CreateWorldResponse& response,
                                const Call& call);
  absl::Status Restore(HostedWorld& world,
                       const v1::RestoreWorldRequest& request,
                       v1::RestoreWorldResponse& response, const Call& call);
  absl::Status Fork(HostedWorld& world, const v1::ForkWorldRequest& request,
                    v1::ForkWorldResponse& response, const Call& call);
  void Describe(v1::Daemon* daemon);
  absl::StatusOr<std::shared_ptr<Outbox>> NewOutbox(StreamWriter& writer);

  // Has the request's `world` run work(world), and finishes with its status.
  template <typename Request, typename Work>
  void PostTo(const Request& request, const Call& call, Mailbox::Job job,
              Work work) {
    constexpr bool kIsBatch = std::is_same_v<Request, v1::ApplyCommandsRequest>;
    uint64_t epoch = 0;
    if constexpr (requires { request.epoch(); }) epoch = request.epoch();
    job.run = [call, work, writes = job.ordered](HostedWorld& world) {
      const absl::Status status = work(world);
      writes ? world.Acknowledge(status, call.finish) : call.finish(status);
    };
    directory_.Post({"world", request.world(), epoch, kIsBatch}, request, call,
                    std::move(job));
  }
  template <typename Request, typename Response>
  void PostRead(const Request& request, Response& response, const Call& call,
                Mailbox::Cost cost);
  template <typename Request, typename Response>
  void PostPause(const Request& request, Response& response, const Call& call,
                 bool paused);
  template <typename Request, typename Response>
  void PostDownload(const Request& request, std::vector<Response>& responses,
                    const Call& call, bool as_snapshot);

  // It is first, since the others hold calls until they go.
  OpenCalls calls_;
  Services services_;
  Registry directory_{services_};
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_HOST_H_
