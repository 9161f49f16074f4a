#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_WAKE_COMMANDS_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_WAKE_COMMANDS_H_

#include <cstdint>
#include <span>
#include <stop_token>

#include "clients/physctl/load/streams/stream_set.h"

namespace physd::physctl::load {

// Sends each world `rate` commands a second, which wake each of `bodies` in
// turn. Their times are fixed beforehand and never wait for an answer, so a
// daemon that stalls is charged for every command that fell due meanwhile.
void SendWakeCommands(std::span<const v1::World> worlds, StreamSet& streams,
                      std::span<const uint64_t> bodies, double rate, double end,
                      const std::stop_token& stop);

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_WAKE_COMMANDS_H_
