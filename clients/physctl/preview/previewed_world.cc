#include "clients/physctl/preview/previewed_world.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "clients/physctl/invocation/connection.h"
#include "clients/physctl/invocation/scene_files.h"
#include "clients/physctl/preview/difference.h"
#include "clients/physctl/terminal/format.h"
#include "clients/physctl/terminal/printable.h"

namespace physd::physctl::preview {
namespace {

// The world goes this long after physctl is killed.
constexpr double kLeaseSeconds = 30;
// A name may have 128 characters, which leaves room for a suffix.
constexpr size_t kLongestKeptName = 110;
constexpr char kFaultLabel[] = "preview-error";
constexpr size_t kLongestLabel = 256;

// The message as UTF-8 that fits a label. The file's folders are left out, so
// that there is room for the cause.
std::string AsLabel(absl::string_view message, const std::string& file) {
  const std::string name = std::filesystem::path(file).filename();
  std::string text = Printable(absl::StrReplaceAll(message, {{file, name}}));
  if (text.size() <= kLongestLabel) return text;
  size_t end = kLongestLabel - 3;
  // A byte of the form 10xxxxxx is inside a character.
  while ((text[end] & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "...";
}

// Such as "1 add_body, 2 update_collider".
std::string Summary(const v1::ApplyCommandsRequest& batch) {
  std::map<int, int> counts;
  for (const v1::Command& command : batch.commands())
    ++counts[command.kind_case()];
  std::vector<std::string> parts;
  for (const auto& [kind, count] : counts) {
    parts.push_back(absl::StrCat(
        count, " ",
        v1::Command::descriptor()->FindFieldByNumber(kind)->name()));
  }
  return parts.empty() ? "no change" : absl::StrJoin(parts, ", ");
}

absl::StatusOr<Mirror> MirrorOf(const Client& client,
                                const std::string& world) {
  v1::WatchWorldsRequest request;
  request.add_worlds(world);
  FrameStream stream = client.WatchWorlds(request);
  const std::optional<v1::Frame> whole = stream.Next();
  if (!whole) {
    return stream.status().ok() ? absl::NotFoundError("the world was deleted")
                                : stream.status();
  }
  Mirror mirror;
  mirror.Apply(*whole);
  return mirror;
}

}  // namespace

PreviewedWorld::PreviewedWorld(const Invocation& call, std::string name)
    : call_(call),
      name_(std::move(name)),
      owner_save_(absl::StrFormat("preview-%08x", std::random_device()())) {}

PreviewedWorld::~PreviewedWorld() {
  if (epoch_ == 0) return;
  v1::DeleteWorldRequest request;
  request.set_name(name_);
  request.set_epoch(epoch_);
  call_.client.DeleteWorld(request).IgnoreError();
}

absl::Status PreviewedWorld::Read() {
  absl::Status status = Import();
  if (!IsLostDaemon(status))
    fault_ = AsLabel(status.message(), call_.words()[0]);
  return status;
}

absl::Status PreviewedWorld::Import() {
  const std::string& file = call_.words()[0];
  absl::StatusOr<ImportedScene> imported =
      ImportFile(call_, file, /*include_nodes=*/true);
  if (!imported.ok()) return imported.status();
  // The file's own scene is checked, so that errors have the file's ids.
  v1::CreateWorldRequest check;
  // The name must be free and short enough, and keep any shard and prefix.
  check.set_name(name_.substr(0, kLongestKeptName) + "." + owner_save_);
  check.set_validate_only(true);
  *check.mutable_scene() = imported->scene;
  const auto checked = call_.client.CreateWorld(check);
  if (!checked.ok()) return AboutFile(file, checked.status());
  std::ranges::for_each(checked->warnings(), Warn);
  newest_ = *std::move(imported);
  behind_ = true;
  return absl::OkStatus();
}

absl::Status PreviewedWorld::Update() {
  const absl::Status status = Follow();
  return status.ok() ? LabelFault() : status;
}

absl::Status PreviewedWorld::LabelFault() {
  if (fault_ == labelled_fault_) return absl::OkStatus();
  v1::LabelWorldRequest request;
  request.set_world(name_);
  request.set_epoch(epoch_);
  (*request.mutable_labels())[kFaultLabel] = fault_;
  absl::Status status = call_.client.LabelWorld(request).status();
  if (status.ok()) labelled_fault_ = fault_;
  return status;
}

absl::Status PreviewedWorld::Follow() {
  if (epoch_ == 0) return Create();
  v1::RenewLeaseRequest renewal;
  renewal.set_world(name_);
  renewal.set_epoch(epoch_);
  absl::Status status = call_.client.RenewLease(renewal).status();
  if (absl::IsNotFound(status)) return Create();
  if (absl::IsAborted(status)) status = FollowNewEpoch();
  if (status.ok() && behind_ && !restart_) status = Edit();
  if (status.ok() && restart_) status = Restart(*restart_);
  return status;
}

absl::Status PreviewedWorld::Create() {
  Revision revision = FirstRevision(newest_);
  v1::CreateWorldRequest request;
  request.set_name(name_);
  request.set_paused(call_.arguments.Has("paused"));
  request.set_lease_seconds(kLeaseSeconds);
  *request.mutable_scene() = revision.scene;
  const auto created = call_.client.CreateWorld(request);
  if (!created.ok()) return created.status();
  name_ = created->world().name();
  labelled_fault_.clear();
  v1::SaveWorldRequest save;
  save.set_world(name_);
  save.set_save(owner_save_);
  absl::Status saved = call_.client.SaveWorld(save).status();
  NoteStart(created->world(), std::move(revision),
            epoch_ == 0 ? "follows " + call_.words()[0]
                        : "was gone, and is made again");
  return saved;
}

// The world of this name has a new epoch: it was reset, or is someone else's.
absl::Status PreviewedWorld::FollowNewEpoch() {
  v1::GetWorldRequest request;
  request.set_name(name_);
  const auto found = call_.client.GetWorld(request);
  if (!found.ok()) return found.status();
  if (std::ranges::count(found->world().saves(), owner_save_) == 0)
    return absl::AlreadyExistsError("another world has taken the name " +
                                    name_);
  epoch_ = found->world().epoch();
  if (edited_) restart_ = "it was reset";
  return absl::OkStatus();
}

absl::Status PreviewedWorld::Restart(const std::string& reason) {
  Revision revision = FirstRevision(newest_);
  v1::RestoreWorldRequest request;
  request.set_world(name_);
  request.set_epoch(epoch_);
  *request.mutable_scene() = revision.scene;
  const auto restored = call_.client.RestoreWorld(request);
  if (!restored.ok()) return restored.status();
  NoteStart(restored->world(), std::move(revision),
            "starts again from the file, since " + reason);
  return absl::OkStatus();
}

absl::Status PreviewedWorld::Edit() {
  if (const auto change = FixedChange(applied_.scene, newest_.scene)) {
    restart_ = *change + " changed";
    return absl::OkStatus();
  }
  const absl::StatusOr<Mirror> world = MirrorOf(call_.client, name_);
  if (!world.ok()) return world.status();
  Revision next = NextRevision(newest_, applied_, *world);
  v1::ApplyCommandsRequest batch =
      Difference(applied_.scene, next.scene, *world);
  batch.set_world(name_);
  batch.set_epoch(epoch_);
  absl::StatusOr<v1::ApplyCommandsResponse> applied =
      v1::ApplyCommandsResponse();
  if (!batch.commands().empty()) applied = call_.client.ApplyCommands(batch);
  if (!applied.ok()) {
    // The file is sound, so the batch was too large, or its fate is unknown.
    restart_ =
        absl::StrCat("the edit failed (", applied.status().message(), ")");
    return absl::OkStatus();
  }
  applied_ = std::move(next);
  behind_ = false;
  edited_ = true;
  call_.Print(*applied, name_ + ": " + Summary(batch));
  std::cout.flush();
  return absl::OkStatus();
}

void PreviewedWorld::NoteStart(const v1::World& world, Revision revision,
                               const std::string& news) {
  const std::string line = absl::StrCat(
      name_, " ", news, ": ", Counted(world.body_count(), "body", "bodies"),
      ", ", Counted(world.joint_count(), "joint", "joints"));
  call_.Print(world, line);
  std::cout.flush();
  epoch_ = world.epoch();
  applied_ = std::move(revision);
  behind_ = edited_ = false;
  restart_.reset();
}

}  // namespace physd::physctl::preview
