#include "server/sim/changes.h"

#include <utility>

#include "physd/v1/event.pb.h"

namespace physd::server {

bool Changes::empty() const {
  return !stepped && !settings && shapes.empty() && bodies.empty() &&
         colliders.empty() && joints.empty() && moved.empty() &&
         component_states.empty() && events.empty();
}

size_t Changes::size() const {
  return shapes.size() + bodies.size() + colliders.size() + joints.size() +
         moved.size() + component_states.size() + events.size() +
         command_results;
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
  entered.Merge(later.entered);
  events.insert(events.end(), later.events.begin(), later.events.end());
  command_results += later.command_results;
}

}  // namespace physd::server
