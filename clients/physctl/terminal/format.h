// Numbers and states as short pieces of text.
#ifndef PHYSD_CLIENTS_PHYSCTL_TERMINAL_FORMAT_H_
#define PHYSD_CLIENTS_PHYSCTL_TERMINAL_FORMAT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "physd/v1/daemon.pb.h"
#include "physd/v1/world.pb.h"

namespace physd::physctl {

// "1 body", "2 bodies".
std::string Counted(uint64_t count, const char* one, const char* many);
// Three decimals, and no minus sign before a zero.
std::string Decimal(double number);
// "12.5%" for 0.125.
std::string Percent(double share);
std::string Format(const v1::Vector3& vector);
std::string Format(const v1::Quaternion& rotation);

// "running", "overrunning", "paused", or "stopped" if the daemon paused it.
std::string StateOf(const v1::World& world);
// "shard 2", or "the daemon".
std::string NameOfShard(std::optional<uint32_t> shard);
std::string NameOf(const v1::Daemon& daemon);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_TERMINAL_FORMAT_H_
