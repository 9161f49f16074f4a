#ifndef PHYSD_SERVER_SIM_CHANGES_H_
#define PHYSD_SERVER_SIM_CHANGES_H_

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "physd/events.h"
#include "physd/ids.h"
#include "physd/shape.h"
#include "physd/world.h"
#include "server/sim/id_set.h"

namespace physd::v1 {
class BatchFinished;
}  // namespace physd::v1

namespace physd::server {

// A pair that still touches has gone out of a subscriber's interest.
struct PairLeft {
  ColliderPair pair;
};

using BatchOutcome = std::shared_ptr<const v1::BatchFinished>;

struct TimedEvent {
  uint64_t tick = 0;
  std::variant<Event, BatchOutcome, PairLeft> what;
  // Tells it from the model's other events, or is zero if it is not from there.
  uint64_t serial = 0;
  // See v1::Event.
  bool synthetic = false;
};

// A start or an end that only brings a client's pairs up to date.
template <typename What>
TimedEvent SyntheticEvent(uint64_t tick, const What& what) {
  return {.tick = tick, .what = what, .synthetic = true};
}

// In the order of Components().
enum class ComponentKind : uint8_t {
  kCharacter,
  kVehicle,
  kAttachment,
  kForces,
  kSubmersion
};

struct ComponentOfBody {
  auto operator<=>(const ComponentOfBody&) const = default;

  BodyId body;
  ComponentKind kind;
};

// The rectangles of one height field whose heights, or materials, have been
// rewritten.
class EditedAreas {
 public:
  void Add(const GridRectangle& area);
  const std::set<GridRectangle>& areas() const { return areas_; }

 private:
  std::set<GridRectangle> areas_;
};

struct HeightFieldChanges {
  EditedAreas heights;
  EditedAreas materials;
};

// When a player's batch was accepted. See v1::InputReceipt.
struct Receipt {
  uint32_t player = 0;
  uint64_t tick = 0;
  uint64_t next_tick = 0;
};

// A stretch of the log that players follow.
struct LogPiece {
  uint64_t position = 0;
  std::string bytes;
  std::vector<Receipt> receipts;
};

// What has changed in a world over some time, but not how. A frame is made from
// this and the world as it then is, so merging keeps only the newest of
// everything but events.
struct Changes {
  bool empty() const;
  // The number of ids, names, events and commands' results held.
  size_t size() const;

  void Add(TimedEvent event);

  // Must be called after a step whose changes will be merged with later ones:
  // the engine does not list a body as moved again once it is asleep.
  void NoteSleepers(const World& world);
  void Merge(const Changes& later);

  // Whether the bodies that the engine lists as moved belong here too. For a
  // subscriber with an interest, those are the ones that it sees.
  bool stepped = false;
  bool settings = false;
  // Added, changed or removed.
  std::set<std::string> shapes;
  IdSet<BodyId> bodies;
  IdSet<ColliderId> colliders;
  IdSet<JointId> joints;
  // Bodies with a new pose or velocity.
  IdSet<BodyId> moved;
  // The components that have a new state.
  IdSet<ComponentOfBody> component_states;
  std::map<ColliderId, HeightFieldChanges> height_fields;
  // Those of `bodies` that have come into a subscriber's interest.
  IdSet<BodyId> entered;
  // Those that were added or teleported.
  IdSet<BodyId> teleported;
  std::vector<TimedEvent> events;
  // Within the events.
  size_t command_results = 0;
  // Only for a player. Each begins where the one before it ends.
  std::vector<std::shared_ptr<const LogPiece>> log;
  size_t log_bytes = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_CHANGES_H_
