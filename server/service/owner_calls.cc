#include "server/service/owner_calls.h"

#include <optional>
#include <utility>

#include "server/codec/field_paths.h"
#include "server/service/dispatch.h"

namespace physd::server {
namespace {

// change(ownership) edits a copy, which is kept if it succeeds.
template <typename Request, typename Change>
void DispatchChange(Hosting& hosting, const Request& request,
                    std::optional<uint64_t> fence, v1::World* description,
                    const Call& call, Change change) {
  const auto run = [description, change](const TaskContext& context) {
    Ownership ownership = context.world.ownership();
    PHYSD_RETURN_IF_ERROR(change(ownership));
    context.world.SetOwnership(std::move(ownership));
    context.world.Describe(description);
    return absl::OkStatus();
  };
  Dispatch(hosting.registry,
           {.address = {"world", request.world(), request.epoch()},
            .traits = {.activity = Activity::kEdit, .ordered = true},
            .fence = fence,
            .run = run},
           request, call);
}

}  // namespace

void Handle(Hosting& hosting, const v1::RenewLeaseRequest& request,
            v1::RenewLeaseResponse& /*response*/, const Call& call) {
  const auto mailbox =
      hosting.registry.Find({"world", request.world(), request.epoch()});
  absl::Status status = RefuseUnknownFields(request);
  status.Update(mailbox.status());
  if (status.ok()) status = (*mailbox)->summary().CheckFence(request.fence());
  if (status.ok()) (*mailbox)->lease()->Renew();
  call.finish(status);
}

// It needs no fence, but the new owner gets a whole lease.
void Handle(Hosting& hosting, const v1::ClaimWorldRequest& request,
            v1::ClaimWorldResponse& response, const Call& call) {
  if (const auto mailbox =
          hosting.registry.Find({"world", request.world(), request.epoch()});
      mailbox.ok())
    (*mailbox)->lease()->Renew();
  DispatchChange(
      hosting, request, std::nullopt, response.mutable_world(), call,
      [&](Ownership& ownership) { return Claim(request.owner(), ownership); });
}

void Handle(Hosting& hosting, const v1::LabelWorldRequest& request,
            v1::LabelWorldResponse& response, const Call& call) {
  DispatchChange(hosting, request, request.fence(), response.mutable_world(),
                 call, [&](Ownership& ownership) {
                   return Relabel(request.labels(), ownership);
                 });
}

}  // namespace physd::server
