#include "server/frames/changed_bodies.h"

#include <algorithm>
#include <utility>

namespace physd::server {
namespace {

using Row = ChangedBodies::Row;

BodyId IdOf(const Row& row) { return row.pose.id; }

// Sorting the ids alone moves each row once.
std::vector<Row> InOrderOfId(std::vector<Row> rows) {
  if (std::ranges::is_sorted(rows, {}, IdOf)) return rows;
  std::vector<std::pair<BodyId, uint32_t>> order;
  order.reserve(rows.size());
  for (const Row& row : rows) order.emplace_back(IdOf(row), order.size());
  std::sort(order.begin(), order.end());
  std::vector<Row> sorted;
  sorted.reserve(rows.size());
  for (const auto& [id, place] : order) sorted.push_back(rows[place]);
  return sorted;
}

// A body may have up to three rows here.
std::vector<Row> ListRows(const World& world, const Changes& changes) {
  std::vector<Row> rows;
  rows.reserve((changes.stepped ? world.profile().awake_bodies : 0) +
               changes.moved.size() + changes.bodies.size());
  if (changes.stepped) {
    world.ForEachMovedBody([&](const BodyState& state) {
      rows.push_back({BodyPose::Of(state), /*stepped=*/true});
    });
  }
  for (const BodyId id : changes.moved) {
    if (world.Contains(id))
      rows.push_back(
          {.pose = BodyPose::Of(*world.GetState(id)), .listed = true});
  }
  for (const BodyId id : changes.bodies)
    rows.push_back({.pose = {id}, .edited = true});
  return rows;
}

}  // namespace

// The sort is stable, so a body's first row has its pose if any does.
ChangedBodies::ChangedBodies(const World& world, const Changes& changes)
    : world_(world),
      stepped_(changes.stepped),
      rows_(InOrderOfId(ListRows(world, changes))) {
  row_of_id_.reserve(rows_.size());
  uint32_t count = 0;
  for (const Row& row : rows_) {
    if (count > 0 && IdOf(rows_[count - 1]) == IdOf(row)) {
      rows_[count - 1].listed |= row.listed;
      rows_[count - 1].edited |= row.edited;
    } else {
      row_of_id_.emplace(IdOf(row), count);
      if (&row != &rows_[count]) rows_[count] = row;
      ++count;
    }
  }
  rows_.resize(count);
}

const ChangedBodies::Layout& ChangedBodies::layout() {
  if (layout_) return *layout_;
  Colliders awake;
  Colliders settled;
  awake.bounds.reserve(rows_.size());
  awake.rows.reserve(rows_.size());
  for (uint32_t row = 0; row < rows_.size(); ++row) {
    Colliders& colliders = rows_[row].stays_awake() ? awake : settled;
    world_.AppendBounds(IdOf(rows_[row]), colliders.bounds);
    while (colliders.rows.size() < colliders.bounds.size())
      colliders.rows.push_back(row);
  }
  BoundsIndex index(awake.bounds);
  return layout_.emplace(
      Layout{std::move(awake), std::move(settled), std::move(index)});
}

uint32_t ChangedBodies::LayersOf(BodyId id) {
  const auto [entry, is_new] = layers_.try_emplace(id);
  if (is_new) {
    const BodyDefinition body = *world_.GetBody(id);
    for (const ColliderDefinition& collider : body.colliders)
      entry->second |= collider.filter.layers;
  }
  return entry->second;
}

}  // namespace physd::server
