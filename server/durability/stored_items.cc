#include "server/durability/stored_items.h"

#include <memory>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "server/codec/vectors.h"
#include "server/codec/wire_fields.h"
#include "server/durability/storage/database.h"

namespace physd::server {

std::string JournalKey(uint64_t entry) {
  return absl::StrCat("journal/", absl::Dec(entry, absl::kZeroPad20));
}

void EraseStored(storage::Store& store, const std::string& world, Done done) {
  store.Submit({std::make_shared<storage::Store::Chain>(),
                storage::Edit::Deletion(world), std::move(done)});
}

std::string JoinCheckpoint(const storage::Checkpoint& head,
                           std::string snapshot) {
  snapshot.insert(0, head.SerializeAsString() +
                         FieldHeader(storage::Checkpoint::kSnapshotFieldNumber,
                                     snapshot.size()));
  return snapshot;
}

std::optional<std::string_view> SplitCheckpoint(std::string_view item,
                                                storage::Checkpoint& head) {
  std::optional<std::string_view> snapshot;
  std::string others;
  while (const std::optional<WireField> field = TakeField(item)) {
    if (field->number == storage::Checkpoint::kSnapshotFieldNumber) {
      snapshot = field->payload;
    } else {
      others += field->whole;
    }
  }
  return item.empty() && head.ParseFromString(others) ? snapshot : std::nullopt;
}

void AddRemovals(std::span<const TimedEvent> events,
                 storage::StepOutcome& outcome) {
  for (const TimedEvent& timed : events) {
    const Event* event = std::get_if<Event>(&timed.what);
    if (const auto* removed = std::get_if<BodyRemoved>(event)) {
      outcome.add_removed_bodies(Number(removed->body));
    } else if (const auto* disabled = std::get_if<BodyDisabled>(event)) {
      outcome.add_disabled_bodies(Number(disabled->body));
    } else if (const auto* lost = std::get_if<BodyLost>(event)) {
      outcome.add_disabled_bodies(Number(lost->body));
    } else if (const auto* broken = std::get_if<JointBroken>(event)) {
      outcome.add_broken_joints(Number(broken->joint));
    }
  }
}

}  // namespace physd::server
