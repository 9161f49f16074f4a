#include "server/frames/tick_changes.h"

#include <variant>

namespace physd::server {
namespace {

// Null unless the event is about two colliders.
const ColliderPair* PairIn(const TimedEvent& timed) {
  const Event* event = std::get_if<Event>(&timed.what);
  if (event == nullptr) return nullptr;
  return std::visit(
      [](const auto& kind) -> const ColliderPair* {
        if constexpr (requires { kind.pair; }) return &kind.pair;
        return nullptr;
      },
      *event);
}

// A body that has moved still exists.
uint32_t MovedRowOf(const TimedEvent& event, const ChangedBodies& bodies) {
  const ColliderPair* pair = PairIn(event);
  if (pair == nullptr) return ChangedBodies::kNoRow;
  for (const BodyId id : {pair->body_b, pair->body_a}) {
    const uint32_t row = bodies.Find(id);
    if (row != ChangedBodies::kNoRow && bodies.rows()[row].moved()) return row;
  }
  return ChangedBodies::kNoRow;
}

}  // namespace

TickChanges::ChangedJoint TickChanges::ChangedJoint::Of(const World& world,
                                                        JointId id) {
  if (!world.Contains(id)) return {id};
  const JointDefinition joint = *world.GetJoint(id);
  return {id, true, joint.body_a, joint.body_b};
}

void TickChanges::PrepareFor(const v1::WatchWorldsRequest& options) {
  if (!options.has_interest()) return;
  ChangedBodies& bodies = tables().bodies;
  if (options.interest().has_region()) bodies.layout();
}

TickChanges::Tables& TickChanges::tables() {
  if (tables_) return *tables_;
  const World& world = model_.world();
  Tables& tables = tables_.emplace(Tables{ChangedBodies(world, changes_)});
  for (const ColliderId id : changes_.colliders)
    tables.colliders.push_back(
        {id, world.Contains(id) ? *world.GetBodyOf(id) : BodyId{}});
  for (const JointId id : changes_.joints)
    tables.joints.push_back(ChangedJoint::Of(world, id));
  tables.event_rows.reserve(changes_.events.size());
  for (const TimedEvent& event : changes_.events)
    tables.event_rows.push_back(MovedRowOf(event, tables.bodies));
  return tables;
}

}  // namespace physd::server
