#include "server/scene/snapshot.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/unknown_field_set.h"
#include "physd/v1/snapshot.pb.h"
#include "server/scene/decoded_size.h"
#include "server/scene/describe.h"
#include "server/scene/errors.h"
#include "server/scene/field_paths.h"
#include "server/scene/write_messages.h"

namespace physd::scene {

namespace {

constexpr std::string_view kSnapshotMagic = "physdsnp";
constexpr uint32_t kSnapshotVersion = 1;

// A body can fly farther and faster than a scene may say. The caches have the
// truth.
void Bound(double most, v1::Vector3* vector) {
  Write(Vector3{std::clamp(vector->x(), -most, most),
                std::clamp(vector->y(), -most, most),
                std::clamp(vector->z(), -most, most)},
        vector);
}

// Serialised messages that are joined parse as one, with their lists joined.
std::string SceneWithoutScript(const Simulation& simulation) {
  const Model& model = simulation.model();
  std::string scene;
  v1::Scene piece;
  const auto append = [&] {
    piece.AppendToString(&scene);
    piece.Clear();
  };
  Write(model.world().settings(), piece.mutable_settings());
  Write(model.world().progress(), piece.mutable_progress());
  piece.mutable_progress()->set_last_batch_id(simulation.last_batch_id());
  for (const auto& [name, shape] : model.shapes())
    (*piece.mutable_shapes())[name].ParseFromString(*shape.source->encoded);
  append();
  for (const BodyId id : model.BodyIds()) {
    v1::Body* body = piece.add_bodies();
    DescribeAsDefined(model, id, body);
    Bound(1e9, body->mutable_position());
    Bound(1e7, body->mutable_linear_velocity());
    Bound(1e7, body->mutable_angular_velocity());
    append();
  }
  for (const JointId id : model.JointIds()) {
    Describe(model, id, piece.add_joints());
    append();
  }
  return scene;
}

// The version is last, so that a file that was cut short has none.
std::string SnapshotWith(const Simulation& simulation, std::string scene) {
  v1::Snapshot snapshot;
  snapshot.set_engine_revision(kEngineRevision);
  snapshot.set_caches(simulation.world().SaveCaches());
  snapshot.set_caches_checksum(
      XXH3_64bits(snapshot.caches().data(), snapshot.caches().size()));
  google::protobuf::UnknownFieldSet& encoded =
      *snapshot.GetReflection()->MutableUnknownFields(&snapshot);
  *encoded.AddLengthDelimited(v1::Snapshot::kSceneFieldNumber) =
      std::move(scene);
  encoded.AddVarint(v1::Snapshot::kFormatVersionFieldNumber, kSnapshotVersion);
  std::string file(kSnapshotMagic);
  snapshot.AppendToString(&file);
  return file;
}

absl::Status ParseSnapshot(std::string_view file, const Limits& limits,
                           v1::Snapshot& snapshot) {
  if (!IsSnapshot(file))
    return absl::InvalidArgumentError(
        "format_version: is missing, so this is not a snapshot");
  file.remove_prefix(kSnapshotMagic.size());
  PHYSD_RETURN_IF_ERROR(AtField(
      "scene", CheckDecodedSize(file, *v1::Snapshot::descriptor(), limits)));
  if (!snapshot.ParseFromArray(file.data(), static_cast<int>(file.size())) ||
      snapshot.format_version() == 0) {
    return absl::InvalidArgumentError(
        "format_version: cannot be read; the snapshot is cut short or damaged");
  }
  if (snapshot.format_version() > kSnapshotVersion) {
    return absl::InvalidArgumentError(
        absl::StrCat("format_version: is ", snapshot.format_version(),
                     ", but this physd reads up to ", kSnapshotVersion));
  }
  if (XXH3_64bits(snapshot.caches().data(), snapshot.caches().size()) !=
      snapshot.caches_checksum()) {
    return absl::InvalidArgumentError("caches: do not match their checksum");
  }
  return RefuseUnknownFields(snapshot);
}

}  // namespace

std::string ExportScene(const Simulation& simulation) {
  std::string scene = SceneWithoutScript(simulation);
  simulation.AppendScript(scene);
  return scene;
}

std::string WriteSnapshot(const Simulation& simulation) {
  return SnapshotWith(simulation, ExportScene(simulation));
}

// Queued batches will be in the journal, if they are applied.
std::string StartRecording(const Simulation& simulation) {
  return SnapshotWith(simulation, SceneWithoutScript(simulation));
}

std::string ContinueRecording(Simulation& simulation) {
  v1::Snapshot more;
  *more.mutable_scene() = simulation.TakeJournal();
  v1::ScriptEntry& check = *more.mutable_scene()->add_script();
  check.set_tick(simulation.world().tick() + 1);
  check.set_expected_state_hash(simulation.StateHash());
  more.set_recorded_until(simulation.world().tick());
  return more.SerializeAsString();
}

bool IsSnapshot(std::string_view file) {
  return file.starts_with(kSnapshotMagic);
}

absl::StatusOr<Restored> ReadSnapshot(std::string_view file,
                                      v1::CreateWorldResponse& loaded,
                                      const Context& context) {
  google::protobuf::Arena arena;
  auto& snapshot =
      *google::protobuf::Arena::CreateMessage<v1::Snapshot>(&arena);
  PHYSD_RETURN_IF_ERROR(ParseSnapshot(file, context.limits, snapshot));
  auto simulation = Simulation::Load(snapshot.scene(), loaded, context);
  PHYSD_RETURN_IF_ERROR(InField("scene", simulation.status()));
  if (snapshot.engine_revision() == kEngineRevision) {
    PHYSD_RETURN_IF_ERROR((*simulation)->model().LoadCaches(snapshot.caches()));
  } else {
    loaded.add_warnings(absl::StrCat(
        "the snapshot is of engine revision ", snapshot.engine_revision(),
        " and this is ", kEngineRevision,
        ", so it goes on awake, and not bit for bit"));
  }
  return Restored{*std::move(simulation),
                  snapshot.has_recorded_until()
                      ? std::optional(snapshot.recorded_until())
                      : std::nullopt};
}

absl::StatusOr<std::unique_ptr<Simulation>> ReadOwnSnapshot(
    std::string_view file, v1::CreateWorldResponse& loaded,
    const Context& context) {
  absl::StatusOr<Restored> restored = ReadSnapshot(
      file, loaded, {context.shapes, Limits::Widest(), context.cancelled});
  if (!restored.ok()) return restored.status();
  restored->simulation->model().set_limits(context.limits);
  return std::move(restored->simulation);
}

}  // namespace physd::scene
