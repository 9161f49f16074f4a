#include "server/sim/changes.h"

#include <utility>

#include "physd/v1/event.pb.h"

namespace physd::server {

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
  bodies.insert(later.bodies.begin(), later.bodies.end());
  colliders.insert(later.colliders.begin(), later.colliders.end());
  joints.insert(later.joints.begin(), later.joints.end());
  moved.insert(later.moved.begin(), later.moved.end());
  component_states.insert(later.component_states.begin(),
                          later.component_states.end());
  entered.insert(later.entered.begin(), later.entered.end());
  events.insert(events.end(), later.events.begin(), later.events.end());
  command_results += later.command_results;
}

}  // namespace physd::server
