#include "clients/physctl/load/plan/recording_file.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/physctl/base/files.h"
#include "physd/v1/snapshot.pb.h"

namespace physd::physctl::load {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

constexpr uint64_t kNewestFormat = 2;

bool Is(const UnknownField& field, int number, UnknownField::Type type) {
  return field.number() == number && field.type() == type;
}

bool IsScenePiece(const UnknownField& field) {
  return Is(field, v1::Snapshot::kSceneFieldNumber,
            UnknownField::TYPE_LENGTH_DELIMITED);
}

absl::Status ReadStartField(const UnknownField& field, RecordingFields& found) {
  if (!IsScenePiece(field)) return absl::OkStatus();
  v1::Scene piece;
  if (!piece.ParseFromString(field.length_delimited()))
    return DamagedRecording();
  if (piece.has_progress()) found.first_tick = piece.progress().tick();
  if (piece.settings().has_tick_rate_hz())
    found.tick_rate_hz = piece.settings().tick_rate_hz();
  return absl::OkStatus();
}

absl::Status ReadLaterField(const UnknownField& field, RecordingFields& found) {
  if (IsScenePiece(field)) {
    found.scripts.push_back(&field.length_delimited());
  } else if (Is(field, v1::Snapshot::kReadsFieldNumber,
                UnknownField::TYPE_LENGTH_DELIMITED)) {
    found.reads.push_back(&field.length_delimited());
  } else {
    UnknownFieldSet alone;
    alone.AddField(field);
    std::string bytes;
    v1::Snapshot small;
    if (!alone.SerializeToString(&bytes) || !small.ParseFromString(bytes) ||
        (!small.has_recorded_until() && small.scene_checksums().empty()))
      return DamagedRecording();
    if (small.has_recorded_until()) found.last_tick = small.recorded_until();
    found.checksums.insert(found.checksums.end(),
                           small.scene_checksums().begin(),
                           small.scene_checksums().end());
  }
  return absl::OkStatus();
}

absl::Status CheckFields(const RecordingFields& found, uint64_t version) {
  const auto checksum_of = [](const std::string* piece) {
    return XXH3_64bits(piece->data(), piece->size());
  };
  if (version > 1 &&
      !std::ranges::equal(found.scripts, found.checksums, {}, checksum_of))
    return DamagedRecording();
  if (!found.last_tick) {
    return absl::InvalidArgumentError(
        "is a snapshot, and not a recording; `physctl export` makes a scene of "
        "a world");
  }
  if (*found.last_tick <= found.first_tick) {
    return absl::InvalidArgumentError(
        "the recording covers no tick, so it is no load");
  }
  return found.tick_rate_hz > 0 ? absl::OkStatus() : DamagedRecording();
}

// In every format, the version is the last field of the first state.
absl::StatusOr<RecordingFields> SortFields(const UnknownFieldSet& fields) {
  RecordingFields found;
  UnknownFieldSet start;
  uint64_t version = 0;
  for (int i = 0; i < fields.field_count(); ++i) {
    const UnknownField& field = fields.field(i);
    if (version == 0) start.AddField(field);
    absl::Status status = version == 0 ? ReadStartField(field, found)
                                       : ReadLaterField(field, found);
    if (!status.ok()) return status;
    if (Is(field, v1::Snapshot::kFormatVersionFieldNumber,
           UnknownField::TYPE_VARINT))
      version = field.varint();
    if (version > kNewestFormat) {
      return absl::InvalidArgumentError(
          absl::StrCat("format_version: is ", version,
                       ", but this physctl reads up to ", kNewestFormat));
    }
  }
  if (version == 0 || !start.SerializeToString(&found.start))
    return DamagedRecording();
  found.start.insert(0, kSnapshotMagic);
  if (absl::Status status = CheckFields(found, version); !status.ok())
    return status;
  return found;
}

}  // namespace

absl::StatusOr<RecordingFields> SplitRecording(std::string_view file) {
  file.remove_prefix(kSnapshotMagic.size());
  auto encoded = std::make_unique<UnknownFieldSet>();
  if (!encoded->ParseFromArray(file.data(), static_cast<int>(file.size())))
    return DamagedRecording();
  absl::StatusOr<RecordingFields> fields = SortFields(*encoded);
  if (fields.ok()) fields->encoded = std::move(encoded);
  return fields;
}

absl::Status DamagedRecording() {
  return absl::InvalidArgumentError("the recording is cut short or damaged");
}

}  // namespace physd::physctl::load
