#ifndef PHYSD_SERVER_RUNTIME_HOST_H_
#define PHYSD_SERVER_RUNTIME_HOST_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "physd/v1/world_service.pb.h"
#include "server/runtime/call.h"
#include "server/runtime/feed.h"
#include "server/runtime/mailbox.h"
#include "server/runtime/scheduler.h"

namespace physd::runtime {

// The daemon's worlds, and the calls of WorldService without their transport.
// Thread-safe. No method blocks: each hands its work to the scheduler.
class Host {
 public:
  Host(int threads, WarningLog log) : log_(std::move(log)), lanes_(threads) {}

  void Serve(const v1::CreateWorldRequest& request,
             v1::CreateWorldResponse& response, const Call& call);
  void Serve(const v1::GetWorldRequest& request, v1::GetWorldResponse& response,
             const Call& call);
  void Serve(const v1::ListWorldsRequest& request,
             v1::ListWorldsResponse& response, const Call& call);
  void Serve(const v1::DeleteWorldRequest& request,
             v1::DeleteWorldResponse& response, const Call& call);
  void Serve(const v1::PauseWorldRequest& request,
             v1::PauseWorldResponse& response, const Call& call);
  void Serve(const v1::ResumeWorldRequest& request,
             v1::ResumeWorldResponse& response, const Call& call);
  void Serve(const v1::StepWorldRequest& request,
             v1::StepWorldResponse& response, const Call& call);
  void Serve(const v1::ApplyCommandsRequest& request,
             v1::ApplyCommandsResponse& response, const Call& call);
  void Serve(const v1::QueryWorldRequest& request,
             v1::QueryWorldResponse& response, const Call& call);
  void Serve(const v1::GetBodyRequest& request, v1::GetBodyResponse& response,
             const Call& call);
  void Serve(const v1::ListBodiesRequest& request,
             v1::ListBodiesResponse& response, const Call& call);
  void Serve(const v1::GetJointRequest& request, v1::GetJointResponse& response,
             const Call& call);
  void Serve(const v1::ListJointsRequest& request,
             v1::ListJointsResponse& response, const Call& call);
  void Serve(const v1::ImportSceneRequest& request,
             std::vector<v1::ImportSceneResponse>& responses, const Call& call);

  // If this succeeds, `writer` must live until the feed finishes it.
  absl::StatusOr<std::shared_ptr<Feed>> Watch(
      const v1::WatchWorldsRequest& request, FeedWriter& writer);

  // Ends every stream, and fails calls from now on, with UNAVAILABLE.
  void Close();

 private:
  struct Address {
    // Of the request's field that holds the name.
    std::string field;
    const std::string& name;
    uint64_t epoch = 0;
  };

  absl::Status Create(const v1::CreateWorldRequest& request,
                      v1::CreateWorldResponse& response);
  // These two need the mutex.
  absl::Status CheckNameIsFree(const std::string& name) const;
  absl::StatusOr<std::shared_ptr<Mailbox>> FindLocked(
      const Address& address) const;
  absl::StatusOr<std::shared_ptr<Mailbox>> Find(const Address& address) const;

  // Runs `job` if the world exists, the request has no unknown field and the
  // call still stands. Otherwise it finishes the call.
  void Post(const Address& address, const google::protobuf::Message& request,
            const Call& call, Mailbox::Job job);
  template <typename Request, typename Response>
  void PostRead(const Request& request, Response& response, const Call& call,
                Mailbox::Cost cost);
  template <typename Request, typename Response>
  void PostPause(const Request& request, Response& response, const Call& call,
                 bool paused);

  const WarningLog log_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Mailbox>> worlds_;
  bool closed_ = false;
  // Last, so that its threads stop before the rest goes.
  Lanes lanes_;
};

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_HOST_H_
