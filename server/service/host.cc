#include "server/service/host.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "server/base/errors.h"
#include "server/codec/field_paths.h"
#include "server/durability/names.h"
#include "server/formats/import/scene_file.h"
#include "server/formats/snapshot.h"
#include "server/service/query_job.h"
#include "server/service/watching.h"
#include "server/sim/listing.h"
#include "server/sim/scene_loader.h"

namespace physd::server {
namespace {

using Cost = Mailbox::Cost;

// A larger scene may take milliseconds, so it is loaded in the background.
constexpr size_t kLargeSceneBytes = size_t{32} << 10;

// Those worlds were deleted while they were being listed.
void DropUndescribed(google::protobuf::RepeatedPtrField<v1::World>& worlds) {
  worlds.erase(std::remove_if(
                   worlds.begin(), worlds.end(),
                   [](const v1::World& world) { return world.name().empty(); }),
               worlds.end());
}

// What a file comes to is known only as it is read. So a share of the memory
// that is left is reserved, and becomes the limit on its decoded size.
absl::StatusOr<gltf::Imported> ImportWithinMemory(
    const v1::ImportSceneRequest& request, server::Context context,
    MemoryBudget& memory) {
  // The file's text, the scene and its bytes are held at once.
  constexpr int64_t kCopies = 2;
  constexpr size_t kLikelyBytesPerByte = 32;
  const auto available_mib =
      static_cast<int64_t>(memory.AvailableBytes() >> 20);
  const int64_t share_mib =
      std::max<int64_t>(available_mib * 3 / 4 / kCopies, 1);
  const bool lowered = share_mib < context.limits.decoded_mib;
  if (lowered) context.limits.decoded_mib = share_mib;
  const size_t bytes = (kCopies * context.limits.decoded_mib) << 20;
  // A small file seldom needs its share, and should not hold others up.
  const size_t likely = request.ByteSizeLong() * kLikelyBytesPerByte;
  const auto reservation =
      context.limits.Reserve("content", std::min(bytes, likely));
  if (!reservation.ok()) return reservation.status();
  absl::StatusOr<gltf::Imported> imported =
      server::ReadUpload(request, context);
  if (lowered && IsPastLimit(imported.status(), "decoded-mib"))
    return server::AtField("content", memory.Refusal(bytes));
  return imported;
}

absl::Status ImportInParts(const v1::ImportSceneRequest& request,
                           const server::Context& context, MemoryBudget& memory,
                           std::vector<v1::ImportSceneResponse>& responses) {
  constexpr size_t kNodesPerResponse = 10'000;
  PHYSD_RETURN_IF_ERROR(server::RefuseUnknownFields(request));
  const absl::StatusOr<gltf::Imported> imported =
      ImportWithinMemory(request, context, memory);
  if (!imported.ok()) return imported.status();
  const std::string encoded = imported->scene.SerializeAsString();
  std::string_view rest = encoded;
  do {
    TakePart(rest, *responses.emplace_back().mutable_scene_part());
  } while (!rest.empty());
  responses.front().mutable_warnings()->Add(imported->warnings.begin(),
                                            imported->warnings.end());
  for (size_t i = 0; i < imported->nodes.size(); ++i) {
    if (i % kNodesPerResponse == 0) responses.emplace_back();
    *responses.back().add_nodes() = imported->nodes[i];
  }
  return absl::OkStatus();
}

}  // namespace

template <typename Request, typename Response>
void Host::PostRead(const Request& request, Response& response,
                    const Call& call, Cost cost) {
  PostTo(request, call, {.cost = cost}, [&](HostedWorld& world) {
    PHYSD_RETURN_IF_ERROR(server::Answer(world.model(), request, response));
    return services_.CheckResponse(response);
  });
}

template <typename Request, typename Response>
void Host::PostPause(const Request& request, Response& response,
                     const Call& call, bool paused) {
  directory_.Post({"name", request.name(), request.epoch()}, request, call,
                  {.ordered = true,
                   .renews_lease = true,
                   .run = [&response, call, paused](HostedWorld& world) {
                     world.SetPaused(paused);
                     world.Describe(response.mutable_world());
                     world.Acknowledge(absl::OkStatus(), call.finish);
                   }});
}

// The store's callbacks and the threads' tasks use the directory.
Host::~Host() {
  services_.lanes.Stop();
  if (services_.store != nullptr) services_.store->Flush();
}

void Host::Close() {
  calls_.Cancel();
  directory_.Close();
  calls_.WaitUntilFinished();
}

absl::StatusOr<Contents> Host::Load(const v1::CreateWorldRequest& request,
                                    v1::CreateWorldResponse& response,
                                    const Call& call) {
  if (!request.validate_only())
    PHYSD_RETURN_IF_ERROR(directory_.Check(WorldOptions::Of(request)));
  PHYSD_RETURN_IF_ERROR(server::RefuseUnknownFields(request));
  const server::Context context = services_.context(call.cancelled);
  if (request.snapshot().empty()) {
    auto simulation = server::LoadScene(request.scene(), response, context);
    PHYSD_RETURN_IF_ERROR(server::InField("scene", simulation.status()));
    return Contents{*std::move(simulation),
                    {request.scene().SerializeAsString(), *context.shapes}};
  }
  if (request.has_scene())
    return absl::InvalidArgumentError("snapshot: cannot be given with a scene");
  auto restored = server::ReadSnapshot(request.snapshot(), response, context);
  PHYSD_RETURN_IF_ERROR(server::InField("snapshot", restored.status()));
  return Contents{std::move(restored->simulation),
                  {request.snapshot(), *context.shapes}};
}

void Host::Handle(const v1::CreateWorldRequest& request,
                  v1::CreateWorldResponse& response, const Call& call) {
  services_.lanes.For(request.ByteSizeLong() > kLargeSceneBytes)
      .RunSoon([this, &request, &response, call] {
        absl::StatusOr<Contents> contents = Load(request, response, call);
        if (call.cancelled()) return call.finish(absl::CancelledError());
        if (!contents.ok() || request.validate_only())
          return call.finish(contents.status());
        directory_.Add(WorldOptions::Of(request), *std::move(contents),
                       response.mutable_world(), call.finish);
      });
}

void Host::Handle(const v1::GetWorldRequest& request,
                  v1::GetWorldResponse& response, const Call& call) {
  directory_.Post({"name", request.name()}, request, call,
                  {.cost = request.include_state_hash() ? Cost::kGrowsWithWorld
                                                        : Cost::kSmall,
                   .run = [&request, &response, call](HostedWorld& world) {
                     world.Describe(response.mutable_world());
                     if (request.include_state_hash())
                       response.mutable_world()->set_state_hash(
                           world.simulation().StateHash());
                     call.finish(absl::OkStatus());
                   }});
}

// A page's token is the name that it starts at.
void Host::Handle(const v1::ListWorldsRequest& request,
                  v1::ListWorldsResponse& response, const Call& call) {
  const absl::StatusOr<int> size = server::PageSize(request.page_size());
  absl::Status status = size.status();
  status.Update(server::RefuseUnknownFields(request));
  if (!status.ok()) return call.finish(status);
  response.set_next_page_token(request.page_token());
  const auto page =
      directory_.List(call.prefix, *response.mutable_next_page_token(), *size);
  if (!page.ok() || page->empty()) return call.finish(page.status());

  std::vector<v1::World*> entries(page->size());
  for (v1::World*& entry : entries) entry = response.add_worlds();
  const auto left = std::make_shared<std::atomic<size_t>>(page->size());
  for (size_t i = 0; i < entries.size(); ++i) {
    (*page)[i]->Post({.run = [this, entry = entries[i], left, &response,
                              call](HostedWorld& world) {
      if (!world.closed()) world.Describe(entry);
      if (--*left > 0) return;
      DropUndescribed(*response.mutable_worlds());
      call.finish(serving() ? absl::OkStatus() : Stopping());
    }});
  }
}

void Host::Handle(const v1::DeleteWorldRequest& request,
                  v1::DeleteWorldResponse& /*response*/, const Call& call) {
  const absl::Status status = server::RefuseUnknownFields(request);
  if (!status.ok()) return call.finish(status);
  directory_.Delete({"name", request.name(), request.epoch()}, call.finish);
}

void Host::Handle(const v1::RenewLeaseRequest& request,
                  v1::RenewLeaseResponse& /*response*/, const Call& call) {
  const auto mailbox =
      directory_.Find({"world", request.world(), request.epoch()});
  absl::Status status = server::RefuseUnknownFields(request);
  status.Update(mailbox.status());
  if (status.ok()) (*mailbox)->lease().Renew();
  call.finish(status);
}

void Host::Handle(const v1::PauseWorldRequest& request,
                  v1::PauseWorldResponse& response, const Call& call) {
  PostPause(request, response, call, true);
}

void Host::Handle(const v1::ResumeWorldRequest& request,
                  v1::ResumeWorldResponse& response, const Call& call) {
  PostPause(request, response, call, false);
}

void Host::Handle(const v1::StepWorldRequest& request,
                  v1::StepWorldResponse& response, const Call& call) {
  directory_.Post({"name", request.name(), request.epoch()}, request, call,
                  {.ordered = true,
                   .renews_lease = true,
                   .steps = std::max(request.ticks(), 1),
                   .run = [&request, &response, call](HostedWorld& world) {
                     world.StartSteps(request, response, call);
                   }});
}

void Host::Handle(const v1::ApplyCommandsRequest& request,
                  v1::ApplyCommandsResponse& response, const Call& call) {
  PostTo(request, call,
         {.ordered = true, .renews_lease = true, .cost = CostOf(request)},
         [&](HostedWorld& world) {
           const absl::Status status = world.Apply(request, response);
           world.PublishIfPaused();
           return status;
         });
}

void Host::Handle(const v1::QueryWorldRequest& request,
                  v1::QueryWorldResponse& response, const Call& call) {
  directory_.Post({"world", request.world()}, request, call,
                  QueryJob(request, call.cancelled,
                           [&response, call](HostedWorld& /*world*/,
                                             const absl::Status& status,
                                             v1::QueryWorldResponse answers) {
                             response = std::move(answers);
                             call.finish(status);
                           }));
}

void Host::Handle(const v1::GetBodyRequest& request,
                  v1::GetBodyResponse& response, const Call& call) {
  PostRead(request, response, call, Cost::kSmall);
}

void Host::Handle(const v1::ListBodiesRequest& request,
                  v1::ListBodiesResponse& response, const Call& call) {
  PostRead(request, response, call, Cost::kGrowsWithWorld);
}

void Host::Handle(const v1::GetJointRequest& request,
                  v1::GetJointResponse& response, const Call& call) {
  PostRead(request, response, call, Cost::kSmall);
}

void Host::Handle(const v1::ListJointsRequest& request,
                  v1::ListJointsResponse& response, const Call& call) {
  PostRead(request, response, call, Cost::kGrowsWithWorld);
}

void Host::Handle(const v1::ImportSceneRequest& request,
                  std::vector<v1::ImportSceneResponse>& responses,
                  const Call& call) {
  services_.lanes.background.RunSoon([this, &request, &responses, call] {
    call.finish(ImportInParts(request, services_.context(call.cancelled),
                              services_.memory, responses));
  });
}

void Host::Describe(v1::Daemon* daemon) {
  const Metrics& metrics = services_.metrics;
  daemon->set_version(PHYSD_VERSION);
  if (services_.shard) daemon->set_shard(*services_.shard);
  daemon->set_refusal(std::string(directory_.CheckRoom().message()));
  daemon->set_draining(metrics.draining.Value() > 0);
  daemon->set_world_count(static_cast<int>(metrics.worlds.Value()));
  daemon->set_threads(services_.threads);
  // Rounding leaves dust in a sum that is kept by differences.
  daemon->set_load(std::abs(std::round(1e6 * metrics.load.Value())) / 1e6);
  daemon->set_cpu_seconds(ProcessCpuSeconds());
  daemon->set_resident_bytes(ResidentBytes());
  daemon->set_timely_ticks(static_cast<uint64_t>(metrics.timely_ticks.Value()));
  daemon->set_late_ticks(static_cast<uint64_t>(metrics.late_ticks.Value()));
}

void Host::Handle(const v1::GetDaemonRequest& request,
                  v1::GetDaemonResponse& response, const Call& call) {
  Describe(response.mutable_daemon());
  call.finish(server::RefuseUnknownFields(request));
}

void Host::Handle(const v1::DrainDaemonRequest& request,
                  v1::DrainDaemonResponse& response, const Call& call) {
  const absl::Status status = server::RefuseUnknownFields(request);
  if (status.ok()) services_.metrics.draining.Set(request.undo() ? 0 : 1);
  Describe(response.mutable_daemon());
  call.finish(status);
}

absl::StatusOr<std::shared_ptr<Outbox>> Host::NewOutbox(StreamWriter& writer) {
  // About what gRPC and the outbox hold for a stream whose reader is slow.
  constexpr size_t kStreamBytes = size_t{256} << 10;
  PHYSD_RETURN_IF_ERROR(services_.CheckStreams());
  PHYSD_RETURN_IF_ERROR(
      services_.limits.Reserve("the stream", kStreamBytes).status());
  auto outbox = std::make_shared<Outbox>(writer, services_);
  outbox->StartHeartbeats();
  return outbox;
}

absl::StatusOr<std::shared_ptr<Outbox>> Host::Stream(
    const v1::WatchWorldsRequest& request, StreamWriter& writer) {
  absl::StatusOr<std::shared_ptr<Outbox>> outbox = NewOutbox(writer);
  if (!outbox.ok()) return outbox;
  const absl::StatusOr<Watch> watch =
      Watch::Plan(directory_, request, **outbox);
  if (!watch.ok()) return watch.status();
  watch->Start(**outbox, /*ordered=*/false);
  directory_.EndAtClose(*outbox);
  return outbox;
}

absl::StatusOr<std::shared_ptr<ExchangeSession>> Host::StartExchange(
    const server::Grant& grant, StreamWriter& writer,
    std::function<void()> read) {
  const absl::StatusOr<std::shared_ptr<Outbox>> outbox = NewOutbox(writer);
  if (!outbox.ok()) return outbox.status();
  return std::make_shared<ExchangeSession>(directory_, grant, *outbox,
                                           std::move(read));
}

}  // namespace physd::server
