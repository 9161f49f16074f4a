#include "server/sim/changes.h"

#include <algorithm>
#include <utility>

#include "physd/v1/event.pb.h"

namespace physd::server {

// One rectangle round them all takes their place once it is the smaller to
// send, or they are too many to keep. So they never cost more than the whole
// field.
void EditedAreas::Add(const GridRectangle& area) {
  constexpr size_t kMostAreas = 256;
  if (!areas_.insert(area).second) return;
  GridRectangle all = area;
  uint64_t sum = 0;
  for (const auto& [column, row, columns, rows] : areas_) {
    const uint32_t right = std::max(all.column + all.columns, column + columns);
    const uint32_t bottom = std::max(all.row + all.rows, row + rows);
    all.column = std::min(all.column, column);
    all.row = std::min(all.row, row);
    all.columns = right - all.column;
    all.rows = bottom - all.row;
    sum += uint64_t{columns} * rows;
  }
  if (areas_.size() > kMostAreas || uint64_t{all.columns} * all.rows <= sum)
    areas_ = {all};
}

bool Changes::empty() const {
  return !stepped && !settings && shapes.empty() && bodies.empty() &&
         colliders.empty() && joints.empty() && moved.empty() &&
         component_states.empty() && height_fields.empty() && events.empty() &&
         log.empty();
}

size_t Changes::size() const {
  constexpr size_t kBytesPerItem = 128;
  return shapes.size() + bodies.size() + colliders.size() + joints.size() +
         moved.size() + component_states.size() + height_fields.size() +
         events.size() + command_results + log.size() +
         log_bytes / kBytesPerItem;
}

void Changes::Add(TimedEvent event) {
  if (const auto* finished = std::get_if<BatchOutcome>(&event.what)) {
    command_results += (*finished)->results_size();
  }
  events.push_back(std::move(event));
}

void Changes::NoteSleepers(const World& world) {
  if (!stepped || world.profile().fell_asleep == 0) return;
  world.ForEachMovedBody([this](const BodyState& state) {
    if (state.sleeping) moved.insert(state.id);
  });
}

void Changes::Merge(const Changes& later) {
  stepped |= later.stepped;
  settings |= later.settings;
  shapes.insert(later.shapes.begin(), later.shapes.end());
  bodies.Merge(later.bodies);
  colliders.Merge(later.colliders);
  joints.Merge(later.joints);
  moved.Merge(later.moved);
  component_states.Merge(later.component_states);
  for (const auto& [id, field] : later.height_fields) {
    for (const GridRectangle& area : field.heights.areas())
      height_fields[id].heights.Add(area);
    for (const GridRectangle& area : field.materials.areas())
      height_fields[id].materials.Add(area);
  }
  entered.Merge(later.entered);
  teleported.Merge(later.teleported);
  events.insert(events.end(), later.events.begin(), later.events.end());
  command_results += later.command_results;
  log.insert(log.end(), later.log.begin(), later.log.end());
  log_bytes += later.log_bytes;
}

}  // namespace physd::server
