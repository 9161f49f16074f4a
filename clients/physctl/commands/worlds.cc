// The commands that create, copy, delete, label, claim, pause and resume
// worlds.
#include "absl/strings/str_cat.h"
#include "clients/physctl/commands/commands.h"
#include "clients/physctl/commands/labels.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/invocation/scene_files.h"
#include "clients/physctl/terminal/format.h"
#include "physd/world_handle.h"

namespace physd::physctl {
namespace {

// The flags that create and fork share.
template <typename Request>
absl::Status ReadNewWorldFlags(const Arguments& arguments, Request& request) {
  request.set_paused(arguments.Has("paused"));
  request.set_lease_seconds(arguments.Seconds("lease").value_or(0));
  request.set_durable(arguments.Has("durable"));
  request.set_recover_paused(arguments.Has("recover-paused"));
  request.set_pause_on_lapse(arguments.Has("pause-on-lapse"));
  if (request.pause_on_lapse() && !arguments.Has("lease"))
    return Misuse("--pause-on-lapse needs --lease");
  request.set_owner(arguments.Text("owner", ""));
  const absl::StatusOr<Labels> labels = ParseLabels(arguments.List("label"));
  if (labels.ok())
    request.mutable_labels()->insert(labels->begin(), labels->end());
  return labels.status();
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
  absl::Status read = ReadNewWorldFlags(call.arguments, request);
  if (!read.ok()) return read;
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
  absl::Status read = ReadNewWorldFlags(call.arguments, request);
  if (!read.ok()) return read;
  return PrintWorldAtTick(call, "created", call.client.ForkWorld(request));
}

absl::Status Delete(const Invocation& call) {
  v1::DeleteWorldRequest request;
  request.set_name(call.words()[0]);
  const auto response = call.client.DeleteWorld(request);
  if (response.ok()) call.Print(*response, "deleted " + request.name());
  return response.status();
}

absl::Status Label(const Invocation& call) {
  const auto labels = ParseLabels(std::span(call.words()).subspan(1));
  if (!labels.ok()) return labels.status();
  const auto world = WorldHandle(call.client, call.words()[0]).Label(*labels);
  if (world.ok())
    call.Print(*world, absl::StrCat("labels of ", world->name(), ": ",
                                    DescribeLabels(*world)));
  return world.status();
}

absl::Status Claim(const Invocation& call) {
  const std::string owner = call.words().size() > 1 ? call.words()[1] : "";
  const auto world = WorldHandle(call.client, call.words()[0]).Claim(owner);
  if (!world.ok()) return world.status();
  call.Print(*world, owner.empty()
                         ? world->name() + " has no owner"
                         : absl::StrCat(world->name(), " is owned by ", owner,
                                        ", with the fence ", world->fence()));
  return absl::OkStatus();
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
