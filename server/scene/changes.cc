#include "server/scene/changes.h"

namespace physd::scene {

size_t Changes::size() const {
  return shapes.size() + bodies.size() + colliders.size() + joints.size() +
         moved.size() + events.size();
}

void Changes::NoteSleepers(const World& world) {
  if (!stepped) return;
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
  events.insert(events.end(), later.events.begin(), later.events.end());
}

}  // namespace physd::scene
