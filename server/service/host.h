#ifndef PHYSD_SERVER_SERVICE_HOST_H_
#define PHYSD_SERVER_SERVICE_HOST_H_

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "physd/v1/snapshot.pb.h"
#include "physd/v1/stream.pb.h"
#include "server/hosting/hosting.h"
#include "server/scheduling/call.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/metrics.h"
#include "server/scheduling/services.h"
#include "server/service/daemon_calls.h"
#include "server/service/exchange_session.h"
#include "server/service/grant.h"
#include "server/service/import_call.h"
#include "server/service/open_calls.h"
#include "server/service/owner_calls.h"
#include "server/service/snapshot_calls.h"
#include "server/service/step_worlds_call.h"
#include "server/service/world_calls.h"
#include "server/streaming/outbox.h"

namespace physd::server {

// The calls of WorldService without their transport. Thread-safe. No call
// blocks: each hands its work to a lane.
class Host {
 public:
  explicit Host(HostOptions options) : hosting_(std::move(options)) {}

  // Brings back the stored worlds. Call it first. It blocks.
  absl::Status Recover();

  // Serves a call that has one request. For one that is answered in parts,
  // Response is a vector of them.
  template <typename Request, typename Response>
  void Serve(const Request& request, Response& response, const Call& call) {
    std::optional<Call> accepted = calls_.Accept(call);
    if (!accepted) return;
    accepted->receive_time = TakeReceiveTime(request.ByteSizeLong());
    Handle(hosting_, request, response, *accepted);
  }

  // If these succeed, `writer` must live until the outbox finishes it.
  absl::StatusOr<std::shared_ptr<Outbox>> Stream(
      const v1::WatchWorldsRequest& request, StreamWriter& writer);
  absl::StatusOr<std::shared_ptr<Outbox>> Stream(
      const v1::RecordWorldRequest& request, StreamWriter& writer);
  absl::StatusOr<std::shared_ptr<ExchangeSession>> StartExchange(
      const Grant& grant, StreamWriter& writer, std::function<void()> read);
  // An Exchange stream must be passed here once its transport is ready to end
  // it.
  void EndAtClose(const std::shared_ptr<Outbox>& outbox) {
    hosting_.streams.Add(outbox);
  }

  // Cancels slow work and ends every stream, with UNAVAILABLE, which later
  // calls get too. It returns once every call has finished, and each world is
  // in the store if there is one.
  void Close();
  bool serving() const { return !hosting_.registry.closed(); }

  Services& services() { return hosting_.services; }
  Metrics& metrics() { return hosting_.services.metrics; }

 private:
  absl::StatusOr<std::shared_ptr<Outbox>> NewOutbox(StreamWriter& writer);

  // It is first, since the rest holds calls until it goes.
  OpenCalls calls_;
  Hosting hosting_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_HOST_H_
