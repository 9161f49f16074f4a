#include "server/sim/commands/packed.h"

namespace physd::server {
namespace {

absl::Status InLists(std::initializer_list<CommandList> lists, int index,
                     const absl::Status& status) {
  for (const CommandList& list : lists) {
    if (IsInField(status, list.field)) return AtEntry(list.name, index, status);
  }
  return IsInField(status, "id") ? AtEntry("ids", index, status) : status;
}

}  // namespace

PlannedEdit PlanEach(int count, std::initializer_list<CommandList> lists,
                     const Overlay& overlay,
                     absl::FunctionRef<PlannedEdit(int)> plan) {
  for (const CommandList& list : lists)
    PHYSD_RETURN_IF_ERROR(CheckPacked(list.name, list.size, list.width, count));
  std::vector<Edit> edits;
  edits.reserve(count);
  for (int i = 0; i < count; ++i) {
    PlannedEdit edit = plan(i);
    if (absl::IsNotFound(edit.status()) && overlay.skips_missing()) continue;
    if (!edit.ok()) return InLists(lists, i, edit.status());
    edits.push_back(*std::move(edit));
  }
  return Edit([edits = std::move(edits), count](Model& model,
                                                v1::CommandResult& result) {
    result.set_skipped(std::ssize(edits) < count);
    for (const Edit& edit : edits) PHYSD_RETURN_IF_ERROR(edit(model, result));
    return absl::OkStatus();
  });
}

}  // namespace physd::server
