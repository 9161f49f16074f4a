// Copying a world, and saving what its definitions leave out.
#include <memory>
#include <string>
#include <utility>

#include "core/serialization/caches.h"
#include "core/world/edits.h"
#include "core/world/simulation.h"
#include "physd/errors.h"
#include "physd/world.h"

namespace physd {

World::World(const World& other)
    : simulation_(std::make_unique<internal::Simulation>()) {
  *this = other;
}

World& World::operator=(const World& other) {
  if (simulation_ == nullptr)
    simulation_ = std::make_unique<internal::Simulation>();
  static_cast<internal::PersistentState&>(*simulation_) = *other.simulation_;
  // The cached list of joints belongs to the world that was overwritten.
  simulation_->state.joints_changed = true;
  return *this;
}

Progress World::progress() const {
  return {simulation_->state.tick, simulation_->next_body_id,
          simulation_->next_collider_id, simulation_->next_joint_id};
}

std::string World::SaveCaches() const {
  const internal::Simulation& simulation = *simulation_;
  internal::Writer writer;
  WriteCaches(simulation.state, simulation.broad_phase, writer);
  writer(simulation.island_finder.last_search,
         static_cast<uint32_t>(simulation.stale_masses.size()));
  for (const uint32_t body : simulation.stale_masses)
    writer(simulation.state.bodies[body].id);
  return std::move(writer).Finish();
}

absl::Status World::LoadCaches(std::string_view caches) {
  internal::Reader reader(caches);
  internal::State state;
  internal::BroadPhase broad_phase;
  ReadCaches(simulation_->state, reader, state, broad_phase);
  const auto last_search = reader.Next<uint64_t>();
  absl::btree_set<uint32_t> stale;
  for (uint32_t left = reader.Count(); left > 0; --left) {
    const uint32_t body =
        internal::IndexOf(state.body_of_id, reader.Next<BodyId>());
    if (reader.Require(body != internal::kNone)) stale.insert(body);
  }
  if (!reader.Require(reader.at_end())) {
    return AtField("caches", absl::InvalidArgumentError(
                                 "are damaged, or are not of this world"));
  }
  simulation_->state = std::move(state);
  simulation_->broad_phase = std::move(broad_phase);
  simulation_->island_finder.last_search = last_search;
  simulation_->stale_masses = std::move(stale);
  simulation_->rebuilding = false;
  simulation_->moved_bodies.clear();
  simulation_->history.Restart(simulation_->state);
  simulation_->touch_log = {};
  return absl::OkStatus();
}

}  // namespace physd
