#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_RECORDING_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_RECORDING_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace physd::physctl::load {

// One input that a client sent.
struct RecordedInput {
  // In seconds from the start of the recording.
  double time = 0;
  // For the start or end of a subscription, which of the subscribers' streams
  // carries it. Subscriptions that overlap have different ones. It is -1 for a
  // batch or a query.
  int subscriber = -1;
  // An encoded v1::Input that names no world. A query's `at_tick` holds how
  // many ticks it looked back.
  std::string input;
};

// A file of `physctl record`, as the traffic that made it.
struct Recording {
  // A snapshot file of its first state, with no script.
  std::string start;
  // In order of time. Every subscription has ended by the last.
  std::vector<RecordedInput> inputs;
  double seconds = 0;
  // The most that there were at once.
  int subscribers = 0;
  uint64_t commands = 0;
  uint64_t queries = 0;
};

// `file` starts as a snapshot does. The daemon checks `start` when it is sent.
absl::StatusOr<Recording> ParseRecording(std::string_view file);

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_RECORDING_H_
