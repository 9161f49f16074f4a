#ifndef PHYSD_SERVER_SIM_SCENE_LOADER_H_
#define PHYSD_SERVER_SIM_SCENE_LOADER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "physd/v1/world_service.pb.h"
#include "server/sim/context.h"
#include "server/sim/simulation.h"

namespace physd::server {

// Fills in the ids and the warnings of `loaded`. The whole script is checked
// now, so that a mistake in it does not wait for its tick.
absl::StatusOr<std::unique_ptr<Simulation>> LoadScene(
    const v1::Scene& scene, v1::CreateWorldResponse& loaded,
    const Context& context = {});

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_SCENE_LOADER_H_
