#include "server/frames/byte_budget.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <span>
#include <utility>

#include "server/codec/vectors.h"

namespace physd::server {

Changes ByteBudget::PutOff(Changes changes, const InterestFilter* filter) {
  if (changes.stepped && filter != nullptr) {
    for (const BodyPose* pose : filter->poses())
      waiting_[pose->id].moved = true;
  } else if (changes.stepped) {
    world_.ForEachMovedBody(
        [&](const BodyState& state) { waiting_[state.id].moved = true; });
  }
  for (const BodyId id : changes.moved) waiting_[id].moved = true;
  for (const auto& [body, kind] : changes.component_states)
    waiting_[body].states |= 1U << static_cast<int>(kind);
  changes.stepped = false;
  changes.moved.clear();
  changes.component_states.clear();
  return changes;
}

void ByteBudget::AddTo(Changes& changes, BodyId id, const Waiting& waiting) {
  if (waiting.moved) changes.moved.insert(id);
  for (uint32_t rest = waiting.states; rest != 0; rest &= rest - 1)
    changes.component_states.insert(
        {id, static_cast<ComponentKind>(std::countr_zero(rest))});
}

void ByteBudget::ListWaiting(Changes& changes) const {
  for (const auto& [id, waiting] : waiting_) AddTo(changes, id, waiting);
}

void ByteBudget::Drain(Changes& changes) {
  ListWaiting(changes);
  waiting_.clear();
}

double ByteBudget::WeightOf(BodyId id) const {
  const v1::Region& region = options_.interest().region();
  const Vector3 half = Read(region.half_extents());
  const double reach = region.radius() + std::max({half.x, half.y, half.z});
  if (reach == 0) return 1;
  const BodyId followed{region.follow()};
  const Vector3 origin = world_.Contains(followed)
                             ? world_.GetState(followed)->pose.position
                             : Vector3();
  const Vector3 at = world_.GetState(id)->pose.position;
  const double distance = std::hypot(at.x - origin.x - region.center().x(),
                                     at.y - origin.y - region.center().y(),
                                     at.z - origin.z - region.center().z());
  return 1 + 3 * std::max(0.0, 1 - distance / reach);
}

std::vector<BodyId> ByteBudget::Rank() {
  std::vector<std::pair<double, BodyId>> order;
  order.reserve(waiting_.size());
  for (auto& [id, waiting] : waiting_) {
    waiting.priority += WeightOf(id);
    order.emplace_back(-waiting.priority, id);
  }
  std::ranges::sort(order);
  std::vector<BodyId> ids;
  ids.reserve(order.size());
  for (const auto& [priority, id] : order) ids.push_back(id);
  return ids;
}

// A pose's size depends on its neighbours, so it tries a count, and scales that
// down by the excess until the frame fits.
void ByteBudget::Fill(const InterestFilter* filter, Measure measure,
                      Changes& changes) {
  constexpr size_t kLeastBytesPerBody = 8;
  std::erase_if(waiting_, [&](const auto& entry) {
    const BodyId id = entry.first;
    if (filter != nullptr ? !filter->Sees(id) : !world_.Contains(id))
      return true;
    const bool urgent = changes.teleported.contains(id) ||
                        Number(id) == options_.interest().region().follow();
    if (urgent) AddTo(changes, id, entry.second);
    return urgent;
  });
  if (waiting_.empty()) return;
  const std::vector<BodyId> ranked = Rank();
  const size_t base = measure(changes);
  const size_t room =
      options_.byte_budget() - std::min<size_t>(base, options_.byte_budget());
  size_t count = std::min(ranked.size(), room / kLeastBytesPerBody);
  while (count > 1) {
    Changes trial = changes;
    for (const BodyId id : std::span(ranked).first(count))
      AddTo(trial, id, waiting_.at(id));
    const size_t added = measure(trial) - base;
    if (added <= room) break;
    count = count * room / added;
  }
  for (const BodyId id : std::span(ranked).first(std::max<size_t>(count, 1)))
    AddTo(changes, id, waiting_.extract(id).mapped());
}

}  // namespace physd::server
