#include "clients/physctl/load/world_set.h"

#include <random>
#include <set>

#include "absl/strings/str_format.h"
#include "clients/physctl/interrupts.h"
#include "clients/physctl/output.h"

namespace physd::physctl::load {

std::string ShardPrefix(const std::string& world) {
  return world.substr(0, world.find('/') + 1);
}

WorldSet::WorldSet(const Client& client, const Plan& plan)
    : client_(client),
      plan_(plan),
      renewer_([this](const std::stop_token& stop) { RenewLeases(stop); }) {}

WorldSet::~WorldSet() {
  renewer_ = {};
  const absl::Status status = ForEach([&](const std::string& world) {
    v1::DeleteWorldRequest request;
    request.set_name(world);
    const absl::Status deleted = client_.DeleteWorld(request).status();
    return absl::IsNotFound(deleted) ? absl::OkStatus() : deleted;
  });
  if (!status.ok()) {
    Warn(
        absl::StrFormat("some worlds could not be deleted, and will go when "
                        "their leases of %g s end: %s",
                        plan_.lease_seconds, status.message()));
  }
}

absl::Status WorldSet::Create() {
  const uint32_t run = std::random_device()();
  v1::CreateWorldRequest request;
  *request.mutable_scene() = plan_.scene;
  request.set_paused(true);
  request.set_durable(plan_.durable);
  request.set_lease_seconds(plan_.lease_seconds);
  for (int i = 0; i < plan_.worlds; ++i) {
    if (Interrupted()) return absl::CancelledError("interrupted");
    request.set_name(absl::StrFormat("%s-%08x-%d", plan_.name_prefix, run, i));
    const auto created = client_.CreateWorld(request);
    if (!created.ok()) return created.status();
    for (int body = 0; i == 0 && body < plan_.scene.bodies_size(); ++body) {
      if (plan_.scene.bodies(body).type() != v1::BODY_TYPE_STATIC)
        movers_.push_back(created->body_ids(body));
    }
    const std::lock_guard lock(mutex_);
    worlds_.push_back(created->world());
  }
  return absl::OkStatus();
}

absl::Status WorldSet::Resume() {
  return ForEach([&](const std::string& world) {
    v1::ResumeWorldRequest request;
    request.set_name(world);
    return client_.ResumeWorld(request).status();
  });
}

absl::Status WorldSet::Pause(std::map<std::string, v1::World>& paused) {
  return ForEach([&](const std::string& world) {
    v1::PauseWorldRequest request;
    request.set_name(world);
    const auto response = client_.PauseWorld(request);
    if (response.ok()) paused[world] = response->world();
    return response.status();
  });
}

absl::Status WorldSet::ForEach(
    const std::function<absl::Status(const std::string&)>& call) {
  std::vector<std::string> names;
  {
    const std::lock_guard lock(mutex_);
    for (const v1::World& world : worlds_) names.push_back(world.name());
  }
  absl::Status first;
  std::set<std::string> silent;
  for (const std::string& name : names) {
    if (silent.contains(ShardPrefix(name))) continue;
    const absl::Status status = call(name);
    if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status))
      silent.insert(ShardPrefix(name));
    first.Update(status);
  }
  return first;
}

// A world that is lost shows up in its subscribers' streams.
void WorldSet::RenewLeases(const std::stop_token& stop) {
  while (SleepUntil(Now() + plan_.lease_seconds / 3, stop)) {
    ForEach([&](const std::string& world) {
      v1::RenewLeaseRequest request;
      request.set_world(world);
      return client_.RenewLease(request).status();
    }).IgnoreError();
  }
}

}  // namespace physd::physctl::load
