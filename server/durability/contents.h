#ifndef PHYSD_SERVER_DURABILITY_CONTENTS_H_
#define PHYSD_SERVER_DURABILITY_CONTENTS_H_

#include <memory>

#include "server/durability/request_cache.h"
#include "server/formats/initial_state.h"
#include "server/formats/saves.h"
#include "server/sim/simulation.h"

namespace physd::server {

// All of a world that a data folder can hold, apart from its status.
struct Contents {
  std::unique_ptr<Simulation> simulation;
  InitialState start;
  Saves saves;
  RequestCache requests;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_DURABILITY_CONTENTS_H_
