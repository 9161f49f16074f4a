#include "server/service/control_inputs.h"

#include <memory>
#include <utility>

#include "server/base/errors.h"
#include "server/codec/field_paths.h"
#include "server/service/snapshot_calls.h"
#include "server/service/world_calls.h"

namespace physd::server {
namespace {

template <typename Request, typename Input>
Request Addressed(const Input& input) {
  Request request;
  if constexpr (requires { request.world(); }) {
    request.set_world(input.world());
  } else {
    request.set_name(input.world());
  }
  request.set_epoch(input.epoch());
  request.set_fence(input.fence());
  return request;
}

const v1::SaveWorldResponse& StateIn(const v1::SaveWorldResponse& response) {
  return response;
}
const v1::World& StateIn(const auto& response) { return response.world(); }

template <typename Response, typename Request>
void ServeAs(Hosting& hosting, Request request, v1::Moment& reached,
             Call call) {
  const auto held = std::make_shared<std::pair<Request, Response>>(
      std::move(request), Response());
  call.finish = [held, &reached,
                 finish = std::move(call.finish)](const absl::Status& status) {
    reached.set_epoch(StateIn(held->second).epoch());
    reached.set_tick(StateIn(held->second).tick());
    finish(FieldOf(status) == "name" ? AtField("world", WithoutField(status))
                                     : status);
  };
  Handle(hosting, held->first, held->second, call);
}

v1::StepWorldRequest RequestFor(const v1::StepInput& input) {
  auto request = Addressed<v1::StepWorldRequest>(input);
  if (input.has_ticks()) request.set_ticks(input.ticks());
  request.set_view(v1::STEP_VIEW_NONE);
  return request;
}

v1::SaveWorldRequest RequestFor(const v1::SaveInput& input) {
  auto request = Addressed<v1::SaveWorldRequest>(input);
  request.set_save(input.save());
  return request;
}

v1::RestoreWorldRequest RequestFor(const v1::RestoreInput& input) {
  auto request = Addressed<v1::RestoreWorldRequest>(input);
  input.save().empty() ? request.set_start(true)
                       : request.set_save(input.save());
  return request;
}

}  // namespace

void ServeControl(Hosting& hosting, const v1::Input& input, v1::Moment& reached,
                  const Call& call) {
  if (const absl::Status known = RefuseUnknownFields(input); !known.ok())
    return call.finish(known);
  if (input.has_step())
    return ServeAs<v1::StepWorldResponse>(hosting, RequestFor(input.step()),
                                          reached, call);
  if (input.has_save())
    return ServeAs<v1::SaveWorldResponse>(hosting, RequestFor(input.save()),
                                          reached, call);
  if (input.has_restore())
    return ServeAs<v1::RestoreWorldResponse>(
        hosting, RequestFor(input.restore()), reached, call);
  input.pause().resume()
      ? ServeAs<v1::ResumeWorldResponse>(
            hosting, Addressed<v1::ResumeWorldRequest>(input.pause()), reached,
            call)
      : ServeAs<v1::PauseWorldResponse>(
            hosting, Addressed<v1::PauseWorldRequest>(input.pause()), reached,
            call);
}

}  // namespace physd::server
