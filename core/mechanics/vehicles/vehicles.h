// The vehicles of one step.
#ifndef PHYSD_CORE_MECHANICS_VEHICLES_VEHICLES_H_
#define PHYSD_CORE_MECHANICS_VEHICLES_VEHICLES_H_

#include <span>
#include <vector>

#include "core/mechanics/vehicles/vehicle_constraint.h"
#include "core/parallel/worker_group.h"

namespace physd::internal {

// Gives a vehicle's state a record for each of its wheels. New ones roll with
// the body.
void FitWheels(const State& state, uint32_t body, Vehicle& vehicle);

// Sets the spin of the wheels from `first` on to match the body's velocity.
void RollWheels(const State& state, uint32_t body, size_t first,
                Vehicle& vehicle);

class Vehicles {
 public:
  // Before the narrow phase: wakes the vehicles whose ground has changed, casts
  // the wheels of all that are awake, and wakes what those are on.
  void Begin(State& state, const BroadPhase& broad_phase, WorkerGroup& workers);
  // After it: casts the wheels of those that it woke.
  void CatchUp(State& state, const BroadPhase& broad_phase,
               WorkerGroup& workers);
  // After the solver: lists their states as changed, and keeps the busy ones
  // awake.
  void End(State& state);

  std::span<VehicleConstraint> constraints() {
    return std::span(constraints_).first(count_);
  }

 private:
  void WakeDisturbed(State& state, const BroadPhase& broad_phase);

  // Those past `count_` are kept for their storage.
  std::vector<VehicleConstraint> constraints_;
  size_t count_ = 0;
  // The vehicles that have not been cast.
  std::vector<uint32_t> waiting_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_VEHICLES_VEHICLES_H_
