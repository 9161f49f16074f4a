#ifndef PHYSD_SERVER_HOSTING_SAVED_STATES_H_
#define PHYSD_SERVER_HOSTING_SAVED_STATES_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/durability/contents.h"
#include "server/durability/journal.h"
#include "server/formats/initial_state.h"
#include "server/hosting/observed_world.h"
#include "server/scheduling/services.h"
#include "server/sim/simulation.h"

namespace physd::server {

// Saves and restores one world, and keeps the data folder in step with that.
class SavedStates {
 public:
  SavedStates(ObservedWorld& world, Contents& contents, Journal& journal,
              Services& services)
      : world_(world),
        contents_(contents),
        journal_(journal),
        services_(services) {}

  absl::Status Save(const std::string& save);
  absl::Status Delete(const std::string& save);
  // A save or, with no name, the present: ready to be copied or written.
  absl::StatusOr<const Simulation*> StateAt(const std::string& save);

  const InitialState& start() const { return contents_.start; }
  void set_start(InitialState start);

  // Each starts a new epoch.
  absl::Status RestoreSave(const std::string& save);
  absl::Status Restore(Simulation source);

 private:
  // `replace` copies or moves `source` to the simulation that it is given.
  absl::Status Replace(const Simulation& source,
                       absl::FunctionRef<void(Simulation&)> replace);

  ObservedWorld& world_;
  Contents& contents_;
  Journal& journal_;
  Services& services_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_SAVED_STATES_H_
