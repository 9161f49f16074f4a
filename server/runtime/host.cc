#include "server/runtime/host.h"

#include <atomic>
#include <utility>

#include "server/runtime/watching.h"
#include "server/scene/errors.h"
#include "server/scene/field_paths.h"
#include "server/scene/queries.h"
#include "server/scene/scene_file.h"
#include "server/scene/snapshot.h"

namespace physd::runtime {
namespace {

using Cost = Mailbox::Cost;

// A larger scene may take milliseconds, so it is loaded in the background.
constexpr size_t kLargeSceneBytes = size_t{32} << 10;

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

template <typename Request, typename Response>
void Host::PostRead(const Request& request, Response& response,
                    const Call& call, Cost cost) {
  PostTo(request, call, {.cost = cost}, [&](LiveWorld& world) {
    return scene::Answer(world.model(), request, response);
  });
}

template <typename Request, typename Response>
void Host::PostPause(const Request& request, Response& response,
                     const Call& call, bool paused) {
  directory_.Post(
      {"name", request.name(), request.epoch()}, request, call,
      {.is_write = true, .run = [&response, call, paused](LiveWorld& world) {
         world.SetPaused(paused);
         world.Describe(response.mutable_world());
         call.finish(absl::OkStatus());
       }});
}

absl::Status Host::Create(const v1::CreateWorldRequest& request,
                          v1::CreateWorldResponse& response) {
  const Birth birth = {request.name(), request.paused(),
                       request.lease_seconds()};
  PHYSD_RETURN_IF_ERROR(directory_.Check(birth));
  PHYSD_RETURN_IF_ERROR(scene::RefuseUnknownFields(request));
  if (request.snapshot().empty()) {
    auto simulation =
        scene::Simulation::Load(request.scene(), response, shapes_);
    PHYSD_RETURN_IF_ERROR(scene::InField("scene", simulation.status()));
    return directory_.Add(birth, *std::move(simulation),
                          response.mutable_world());
  }
  if (request.has_scene())
    return absl::InvalidArgumentError("snapshot: cannot be given with a scene");
  auto restored = scene::ReadSnapshot(request.snapshot(), response, shapes_);
  PHYSD_RETURN_IF_ERROR(scene::InField("snapshot", restored.status()));
  return directory_.Add(birth, std::move(restored->simulation),
                        response.mutable_world());
}

void Host::Serve(const v1::CreateWorldRequest& request,
                 v1::CreateWorldResponse& response, const Call& call) {
  directory_.lanes()
      .For(request.ByteSizeLong() > kLargeSceneBytes)
      .RunSoon([this, &request, &response, call] {
        call.finish(call.cancelled() ? absl::CancelledError()
                                     : Create(request, response));
      });
}

void Host::Serve(const v1::GetWorldRequest& request,
                 v1::GetWorldResponse& response, const Call& call) {
  directory_.Post({"name", request.name()}, request, call,
                  {.cost = request.include_state_hash() ? Cost::kGrowsWithWorld
                                                        : Cost::kSmall,
                   .run = [&request, &response, call](LiveWorld& world) {
                     world.Describe(response.mutable_world());
                     if (request.include_state_hash())
                       response.mutable_world()->set_state_hash(
                           world.simulation().StateHash());
                     call.finish(absl::OkStatus());
                   }});
}

// A page's token is the name that it starts at.
void Host::Serve(const v1::ListWorldsRequest& request,
                 v1::ListWorldsResponse& response, const Call& call) {
  const absl::StatusOr<int> size = scene::PageSize(request.page_size());
  absl::Status status = size.status();
  status.Update(scene::RefuseUnknownFields(request));
  if (!status.ok()) return call.finish(status);
  response.set_next_page_token(request.page_token());
  const auto page = directory_.List(*response.mutable_next_page_token(), *size);
  if (!page.ok() || page->empty()) return call.finish(page.status());

  std::vector<v1::World*> entries(page->size());
  for (v1::World*& entry : entries) entry = response.add_worlds();
  const auto left = std::make_shared<std::atomic<size_t>>(page->size());
  for (size_t i = 0; i < entries.size(); ++i) {
    (*page)[i]->Post(
        {.run = [entry = entries[i], left, call](LiveWorld& world) {
          world.Describe(entry);
          if (--*left == 0) call.finish(absl::OkStatus());
        }});
  }
}

void Host::Serve(const v1::DeleteWorldRequest& request,
                 v1::DeleteWorldResponse& /*response*/, const Call& call) {
  const absl::Status status = scene::RefuseUnknownFields(request);
  if (!status.ok()) return call.finish(status);
  directory_.Delete({"name", request.name(), request.epoch()}, call.finish);
}

void Host::Serve(const v1::RenewLeaseRequest& request,
                 v1::RenewLeaseResponse& /*response*/, const Call& call) {
  const auto mailbox =
      directory_.Find({"world", request.world(), request.epoch()});
  absl::Status status = scene::RefuseUnknownFields(request);
  status.Update(mailbox.status());
  if (status.ok()) (*mailbox)->RenewLease();
  call.finish(status);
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
  directory_.Post(
      {"name", request.name(), request.epoch()}, request, call,
      {.is_write = true, .run = [&request, &response, call](LiveWorld& world) {
         world.StartSteps(request, response, call);
       }});
}

void Host::Serve(const v1::ApplyCommandsRequest& request,
                 v1::ApplyCommandsResponse& response, const Call& call) {
  PostTo(request, call, {.is_write = true, .cost = CostOf(request)},
         [&](LiveWorld& world) {
           const absl::Status status = world.Apply(request, response);
           world.PublishIfPaused();
           return status;
         });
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
  directory_.lanes().background.RunSoon([&request, &responses, call] {
    call.finish(call.cancelled() ? absl::CancelledError()
                                 : ImportInParts(request, responses));
  });
}

std::shared_ptr<Feed> Host::NewFeed(FeedWriter& writer) {
  auto feed = std::make_shared<Feed>(writer, directory_.lanes().prompt);
  feed->StartHeartbeats();
  return feed;
}

absl::StatusOr<std::shared_ptr<Feed>> Host::Stream(
    const v1::WatchWorldsRequest& request, FeedWriter& writer) {
  std::shared_ptr<Feed> feed = NewFeed(writer);
  PHYSD_RETURN_IF_ERROR(StartWatching(directory_, request, *feed, false));
  return feed;
}

std::shared_ptr<Exchange> Host::StartExchange(FeedWriter& writer,
                                              std::function<void()> read) {
  return std::make_shared<Exchange>(directory_, NewFeed(writer),
                                    std::move(read));
}

}  // namespace physd::runtime
