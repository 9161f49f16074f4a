#include "server/formats/recording.h"

#include <utility>
#include <variant>

#include "server/codec/wire_fields.h"
#include "server/formats/snapshot.h"

namespace physd::server {

// Queued batches will be in the continuations, if they are applied.
absl::StatusOr<std::string> StartRecording(const Simulation& simulation) {
  return WriteSnapshot(simulation, {.script = false});
}

// A recording's script has each batch as it was applied, and no other.
void RecordingWriter::Add(const LogEntry& entry) {
  const auto add = [&](const auto& batch) {
    v1::ScriptEntry& added = *script_.add_script();
    added.set_tick(entry.tick + 1);
    *added.mutable_commands() = batch.commands();
    added.set_skip_missing(batch.skip_missing());
  };
  const auto* accepted = std::get_if<AcceptedBatch>(&entry.what);
  const auto* due = std::get_if<DueBatch>(&entry.what);
  if (accepted != nullptr && !accepted->queued) add(accepted->request);
  if (due != nullptr && !due->refused) add(due->entry);
}

void RecordingWriter::Add(const v1::RecordedRead& read) {
  AppendField(v1::Snapshot::kReadsFieldNumber, read.SerializeAsString(),
              reads_);
}

std::string RecordingWriter::TakeContinuation(const Simulation& simulation) {
  v1::Scene script = std::exchange(script_, {});
  v1::ScriptEntry& check = *script.add_script();
  check.set_tick(simulation.world().tick() + 1);
  check.set_expected_state_hash(simulation.StateHash());
  std::string more = std::exchange(reads_, {});
  v1::Snapshot small_fields;
  AppendScenePiece(script.SerializeAsString(), small_fields, more);
  small_fields.set_recorded_until(simulation.world().tick());
  small_fields.AppendToString(&more);
  return more;
}

}  // namespace physd::server
