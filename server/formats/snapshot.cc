#include "server/formats/snapshot.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "physd/v1/snapshot.pb.h"
#include "server/base/errors.h"
#include "server/codec/decoded_size.h"
#include "server/codec/field_paths.h"
#include "server/codec/wire_fields.h"
#include "server/formats/format_1_touches.h"
#include "server/sim/footprint.h"
#include "server/sim/scene_loader.h"

namespace physd::server {

namespace {

constexpr uint32_t kSnapshotVersion = 2;
// The scene is written in pieces of about this length, each of which is parsed
// alone. So Protobuf's limit on a message does not limit a world.
constexpr size_t kScenePieceBytes = size_t{4} << 20;

uint64_t ChecksumOf(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

// A snapshot's fields, of which the large ones are left in the file.
struct SnapshotFields {
  std::vector<std::string_view> scene_pieces;
  std::string_view caches;
  v1::Snapshot rest;
};

absl::Status Unreadable(const char* field) {
  return InvalidField(field,
                      "cannot be read; the snapshot is cut short or damaged");
}

absl::Status SplitFields(std::string_view file, const Limits& limits,
                         SnapshotFields& fields) {
  std::string rest;
  while (const std::optional<WireField> field = TakeField(file)) {
    if (field->payload && field->number == v1::Snapshot::kSceneFieldNumber) {
      fields.scene_pieces.push_back(*field->payload);
    } else if (field->payload &&
               field->number == v1::Snapshot::kCachesFieldNumber) {
      fields.caches = *field->payload;
    } else if (field->number != v1::Snapshot::kReadsFieldNumber) {
      rest += field->whole;
    }
  }
  PHYSD_RETURN_IF_ERROR(AtField(
      "format_version",
      CheckDecodedSize(DecodedSize(rest, *v1::Snapshot::descriptor(), limits),
                       limits)));
  if (!file.empty() || !fields.rest.ParseFromString(rest))
    return Unreadable("format_version");
  return absl::OkStatus();
}

absl::Status CheckFields(const SnapshotFields& fields) {
  const v1::Snapshot& rest = fields.rest;
  if (rest.format_version() == 0) return Unreadable("format_version");
  if (rest.format_version() > kSnapshotVersion) {
    return InvalidField("format_version", "is ", rest.format_version(),
                        ", but this physd reads up to ", kSnapshotVersion);
  }
  if (ChecksumOf(fields.caches) != rest.caches_checksum())
    return InvalidField("caches", "do not match their checksum");
  const bool checked =
      rest.format_version() > 1 || !rest.scene_checksums().empty();
  if (checked && !std::ranges::equal(fields.scene_pieces,
                                     rest.scene_checksums(), {}, ChecksumOf)) {
    return InvalidField(
        "scene",
        "does not match its checksum; the snapshot is cut short or "
        "damaged");
  }
  return RefuseUnknownFields(rest);
}

absl::StatusOr<Reservation> ReserveToParse(
    std::span<const std::string_view> pieces, const Limits& limits) {
  size_t bytes = 0;
  for (const std::string_view piece : pieces) {
    if (piece.size() > kLargestMessageBytes) return Unreadable("scene");
    bytes += DecodedSize(piece, *v1::Scene::descriptor(), limits);
    PHYSD_RETURN_IF_ERROR(AtField("scene", CheckDecodedSize(bytes, limits)));
  }
  return limits.Reserve("scene", bytes);
}

absl::Status ParsePieces(std::span<const std::string_view> pieces,
                         v1::Scene& scene) {
  for (const std::string_view piece : pieces) {
    google::protobuf::io::CodedInputStream input(
        reinterpret_cast<const uint8_t*>(piece.data()),
        static_cast<int>(piece.size()));
    if (!scene.MergeFromCodedStream(&input) || !input.ConsumedEntireMessage())
      return Unreadable("scene");
  }
  return InField("scene", RefuseUnknownFields(scene));
}

absl::StatusOr<std::unique_ptr<Simulation>> ParseAndLoadScene(
    const SnapshotFields& fields, v1::CreateWorldResponse& loaded,
    const Context& context) {
  absl::StatusOr<Reservation> memory =
      ReserveToParse(fields.scene_pieces, context.limits);
  if (!memory.ok()) return memory.status();
  PHYSD_RETURN_IF_ERROR(CheckFields(fields));
  google::protobuf::Arena arena;
  auto& scene = *static_cast<v1::Scene*>(v1::Scene().New(&arena));
  PHYSD_RETURN_IF_ERROR(ParsePieces(fields.scene_pieces, scene));
  memory->reset();
  // The caches have them too.
  if (fields.rest.engine_revision() == kEngineRevision && scene.has_progress())
    scene.mutable_progress()->clear_touching_colliders();
  auto simulation = LoadScene(scene, loaded, context);
  PHYSD_RETURN_IF_ERROR(InField("scene", simulation.status()));
  return simulation;
}

absl::Status LoadCaches(std::string_view caches, Model& model) {
  // They are read into records, which are then linked.
  constexpr size_t kHeldPerByte = 3;
  const absl::StatusOr<Reservation> memory =
      model.limits().Reserve("caches", kHeldPerByte * caches.size());
  return memory.ok() ? model.LoadCaches(caches) : memory.status();
}

// Format 1 has the touching pairs only in its caches.
absl::Status LoadWithoutCaches(const SnapshotFields& fields, Model& model,
                               v1::CreateWorldResponse& loaded) {
  loaded.add_warnings(absl::StrCat("the snapshot is of engine revision ",
                                   fields.rest.engine_revision(),
                                   " and this is ", kEngineRevision,
                                   ", so it goes on, but not bit for bit"));
  if (fields.rest.format_version() > 1) return absl::OkStatus();
  const auto pairs = TouchesInFormat1Caches(fields.caches, model.world());
  return pairs.ok() ? AtField("caches", model.RestoreTouches(*pairs))
                    : pairs.status();
}

}  // namespace

void AppendScenePiece(std::string_view piece, v1::Snapshot& small_fields,
                      std::string& file) {
  AppendField(v1::Snapshot::kSceneFieldNumber, piece, file);
  small_fields.add_scene_checksums(ChecksumOf(piece));
}

absl::StatusOr<std::string> WriteSnapshot(const Simulation& simulation,
                                          SceneOptions options) {
  options.name_inline_shapes = true;
  std::string file(kSnapshotMagic);
  file.reserve(SnapshotLength(simulation));
  v1::Snapshot small_fields;
  std::string piece;
  PHYSD_RETURN_IF_ERROR(AppendScene(simulation, options, piece, [&] {
    if (piece.size() < kScenePieceBytes) return;
    AppendScenePiece(piece, small_fields, file);
    piece.clear();
  }));
  AppendScenePiece(std::exchange(piece, {}), small_fields, file);
  const std::string caches = simulation.world().SaveCaches();
  AppendField(v1::Snapshot::kCachesFieldNumber, caches, file);
  small_fields.set_caches_checksum(ChecksumOf(caches));
  small_fields.set_engine_revision(kEngineRevision);
  small_fields.AppendToString(&file);
  // The version is last, so that a file that was cut short has none.
  small_fields.Clear();
  small_fields.set_format_version(kSnapshotVersion);
  small_fields.AppendToString(&file);
  return file;
}

// The caches, or a shape, are held twice until they are in the file.
size_t BytesToWriteSnapshot(const Simulation& simulation) {
  return 2 * SnapshotLength(simulation);
}

bool IsSnapshot(std::string_view file) {
  return file.starts_with(kSnapshotMagic);
}

absl::StatusOr<Restored> ReadSnapshot(std::string_view file,
                                      v1::CreateWorldResponse& loaded,
                                      const Context& context) {
  if (!IsSnapshot(file))
    return InvalidField("format_version",
                        "is missing, so this is not a snapshot");
  SnapshotFields fields;
  PHYSD_RETURN_IF_ERROR(
      SplitFields(file.substr(kSnapshotMagic.size()), context.limits, fields));
  auto simulation = ParseAndLoadScene(fields, loaded, context);
  if (!simulation.ok()) return simulation.status();
  Restored restored = {
      .simulation = *std::move(simulation),
      .exact = fields.rest.engine_revision() == kEngineRevision};
  if (fields.rest.has_recorded_until())
    restored.recorded_until = fields.rest.recorded_until();
  Model& model = restored.simulation->model();
  PHYSD_RETURN_IF_ERROR(restored.exact
                            ? LoadCaches(fields.caches, model)
                            : LoadWithoutCaches(fields, model, loaded));
  return restored;
}

absl::StatusOr<Restored> ReadOwnSnapshot(std::string_view file,
                                         v1::CreateWorldResponse& loaded,
                                         const Context& context) {
  absl::StatusOr<Restored> restored =
      ReadSnapshot(file, loaded, context.ForStored());
  if (restored.ok()) restored->simulation->model().set_limits(context.limits);
  return restored;
}

}  // namespace physd::server
