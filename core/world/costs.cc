#include "core/world/costs.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "physd/world.h"

namespace physd {
namespace internal {
namespace {

// Rough costs, where integrating one body and keeping its bounds is 1. Those of
// solving are for each substep.
constexpr double kBodyCost = 1;
constexpr double kCharacterCost = 20;
constexpr double kWheelCost = 6;
constexpr double kFloatingCost = 8;
constexpr double kNearPairCost = 0.1;
constexpr double kCollidingCost = 1;
constexpr double kMeshFactor = 6;
constexpr double kManifoldCost = 0.2;
constexpr double kJointPartCost = 0.2;
// The direct solver costs about as much as three doublings: see effort_plan.h.
constexpr float kDirectFactor = 8;

// The work of the last step, by body.
class CostTable {
 public:
  explicit CostTable(const Simulation& simulation)
      : state_(simulation.state), rows_(state_.bodies.end()) {
    for (const uint32_t body : simulation.moved_bodies) {
      if (Moved(body))
        rows_[body].cost +=
            state_.bodies[body].character ? kCharacterCost : kBodyCost;
    }
    for (const auto& [body, vehicle] : state_.components.vehicles) {
      if (Moved(body))
        rows_[body].cost +=
            kWheelCost * static_cast<double>(vehicle.forces.size());
    }
    for (const auto& [body, submersion] : state_.components.submersions) {
      if (Moved(body)) rows_[body].cost += kFloatingCost;
    }
    for (const auto& [body, factor] : simulation.efforts) {
      if (Moved(body)) rows_[body].effort *= factor;
    }
    for (const NearPair& pair : simulation.broad_phase.pairs().near_pairs())
      AddPair(pair.collider_a, pair.collider_b, kNearPairCost, 0);
    for (uint32_t i = 0; i < state_.contacts.end(); ++i)
      Add(state_.contacts[i]);
    for (uint32_t i = 0; i < state_.joints.end(); ++i) Add(state_.joints[i]);
  }

  // Those that cost anything, in no set order.
  std::vector<BodyCost> Shares() const {
    std::vector<BodyCost> costs;
    double total = 0;
    for (uint32_t body = 0; body < rows_.size(); ++body) {
      const Row& row = rows_[body];
      if (row.cost == 0) continue;
      total += row.cost;
      costs.push_back({state_.bodies[body].id, row.cost, row.pairs,
                       row.contacts, row.joints});
    }
    for (BodyCost& cost : costs) cost.share /= total;
    return costs;
  }

 private:
  struct Row {
    double cost = 0;
    float effort = 1;
    int pairs = 0;
    int contacts = 0;
    int joints = 0;
  };

  // An edit since the step may have left an index that is no longer in use.
  bool Moved(uint32_t body) const {
    return body < rows_.size() && state_.bodies[body].id != BodyId{} &&
           state_.bodies[body].last_step == state_.tick && state_.tick > 0;
  }
  bool InUse(uint32_t collider) const {
    return collider < state_.colliders.end() &&
           state_.colliders[collider].shape != nullptr;
  }

  double Substeps(uint32_t a, uint32_t b) const {
    return static_cast<double>(state_.settings.substeps) *
           std::max(rows_[a].effort, rows_[b].effort);
  }

  // At least one of the two pays.
  void Charge(uint32_t a, bool a_pays, uint32_t b, bool b_pays, double cost) {
    const double each = a_pays && b_pays ? cost / 2 : cost;
    if (a_pays) rows_[a].cost += each;
    if (b_pays) rows_[b].cost += each;
  }

  // A plain floor is not to blame for what lies on it, but a mesh or a sensor
  // is, since a simpler or smaller one would cost less.
  void AddPair(uint32_t first, uint32_t second, double colliding,
               size_t manifolds) {
    if (!InUse(first) || !InUse(second)) return;
    const Collider& a = state_.colliders[first];
    const Collider& b = state_.colliders[second];
    if (!Moved(a.body) && !Moved(b.body)) return;
    const auto pays = [&](const Collider& side) {
      return Moved(side.body) || side.sensor || side.shape->mesh.has_value();
    };
    if (a.shape->mesh || b.shape->mesh) colliding *= kMeshFactor;
    Charge(a.body, pays(a), b.body, pays(b),
           colliding + kManifoldCost * static_cast<double>(manifolds) *
                           Substeps(a.body, b.body));
    for (const uint32_t body : {a.body, b.body}) {
      ++rows_[body].pairs;
      rows_[body].contacts += manifolds > 0;
    }
  }

  void Add(const Contact& contact) {
    if (!contact.in_use()) return;
    AddPair(contact.collider_a, contact.collider_b, kCollidingCost,
            contact.overlap_only ? 0 : contact.manifolds.size());
  }

  void Add(const Joint& joint) {
    const uint32_t a = joint.body_a;
    const uint32_t b = joint.body_b;
    if (!Moved(a) && !Moved(b)) return;
    Charge(a, Moved(a), b, Moved(b),
           kJointPartCost * static_cast<double>(joint.parts.size()) *
               Substeps(a, b));
    ++rows_[a].joints;
    ++rows_[b].joints;
  }

  const State& state_;
  std::vector<Row> rows_;
};

}  // namespace

void NoteEfforts(Simulation& simulation, const Solver& solver) {
  std::vector<BodyEffort>& efforts = simulation.efforts;
  efforts.clear();
  for (const Group& group : solver.groups()) {
    if (group.doublings == 0) continue;
    for (const uint32_t slot : group.own_slots)
      efforts.push_back({simulation.state.awake_bodies[slot],
                         static_cast<float>(1 << group.doublings)});
  }
  for (const DirectSystem& system : solver.direct_systems()) {
    for (const uint32_t body : system.bodies)
      efforts.push_back({body, kDirectFactor});
  }
}

}  // namespace internal

std::vector<BodyCost> World::CostliestBodies(size_t count) const {
  std::vector<BodyCost> costs = internal::CostTable(*simulation_).Shares();
  count = std::min(count, costs.size());
  std::ranges::partial_sort(
      costs, costs.begin() + static_cast<ptrdiff_t>(count), {},
      [](const BodyCost& cost) { return std::tuple(-cost.share, cost.id); });
  costs.resize(count);
  return costs;
}

}  // namespace physd
