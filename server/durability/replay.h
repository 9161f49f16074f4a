#ifndef PHYSD_SERVER_DURABILITY_REPLAY_H_
#define PHYSD_SERVER_DURABILITY_REPLAY_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "physd/v1/command.pb.h"
#include "server/durability/request_cache.h"
#include "server/durability/storage/stored.pb.h"
#include "server/scheduling/services.h"
#include "server/scheduling/step_memory.h"
#include "server/sim/simulation.h"

namespace physd::server {

// Takes a world from its checkpoint through its journal. On the engine that
// wrote them, that gives the same bits. On another, bodies move a little
// differently, so the journal and not the engine decides what leaves the world:
// each batch then finds the bodies and joints that it found the first time.
//
// If a batch or a step fails all the same, the rest is applied as far as it can
// be, and `problem` says what failed.
class Replay {
 public:
  struct Origin {
    bool same_engine = true;
    // See storage.Checkpoint.journal_has_steps.
    bool has_steps = true;
  };

  // Until this is destroyed, only the steps are held to a limit: the memory.
  Replay(Services& services, Simulation& simulation, RequestCache& requests,
         const Origin& origin);
  ~Replay();

  void Apply(const storage::Entry& entry);
  void StepUntil(uint64_t last);

  // Empty if all was replayed.
  std::string problem() const;

 private:
  uint64_t tick() const { return simulation_.world().tick(); }
  bool holds_structure() const {
    return !origin_.same_engine && origin_.has_steps;
  }

  void ApplyBatch(const v1::ApplyCommandsRequest& request, uint64_t batch_tick);
  void ApplyDueBatches(const storage::StepOutcome& outcome);
  void GuessDueBatches();
  void Step(const storage::StepOutcome& outcome);
  void TakeOut(const storage::StepOutcome& outcome);
  void NoteProblem(const std::string& what, const absl::Status& status);

  Services& services_;
  Simulation& simulation_;
  RequestCache& requests_;
  const Origin origin_;
  StepMemory step_memory_;
  // A step was refused, so no more are taken.
  bool halted_ = false;
  // Whether the steps so far may have taken out other things than they did the
  // first time.
  bool structure_in_doubt_ = false;
  std::string first_problem_;
  int problem_count_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_DURABILITY_REPLAY_H_
