#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_SCHEDULE_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_SCHEDULE_H_

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>

#include "clients/physctl/load/subscriber.h"

namespace physd::physctl::load {

// A world, and the stream that carries its commands.
struct Target {
  std::string world;
  Subscriber* stream;
};

// Sends each target `rate` commands a second, for each of `bodies` in turn.
// Their times are fixed beforehand and never wait for an answer, so a daemon
// that stalls is charged for every command that fell due meanwhile.
void SendCommands(std::span<const Target> targets,
                  std::span<const uint64_t> bodies, double rate, double start,
                  double end, const std::stop_token& stop);

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_SCHEDULE_H_
