#include "physd/world_handle.h"

#include <atomic>
#include <utility>

namespace physd {
namespace {

template <typename Request>
void WriteOptions(const NewWorldOptions& options, Request& request) {
  request.set_paused(options.paused);
  request.set_owner(options.owner);
  request.set_lease_seconds(options.lease_seconds);
  request.set_pause_on_lapse(options.pause_on_lapse);
  request.set_durable(options.durable);
  request.set_recover_paused(options.recover_paused);
  request.mutable_labels()->insert(options.labels.begin(),
                                   options.labels.end());
}

template <typename Request>
Request OfSave(const WorldHandle& world, const std::string& save) {
  auto request = world.Address<Request>();
  request.set_save(save);
  return request;
}

template <typename Response>
absl::StatusOr<v1::World> WorldIn(absl::StatusOr<Response> response) {
  if (!response.ok()) return response.status();
  return std::move(*response->mutable_world());
}

// Joins the `items` of every page that `list` gives.
template <typename Item, typename List, typename Request, typename Items>
absl::StatusOr<std::vector<Item>> ListAll(const Client& client, List list,
                                          Request request, Items items) {
  std::vector<Item> all;
  do {
    auto page = (client.*list)(request);
    if (!page.ok()) return page.status();
    for (Item& item : *items(*page)) all.push_back(std::move(item));
    request.set_page_token(page->next_page_token());
  } while (!request.page_token().empty());
  return all;
}

}  // namespace

struct WorldHandle::Shared {
  std::string name;
  v1::CreateWorldResponse creation;
  std::atomic<uint64_t> fence = 0;
};

WorldHandle::WorldHandle(const Client& client, const std::string& name)
    : client_(client.With({})), shared_(std::make_shared<Shared>()) {
  shared_->name = name;
}

WorldHandle::WorldHandle(const Client& client, v1::CreateWorldResponse creation)
    : WorldHandle(client, creation.world().name()) {
  shared_->fence = creation.world().fence();
  shared_->creation = std::move(creation);
}

absl::StatusOr<WorldHandle> WorldHandle::Create(
    const Client& client, const std::string& name, const v1::Scene& scene,
    const NewWorldOptions& options) {
  v1::CreateWorldRequest request;
  request.set_name(name);
  *request.mutable_scene() = scene;
  WriteOptions(options, request);
  return Create(client, request);
}

absl::StatusOr<WorldHandle> WorldHandle::Create(
    const Client& client, const v1::CreateWorldRequest& request) {
  absl::StatusOr<v1::CreateWorldResponse> created = client.CreateWorld(request);
  if (!created.ok()) return created.status();
  return WorldHandle(client, *std::move(created));
}

const std::string& WorldHandle::name() const { return shared_->name; }
uint64_t WorldHandle::fence() const { return shared_->fence; }
const v1::CreateWorldResponse& WorldHandle::creation() const {
  return shared_->creation;
}

WorldHandle WorldHandle::With(const CallOptions& options) const {
  WorldHandle copy = *this;
  copy.client_ = client_.With(options);
  copy.options_ = options;
  return copy;
}

WorldHandle WorldHandle::InEpoch(uint64_t epoch) const {
  WorldHandle copy = *this;
  copy.epoch_ = epoch;
  return copy;
}

absl::StatusOr<v1::ApplyCommandsResponse> WorldHandle::Apply(
    v1::ApplyCommandsRequest batch) const {
  return client_.ApplyCommands(Address(std::move(batch)));
}

absl::StatusOr<v1::ApplyCommandsResponse> WorldHandle::Apply(
    v1::Command command) const {
  v1::ApplyCommandsRequest batch;
  *batch.add_commands() = std::move(command);
  return Apply(std::move(batch));
}

absl::StatusOr<v1::QueryWorldResponse> WorldHandle::Query(
    v1::QueryWorldRequest queries) const {
  return client_.QueryWorld(Address(std::move(queries)));
}

absl::StatusOr<v1::StepWorldResponse> WorldHandle::Step(int ticks) const {
  v1::StepWorldRequest step;
  step.set_ticks(ticks);
  return Step(std::move(step));
}

absl::StatusOr<v1::StepWorldResponse> WorldHandle::Step(
    v1::StepWorldRequest step) const {
  return client_.StepWorld(Address(std::move(step)));
}

absl::StatusOr<v1::World> WorldHandle::Pause() const {
  return WorldIn(client_.PauseWorld(Address<v1::PauseWorldRequest>()));
}

absl::StatusOr<v1::World> WorldHandle::Resume() const {
  return WorldIn(client_.ResumeWorld(Address<v1::ResumeWorldRequest>()));
}

absl::StatusOr<v1::World> WorldHandle::Status(
    v1::GetWorldRequest extras) const {
  return WorldIn(client_.GetWorld(Address(std::move(extras))));
}

absl::StatusOr<v1::Body> WorldHandle::Body(uint64_t id) const {
  auto request = Address<v1::GetBodyRequest>();
  request.set_id(id);
  auto response = client_.GetBody(request);
  if (!response.ok()) return response.status();
  return std::move(*response->mutable_body());
}

absl::StatusOr<std::vector<v1::Body>> WorldHandle::Bodies() const {
  return ListAll<v1::Body>(client_, &Client::ListBodies,
                           Address<v1::ListBodiesRequest>(),
                           [](auto& page) { return page.mutable_bodies(); });
}

absl::StatusOr<v1::Joint> WorldHandle::Joint(uint64_t id) const {
  auto request = Address<v1::GetJointRequest>();
  request.set_id(id);
  auto response = client_.GetJoint(request);
  if (!response.ok()) return response.status();
  return std::move(*response->mutable_joint());
}

absl::StatusOr<std::vector<v1::Joint>> WorldHandle::Joints() const {
  return ListAll<v1::Joint>(client_, &Client::ListJoints,
                            Address<v1::ListJointsRequest>(),
                            [](auto& page) { return page.mutable_joints(); });
}

FrameStream WorldHandle::Watch(v1::WatchWorldsRequest options) const {
  options.clear_worlds();
  options.add_worlds(name());
  return client_.WatchWorlds(options, {.reconnect = true});
}

absl::StatusOr<uint64_t> WorldHandle::Save(const std::string& save) const {
  const auto saved =
      client_.SaveWorld(OfSave<v1::SaveWorldRequest>(*this, save));
  if (!saved.ok()) return saved.status();
  return saved->tick();
}

absl::Status WorldHandle::DeleteSave(const std::string& save) const {
  return client_.DeleteSave(OfSave<v1::DeleteSaveRequest>(*this, save))
      .status();
}

absl::StatusOr<v1::RestoreWorldResponse> WorldHandle::Restore(
    const std::string& save) const {
  return client_.RestoreWorld(OfSave<v1::RestoreWorldRequest>(*this, save));
}

absl::StatusOr<v1::RestoreWorldResponse> WorldHandle::Restore(
    v1::RestoreWorldRequest source) const {
  return client_.RestoreWorld(Address(std::move(source)));
}

absl::StatusOr<v1::RestoreWorldResponse> WorldHandle::Reset() const {
  v1::RestoreWorldRequest source;
  source.set_start(true);
  return Restore(std::move(source));
}

absl::StatusOr<WorldHandle> WorldHandle::Fork(const std::string& name,
                                              const NewWorldOptions& options,
                                              const std::string& save) const {
  auto request = OfSave<v1::ForkWorldRequest>(*this, save);
  request.set_name(name);
  WriteOptions(options, request);
  absl::StatusOr<v1::World> fork = WorldIn(client_.ForkWorld(request));
  if (!fork.ok()) return fork.status();
  v1::CreateWorldResponse creation;
  *creation.mutable_world() = *std::move(fork);
  return WorldHandle(client_, std::move(creation));
}

absl::StatusOr<std::string> WorldHandle::Snapshot(
    const std::string& save) const {
  return client_.SnapshotWorld(OfSave<v1::SnapshotWorldRequest>(*this, save));
}

absl::StatusOr<v1::Scene> WorldHandle::Export(const std::string& save) const {
  return client_.ExportScene(OfSave<v1::ExportSceneRequest>(*this, save));
}

absl::Status WorldHandle::RenewLease() const {
  return client_.RenewLease(Address<v1::RenewLeaseRequest>()).status();
}

absl::StatusOr<v1::World> WorldHandle::Claim(const std::string& owner) const {
  auto request = Address<v1::ClaimWorldRequest>();
  request.set_owner(owner);
  absl::StatusOr<v1::World> world = WorldIn(client_.ClaimWorld(request));
  if (world.ok()) shared_->fence = world->fence();
  return world;
}

absl::StatusOr<v1::World> WorldHandle::Label(const Labels& labels) const {
  auto request = Address<v1::LabelWorldRequest>();
  request.mutable_labels()->insert(labels.begin(), labels.end());
  return WorldIn(client_.LabelWorld(request));
}

absl::Status WorldHandle::Delete() const {
  return client_.DeleteWorld(Address<v1::DeleteWorldRequest>()).status();
}

}  // namespace physd
