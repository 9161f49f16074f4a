#include "server/service/dispatch.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "server/base/errors.h"
#include "server/base/names.h"
#include "server/codec/field_paths.h"
#include "server/hosting/lease.h"
#include "server/hosting/mailbox.h"
#include "server/scheduling/cost_meter.h"

namespace physd::server {
namespace {

// A task and its call, as a job.
class CallJob {
 public:
  CallJob(WorldTask task, const google::protobuf::Message& request, Call call)
      : run_(std::move(task.run)),
        request_(&request),
        call_(std::move(call)),
        epoch_(task.checks_address ? 0 : task.address.epoch),
        fence_(task.checks_address ? std::nullopt : task.fence),
        ordered_(task.traits.ordered),
        // A lazy job is small, and by its turn would have left the caches.
        fields_are_known_(task.traits.lazy &&
                          RefuseUnknownFields(request).ok()) {}

  std::optional<Retry> operator()(HostedWorld& world, Lane lane) {
    const absl::Status allowed = Check(world);
    Outcome outcome = allowed.ok() ? run_({world, lane, call_}) : allowed;
    if (Retry* retry = std::get_if<Retry>(&outcome)) return std::move(*retry);
    if (const auto* status = std::get_if<absl::Status>(&outcome)) {
      ordered_&& world.open().ok()
          ? world.Acknowledge(*status, std::move(call_.finish))
          : call_.finish(*status);
    }
    return std::nullopt;
  }

 private:
  // A restore may change the epoch while the job waits.
  absl::Status Check(const HostedWorld& world) {
    PHYSD_RETURN_IF_ERROR(world.open());
    if (call_.cancelled()) return absl::CancelledError();
    PHYSD_RETURN_IF_ERROR(CheckEpoch(epoch_, world.summary().epoch()));
    if (fence_) PHYSD_RETURN_IF_ERROR(world.summary().CheckFence(*fence_));
    return std::exchange(fields_are_known_, true)
               ? absl::OkStatus()
               : RefuseUnknownFields(*request_);
  }

  absl::AnyInvocable<Outcome(const TaskContext&)> run_;
  const google::protobuf::Message* request_;
  Call call_;
  uint64_t epoch_;
  std::optional<uint64_t> fence_;
  bool ordered_;
  bool fields_are_known_;
};

void HoldUntilAnswered(const std::shared_ptr<Lease>& lease, Call& call) {
  lease->BeginWrite();
  call.finish = [lease,
                 finish = std::move(call.finish)](const absl::Status& status) {
    finish(status);
    lease->EndWrite();
  };
}

}  // namespace

void Dispatch(const Registry& registry, WorldTask task,
              const google::protobuf::Message& request, Call call) {
  const uint64_t epoch = task.address.epoch;
  const auto found = registry.Find(
      {task.address.field, task.address.name, task.checks_address ? 0 : epoch});
  if (!found.ok()) return call.finish(found.status());
  Mailbox& mailbox = **found;
  mailbox.meter().Add(task.traits.activity, Place::kNetwork, call.receive_time);
  if (task.fence && mailbox.lease()->exists() &&
      mailbox.summary().CheckFence(*task.fence).ok() &&
      CheckEpoch(epoch, mailbox.summary().epoch()).ok())
    HoldUntilAnswered(mailbox.lease(), call);
  task.traits.stream = call.stream;
  task.traits.ordered |= call.stream != nullptr;
  const JobTraits traits = task.traits;
  mailbox.Post({traits, CallJob(std::move(task), request, std::move(call))});
}

}  // namespace physd::server
