// The commands that create, copy, delete, pause and resume worlds.
#include "absl/strings/str_cat.h"
#include "clients/physctl/commands/commands.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/invocation/scene_files.h"
#include "clients/physctl/terminal/format.h"

namespace physd::physctl {
namespace {

// The flags that create and fork share.
template <typename Request>
void ReadLifetimeFlags(const Arguments& arguments, Request& request) {
  request.set_paused(arguments.Has("paused"));
  request.set_lease_seconds(arguments.Seconds("lease").value_or(0));
  request.set_durable(arguments.Has("durable"));
  request.set_recover_paused(arguments.Has("recover-paused"));
}

template <typename Response>
absl::Status PrintWorldAtTick(const Invocation& call, const char* verb,
                              const absl::StatusOr<Response>& response) {
  if (!response.ok()) return response.status();
  const v1::World& world = response->world();
  call.Print(world,
             absl::StrCat(verb, " ", world.name(), " at tick ", world.tick()));
  return absl::OkStatus();
}

}  // namespace

absl::Status Create(const Invocation& call) {
  v1::CreateWorldRequest request;
  request.set_name(call.words()[0]);
  ReadLifetimeFlags(call.arguments, request);
  const auto created = call.words().size() > 1
                           ? CreateFromFile(call, call.words()[1], request)
                           : call.client.CreateWorld(request);
  if (!created.ok()) return created.status();
  const v1::World& world = created->world();
  call.Print(*created,
             absl::StrCat("created ", world.name(), ": ",
                          Counted(world.body_count(), "body", "bodies"), ", ",
                          Counted(world.joint_count(), "joint", "joints"), ", ",
                          world.settings().tick_rate_hz(), " Hz, ",
                          StateOf(world), world.durable() ? ", durable" : ""));
  return absl::OkStatus();
}

absl::Status Fork(const Invocation& call) {
  v1::ForkWorldRequest request;
  request.set_world(call.words()[0]);
  request.set_name(call.words()[1]);
  request.set_save(call.arguments.Text("save", ""));
  ReadLifetimeFlags(call.arguments, request);
  return PrintWorldAtTick(call, "created", call.client.ForkWorld(request));
}

absl::Status Delete(const Invocation& call) {
  v1::DeleteWorldRequest request;
  request.set_name(call.words()[0]);
  const auto response = call.client.DeleteWorld(request);
  if (response.ok()) call.Print(*response, "deleted " + request.name());
  return response.status();
}

absl::Status Pause(const Invocation& call) {
  v1::PauseWorldRequest request;
  request.set_name(call.words()[0]);
  return PrintWorldAtTick(call, "paused", call.client.PauseWorld(request));
}

absl::Status Resume(const Invocation& call) {
  v1::ResumeWorldRequest request;
  request.set_name(call.words()[0]);
  return PrintWorldAtTick(call, "resumed", call.client.ResumeWorld(request));
}

}  // namespace physd::physctl
