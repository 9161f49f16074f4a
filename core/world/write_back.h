// Moves the bodies to where the solver left them, and sorts out which of them
// the later phases must look at.
#ifndef PHYSD_CORE_WORLD_WRITE_BACK_H_
#define PHYSD_CORE_WORLD_WRITE_BACK_H_

#include <cstdint>
#include <vector>

#include "core/broad_phase/broad_phase.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/team.h"
#include "core/solver/solver_bodies.h"
#include "core/state/state.h"

namespace physd::internal {

class WriteBack {
 public:
  void Run(State& state, const SolverBodies& bodies, BroadPhase& broad_phase,
           Team& team);

  const std::vector<uint32_t>& to_sweep() const { return to_sweep_; }
  // Kinematic bodies with no velocity.
  const std::vector<uint32_t>& halted() const { return halted_; }
  bool any_ready_to_sleep() const { return any_ready_to_sleep_; }

 private:
  struct Worker {
    std::vector<uint32_t> to_sweep;
    std::vector<uint32_t> halted;
    bool any_ready_to_sleep = false;
  };

  void WriteBody(State& state, const SolverBodies& bodies, uint32_t slot,
                 BroadPhase& broad_phase, int worker);

  PerWorker<Worker> workers_;
  std::vector<uint32_t> to_sweep_;
  std::vector<uint32_t> halted_;
  bool any_ready_to_sleep_ = false;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_WORLD_WRITE_BACK_H_
