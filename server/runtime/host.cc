#include "server/runtime/host.h"

#include <algorithm>
#include <atomic>
#include <random>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/scene/errors.h"
#include "server/scene/field_paths.h"
#include "server/scene/queries.h"
#include "server/scene/scene_file.h"

namespace physd::runtime {
namespace {

using Cost = Mailbox::Cost;

constexpr size_t kLongestWorldName = 128;
constexpr int kMostWatchedWorlds = 10'000;
// A larger request may take milliseconds, so it is served in the background.
constexpr size_t kLargeRequestBytes = size_t{32} << 10;

absl::Status Stopping() {
  return absl::UnavailableError("the daemon is stopping");
}

absl::Status NoWorld(const std::string& field, const std::string& name) {
  return absl::NotFoundError(
      absl::StrCat(field, ": there is no world ", scene::Quote(name)));
}

bool IsLarge(const google::protobuf::Message& request) {
  return request.ByteSizeLong() > kLargeRequestBytes;
}

Cost CostOf(const google::protobuf::Message& request) {
  return IsLarge(request) ? Cost::kLarge : Cost::kSmall;
}

absl::Status CheckWorldName(const std::string& name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  };
  if (!name.empty() && name.size() <= kLongestWorldName &&
      absl::ascii_isalnum(name.front()) && std::ranges::all_of(name, allowed)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("name: must be 1 to ", kLongestWorldName,
                   " letters, digits, dots, hyphens and underscores, starting "
                   "with a letter or digit, but is ",
                   scene::Quote(name)));
}

absl::Status CheckWatchList(const v1::WatchWorldsRequest& request) {
  PHYSD_RETURN_IF_ERROR(scene::RefuseUnknownFields(request));
  if (request.worlds().empty() || request.worlds_size() > kMostWatchedWorlds) {
    return absl::InvalidArgumentError(
        absl::StrCat("worlds: needs 1 to ", kMostWatchedWorlds,
                     " names, but has ", request.worlds_size()));
  }
  std::set<std::string_view> names;
  for (const std::string& name : request.worlds()) {
    if (names.insert(name).second) continue;
    return absl::InvalidArgumentError(absl::StrCat("worlds[", names.size(),
                                                   "]: ", scene::Quote(name),
                                                   " is listed twice"));
  }
  return absl::OkStatus();
}

uint64_t NewEpoch() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>(
      1, (uint64_t{1} << 53) - 1)(entropy);
}

Feed::Wake WakeOf(const std::shared_ptr<Mailbox>& mailbox) {
  return [weak = std::weak_ptr(mailbox)] {
    const std::shared_ptr<Mailbox> alive = weak.lock();
    if (alive == nullptr) return;
    alive->Post({.cost = Cost::kGrowsWithWorld, .run = [](LiveWorld& world) {
                   if (world.open().ok()) world.CatchUpSubscribers();
                 }});
  };
}

absl::Status ImportInParts(const v1::ImportSceneRequest& request,
                           std::vector<v1::ImportSceneResponse>& responses) {
  PHYSD_RETURN_IF_ERROR(scene::RefuseUnknownFields(request));
  const absl::StatusOr<gltf::Imported> imported = scene::ReadUpload(request);
  if (!imported.ok()) return imported.status();
  const std::string encoded = imported->scene.SerializeAsString();
  std::string_view rest = encoded;
  do {
    TakePart(rest, *responses.emplace_back().mutable_scene_part());
  } while (!rest.empty());
  responses.front().mutable_warnings()->Add(imported->warnings.begin(),
                                            imported->warnings.end());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<Mailbox>> Host::FindLocked(
    const Address& address) const {
  if (closed_) return Stopping();
  const auto entry = worlds_.find(address.name);
  if (entry == worlds_.end()) return NoWorld(address.field, address.name);
  if (address.epoch != 0 && address.epoch != entry->second->epoch()) {
    return absl::AbortedError(absl::StrCat("epoch: is ", address.epoch,
                                           ", but the world's is ",
                                           entry->second->epoch()));
  }
  return entry->second;
}

absl::StatusOr<std::shared_ptr<Mailbox>> Host::Find(
    const Address& address) const {
  const std::lock_guard lock(mutex_);
  return FindLocked(address);
}

void Host::Post(const Address& address,
                const google::protobuf::Message& request, const Call& call,
                Mailbox::Job job) {
  const auto mailbox = Find(address);
  if (!mailbox.ok()) return call.finish(mailbox.status());
  job.run = [&request, call, run = std::move(job.run)](LiveWorld& world) {
    absl::Status status = world.open();
    if (call.cancelled()) status.Update(absl::CancelledError());
    status.Update(scene::RefuseUnknownFields(request));
    if (!status.ok()) return call.finish(status);
    run(world);
  };
  (*mailbox)->Post(std::move(job));
}

template <typename Request, typename Response>
void Host::PostRead(const Request& request, Response& response,
                    const Call& call, Cost cost) {
  Post({"world", request.world()}, request, call,
       {.cost = cost, .run = [&request, &response, call](LiveWorld& world) {
          call.finish(scene::Answer(world.model(), request, response));
        }});
}

template <typename Request, typename Response>
void Host::PostPause(const Request& request, Response& response,
                     const Call& call, bool paused) {
  Post({"name", request.name(), request.epoch()}, request, call,
       {.is_write = true, .run = [&response, call, paused](LiveWorld& world) {
          world.SetPaused(paused);
          world.Describe(response.mutable_world());
          call.finish(absl::OkStatus());
        }});
}

absl::Status Host::CheckNameIsFree(const std::string& name) const {
  if (closed_) return Stopping();
  if (!worlds_.contains(name)) return absl::OkStatus();
  return absl::AlreadyExistsError(
      absl::StrCat("name: there is already a world ", scene::Quote(name)));
}

// The name is checked before the scene is loaded, to refuse quickly, and again
// after, when it is taken.
absl::Status Host::Create(const v1::CreateWorldRequest& request,
                          v1::CreateWorldResponse& response) {
  PHYSD_RETURN_IF_ERROR(CheckWorldName(request.name()));
  std::unique_lock lock(mutex_);
  PHYSD_RETURN_IF_ERROR(CheckNameIsFree(request.name()));
  lock.unlock();
  PHYSD_RETURN_IF_ERROR(scene::RefuseUnknownFields(request));
  auto simulation = scene::Simulation::Load(request.scene(), response);
  PHYSD_RETURN_IF_ERROR(scene::InField("scene", simulation.status()));
  const uint64_t epoch = NewEpoch();
  auto world = std::make_unique<LiveWorld>(request.name(), epoch,
                                           *std::move(simulation), log_);
  world->SetPaused(request.paused());
  world->Describe(response.mutable_world());
  const auto mailbox =
      std::make_shared<Mailbox>(std::move(world), epoch, lanes_);
  lock.lock();
  PHYSD_RETURN_IF_ERROR(CheckNameIsFree(request.name()));
  worlds_.emplace(request.name(), mailbox);
  mailbox->Start();
  return absl::OkStatus();
}

void Host::Serve(const v1::CreateWorldRequest& request,
                 v1::CreateWorldResponse& response, const Call& call) {
  lanes_.For(IsLarge(request)).RunSoon([this, &request, &response, call] {
    call.finish(call.cancelled() ? absl::CancelledError()
                                 : Create(request, response));
  });
}

void Host::Serve(const v1::GetWorldRequest& request,
                 v1::GetWorldResponse& response, const Call& call) {
  Post({"name", request.name()}, request, call,
       {.run = [&response, call](LiveWorld& world) {
         world.Describe(response.mutable_world());
         call.finish(absl::OkStatus());
       }});
}

// A page's token is the name that it starts at.
void Host::Serve(const v1::ListWorldsRequest& request,
                 v1::ListWorldsResponse& response, const Call& call) {
  const absl::StatusOr<int> size = scene::PageSize(request.page_size());
  absl::Status status = size.status();
  status.Update(scene::RefuseUnknownFields(request));
  std::unique_lock lock(mutex_);
  if (closed_) status.Update(Stopping());
  std::vector<std::pair<std::shared_ptr<Mailbox>, v1::World*>> page;
  auto next = worlds_.lower_bound(request.page_token());
  while (status.ok() && next != worlds_.end() && std::ssize(page) < *size) {
    page.emplace_back((next++)->second, response.add_worlds());
  }
  if (next != worlds_.end()) response.set_next_page_token(next->first);
  lock.unlock();
  if (page.empty()) return call.finish(status);
  const auto left = std::make_shared<std::atomic<size_t>>(page.size());
  for (const auto& [mailbox, entry] : page) {
    mailbox->Post({.run = [message = entry, left, call](LiveWorld& world) {
      world.Describe(message);
      if (--*left == 0) call.finish(absl::OkStatus());
    }});
  }
}

// It goes as a read, so that it cuts short a call's steps.
void Host::Serve(const v1::DeleteWorldRequest& request,
                 v1::DeleteWorldResponse& /*response*/, const Call& call) {
  if (const auto status = scene::RefuseUnknownFields(request); !status.ok()) {
    return call.finish(status);
  }
  std::unique_lock lock(mutex_);
  const auto mailbox = FindLocked({"name", request.name(), request.epoch()});
  if (mailbox.ok()) worlds_.erase(request.name());
  lock.unlock();
  if (!mailbox.ok()) return call.finish(mailbox.status());
  (*mailbox)->Post({.cost = Cost::kGrowsWithWorld,
                    .run = [&request, call](LiveWorld& world) {
                      world.Close(NoWorld("name", request.name()));
                      call.finish(absl::OkStatus());
                    }});
}

void Host::Serve(const v1::PauseWorldRequest& request,
                 v1::PauseWorldResponse& response, const Call& call) {
  PostPause(request, response, call, true);
}

void Host::Serve(const v1::ResumeWorldRequest& request,
                 v1::ResumeWorldResponse& response, const Call& call) {
  PostPause(request, response, call, false);
}

void Host::Serve(const v1::StepWorldRequest& request,
                 v1::StepWorldResponse& response, const Call& call) {
  Post({"name", request.name(), request.epoch()}, request, call,
       {.is_write = true, .run = [&request, &response, call](LiveWorld& world) {
          world.StartSteps(request, response, call);
        }});
}

void Host::Serve(const v1::ApplyCommandsRequest& request,
                 v1::ApplyCommandsResponse& response, const Call& call) {
  Post({"world", request.world(), request.epoch()}, request, call,
       {.is_write = true,
        .cost = CostOf(request),
        .run = [&request, &response, call](LiveWorld& world) {
          call.finish(world.Apply(request, response));
        }});
}

void Host::Serve(const v1::QueryWorldRequest& request,
                 v1::QueryWorldResponse& response, const Call& call) {
  PostRead(request, response, call, CostOf(request));
}

void Host::Serve(const v1::GetBodyRequest& request,
                 v1::GetBodyResponse& response, const Call& call) {
  PostRead(request, response, call, Cost::kSmall);
}

void Host::Serve(const v1::ListBodiesRequest& request,
                 v1::ListBodiesResponse& response, const Call& call) {
  PostRead(request, response, call, Cost::kGrowsWithWorld);
}

void Host::Serve(const v1::GetJointRequest& request,
                 v1::GetJointResponse& response, const Call& call) {
  PostRead(request, response, call, Cost::kSmall);
}

void Host::Serve(const v1::ListJointsRequest& request,
                 v1::ListJointsResponse& response, const Call& call) {
  PostRead(request, response, call, Cost::kGrowsWithWorld);
}

void Host::Serve(const v1::ImportSceneRequest& request,
                 std::vector<v1::ImportSceneResponse>& responses,
                 const Call& call) {
  lanes_.background.RunSoon([&request, &responses, call] {
    call.finish(call.cancelled() ? absl::CancelledError()
                                 : ImportInParts(request, responses));
  });
}

absl::StatusOr<std::shared_ptr<Feed>> Host::Watch(
    const v1::WatchWorldsRequest& request, FeedWriter& writer) {
  PHYSD_RETURN_IF_ERROR(CheckWatchList(request));
  std::vector<std::shared_ptr<Mailbox>> mailboxes;
  std::vector<Feed::Wake> wakes;
  for (const std::string& name : request.worlds()) {
    const auto mailbox =
        Find({absl::StrCat("worlds[", wakes.size(), "]"), name});
    if (!mailbox.ok()) return mailbox.status();
    mailboxes.push_back(*mailbox);
    wakes.push_back(WakeOf(*mailbox));
  }
  auto feed = std::make_shared<Feed>(writer, lanes_.prompt, std::move(wakes));
  feed->StartHeartbeats();
  for (size_t seat = 0; seat < mailboxes.size(); ++seat) {
    const Subscription subscription = {feed, seat,
                                       request.include_velocities()};
    mailboxes[seat]->Post({.cost = Cost::kGrowsWithWorld,
                           .run = [subscription](LiveWorld& world) {
                             if (!world.open().ok())
                               return subscription.feed->End(world.open());
                             world.Subscribe(subscription);
                           }});
  }
  return feed;
}

void Host::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const auto worlds = std::exchange(worlds_, {});
  lock.unlock();
  for (const auto& entry : worlds) {
    entry.second->Post(
        {.run = [](LiveWorld& world) { world.Close(Stopping()); }});
  }
}

}  // namespace physd::runtime
