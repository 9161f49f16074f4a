// The commands that show worlds, bodies and joints.
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/base/counters.h"
#include "clients/physctl/commands/commands.h"
#include "clients/physctl/commands/labels.h"
#include "clients/physctl/commands/pages.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/terminal/format.h"
#include "clients/physctl/terminal/profile_tables.h"

namespace physd::physctl {
namespace {

template <typename Message, typename Print>
absl::Status Show(const Invocation& call,
                  const absl::StatusOr<Message>& message,
                  Print print_readably) {
  if (!message.ok()) return message.status();
  if (call.json()) {
    PrintJson(*message);
  } else {
    print_readably(*message);
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::World> FetchWorld(const Invocation& call,
                                     v1::GetWorldRequest request) {
  request.set_name(call.words()[0]);
  const auto response = call.client.GetWorld(request);
  if (!response.ok()) return response.status();
  return response->world();
}

void PrintWorlds(const v1::ListWorldsResponse& list) {
  std::vector<Row> rows = {{"NAME", "STATE", "TICK", "HZ", "BODIES", "AWAKE",
                            "JOINTS", "WATCHERS", "DROPPED", "DURABLE",
                            "LOAD"}};
  for (const v1::World& world : list.worlds()) {
    rows.push_back({world.name(), StateOf(world), absl::StrCat(world.tick()),
                    absl::StrCat(world.settings().tick_rate_hz()),
                    absl::StrCat(world.body_count()),
                    absl::StrCat(world.awake_body_count()),
                    absl::StrCat(world.joint_count()),
                    absl::StrCat(world.subscriber_count()),
                    absl::StrCat(world.dropped_ticks()),
                    world.durable() ? "yes" : "no", Percent(world.load())});
  }
  PrintTable(rows);
}

// Such as "steps 1.250 s, edits 0.031 s".
std::string DescribeTime(const v1::Profile& profile) {
  return absl::StrJoin(kCostParts, ", ",
                       [&](std::string* text, const CostPart& part) {
                         absl::StrAppendFormat(text, "%s %.3f s", part.name,
                                               (profile.*part.seconds)());
                       });
}

void PrintWorld(const v1::World& world) {
  PrintTable(
      {{"name", world.name()},
       {"state", StateOf(world) + (world.stop_reason().empty() ? "" : ": ") +
                     world.stop_reason()},
       {"owner", world.owner().empty() ? "none" : world.owner()},
       {"labels", DescribeLabels(world)},
       {"durable", world.durable() ? "yes" : "no"},
       {"tick", absl::StrCat(world.tick())},
       {"dropped ticks", absl::StrCat(world.dropped_ticks())},
       {"load", Percent(world.load()) + " of a thread"},
       {"time so far", DescribeTime(world.profile())},
       {"epoch", absl::StrCat(world.epoch())},
       {"bodies", absl::StrCat(world.body_count(), " (",
                               world.awake_body_count(), " awake)")},
       {"colliders", absl::StrCat(world.collider_count())},
       {"joints", absl::StrCat(world.joint_count())},
       {"watchers", absl::StrCat(world.subscriber_count())},
       {"saves", absl::StrJoin(world.saves(), " ")},
       {"lease",
        world.lease_seconds() > 0
            ? absl::StrCat(world.lease_seconds(), " s",
                           world.pause_on_lapse() ? ", then it is paused" : "")
            : "none"},
       {"state hash", world.state_hash()},
       {"settings"}});
  PrintIndentedJson(world.settings());
}

const char* TypeName(const v1::Body& body) {
  if (body.type() == v1::BODY_TYPE_STATIC) return "static";
  return body.type() == v1::BODY_TYPE_KINEMATIC ? "kinematic" : "dynamic";
}

void PrintBodies(const v1::ListBodiesResponse& list) {
  std::vector<Row> rows = {
      {"ID", "NAME", "TYPE", "COLLIDERS", "POSITION", "VELOCITY"}};
  for (const v1::Body& body : list.bodies()) {
    rows.push_back(
        {absl::StrCat(body.id()), body.name(), TypeName(body),
         absl::StrCat(body.colliders_size()), Format(body.position()),
         body.sleeping() ? "asleep" : Format(body.linear_velocity())});
  }
  PrintTable(rows);
}

void PrintJoints(const v1::ListJointsResponse& list) {
  std::vector<Row> rows = {
      {"ID", "NAME", "KIND", "BODY A", "BODY B", "FORCE", "TORQUE"}};
  for (const v1::Joint& joint : list.joints()) {
    const auto* kind =
        v1::Joint::descriptor()->FindFieldByNumber(joint.kind_case());
    rows.push_back({absl::StrCat(joint.id()), joint.name(),
                    kind != nullptr ? kind->name() : "unknown",
                    absl::StrCat(joint.body_a()), absl::StrCat(joint.body_b()),
                    Format(joint.force()), Format(joint.torque())});
  }
  PrintTable(rows);
}

}  // namespace

absl::Status List(const Invocation& call) {
  const absl::StatusOr<Labels> labels =
      ParseLabels(call.arguments.List("label"), /*is_filter=*/true);
  if (!labels.ok()) return labels.status();
  const absl::StatusOr<WorldListing> listing =
      call.client.ListAllWorlds(*labels);
  if (!listing.ok()) return listing.status();
  for (uint32_t shard : listing->unreachable_shards)
    Warn(absl::StrCat("shard ", shard,
                      " is unreachable, so its worlds are missing"));
  v1::ListWorldsResponse list;
  list.mutable_worlds()->Add(listing->worlds.begin(), listing->worlds.end());
  call.json() ? PrintJson(list) : PrintWorlds(list);
  return absl::OkStatus();
}

absl::Status Get(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  const std::string& world = call.words()[0];
  if (arguments.Has("bodies")) {
    return Show(call, AllBodies(call.client, world), PrintBodies);
  }
  if (arguments.Has("joints")) {
    v1::ListJointsRequest request;
    request.set_world(world);
    return Show(call, AllPages(call.client, &Client::ListJoints, request),
                PrintJoints);
  }
  if (arguments.Has("body")) {
    v1::GetBodyRequest request;
    request.set_world(world);
    request.set_id(arguments.Count("body", 0));
    return Show(call, call.client.GetBody(request), PrintIndentedJson);
  }
  if (arguments.Has("joint")) {
    v1::GetJointRequest request;
    request.set_world(world);
    request.set_id(arguments.Count("joint", 0));
    return Show(call, call.client.GetJoint(request), PrintIndentedJson);
  }
  v1::GetWorldRequest request;
  request.set_include_state_hash(true);
  return Show(call, FetchWorld(call, request), PrintWorld);
}

absl::Status Profile(const Invocation& call) {
  v1::GetWorldRequest request;
  request.set_include_costliest(true);
  absl::StatusOr<v1::World> world = FetchWorld(call, request);
  if (!world.ok()) return world.status();
  double load = world->load();
  std::string span = "about the last second";
  if (const auto seconds = call.arguments.Seconds("seconds")) {
    const double start = Now();
    SleepUntil(start + *seconds);
    const v1::World earlier = *std::exchange(world, FetchWorld(call, request));
    if (!world.ok()) return world.status();
    if (world->epoch() != earlier.epoch())
      return absl::AbortedError("the world was replaced while it was measured");
    *world->mutable_profile() =
        ProfileSince(earlier.profile(), world->profile());
    load = WholeSeconds(world->profile()) / (Now() - start);
    span = absl::StrCat(*seconds, " s");
  }
  return Show(call, absl::StatusOr<v1::Profile>(world->profile()),
              [&](const v1::Profile& profile) {
                PrintLine(absl::StrCat("load: ", Percent(load),
                                       " of a thread, over ", span));
                PrintLine("");
                PrintProfile(profile, world->settings().tick_rate_hz());
              });
}

}  // namespace physd::physctl
