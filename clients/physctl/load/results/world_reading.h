#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_WORLD_READING_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_WORLD_READING_H_

#include <map>
#include <string>

#include "physd/v1/world.pb.h"

namespace physd::physctl::load {

// A world's status, and when it was read.
struct WorldReading {
  v1::World world;
  double time = 0;
};
// By name.
using WorldReadings = std::map<std::string, WorldReading>;

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_WORLD_READING_H_
