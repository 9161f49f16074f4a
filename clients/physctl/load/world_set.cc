#include "clients/physctl/load/world_set.h"

#include "absl/strings/str_format.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/invocation/connection.h"
#include "clients/physctl/terminal/output.h"

namespace physd::physctl::load {

WorldSet::WorldSet(const ShardContext& context)
    : client_(context.client),
      creation_(context.plan.creation),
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
                        creation_.lease_seconds(), status.message()));
  }
}

void WorldSet::Add(const v1::World& world) {
  const std::lock_guard lock(mutex_);
  worlds_.push_back(world);
}

absl::Status WorldSet::Resume() {
  return ForEach([&](const std::string& world) {
    v1::ResumeWorldRequest request;
    request.set_name(world);
    return client_.ResumeWorld(request).status();
  });
}

absl::Status WorldSet::Read(WorldReadings& readings) {
  return ForEach([&](const std::string& world) {
    v1::GetWorldRequest request;
    request.set_name(world);
    const auto found = client_.GetWorld(request);
    if (found.ok()) readings[world] = {found->world(), Now()};
    return found.status();
  });
}

absl::Status WorldSet::Pause(WorldReadings& readings) {
  return ForEach([&](const std::string& world) {
    const absl::StatusOr<v1::World> paused = Pause(world);
    if (paused.ok()) readings[world] = {*paused, Now()};
    return paused.status();
  });
}

absl::StatusOr<v1::World> WorldSet::Pause(const std::string& world) const {
  v1::PauseWorldRequest request;
  request.set_name(world);
  const auto response = client_.PauseWorld(request);
  if (!response.ok()) return response.status();
  return response->world();
}

absl::Status WorldSet::Recover(int& remade) {
  v1::CreateWorldRequest request = creation_;
  for (v1::World& world : worlds_) {
    absl::StatusOr<v1::World> paused = Pause(world.name());
    if (absl::IsNotFound(paused.status())) {
      request.set_name(world.name());
      const auto created = client_.CreateWorld(request);
      if (!created.ok()) return created.status();
      paused = created->world();
      ++remade;
    }
    if (!paused.ok()) return paused.status();
    const std::lock_guard lock(mutex_);
    world = *paused;
  }
  return absl::OkStatus();
}

absl::Status WorldSet::ForEach(
    const std::function<absl::Status(const std::string&)>& call) {
  std::vector<std::string> names;
  {
    const std::lock_guard lock(mutex_);
    for (const v1::World& world : worlds_) names.push_back(world.name());
  }
  absl::Status first;
  for (const std::string& name : names) {
    absl::Status status = call(name);
    if (IsLostDaemon(status)) return status;
    first.Update(status);
  }
  return first;
}

// A world that is lost shows up in its streams, or when it is paused at the
// end.
void WorldSet::RenewLeases(const std::stop_token& stop) {
  while (SleepUntil(Now() + creation_.lease_seconds() / 3, stop)) {
    ForEach([&](const std::string& world) {
      v1::RenewLeaseRequest request;
      request.set_world(world);
      return client_.RenewLease(request).status();
    }).IgnoreError();
  }
}

}  // namespace physd::physctl::load
