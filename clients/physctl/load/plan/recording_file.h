#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_RECORDING_FILE_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_RECORDING_FILE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/unknown_field_set.h"

namespace physd::physctl::load {

// That of a world whose settings name none.
inline constexpr double kDefaultTickRateHz = 60;

// The fields of a recording's Snapshot, most of them still encoded. A long
// script would take many times its size if it were all parsed at once.
struct RecordingFields {
  // It holds the strings that `scripts` and `reads` point to.
  std::unique_ptr<google::protobuf::UnknownFieldSet> encoded;
  // A snapshot file of the first state.
  std::string start;
  // What the first state has that decides when its ticks were due.
  uint64_t first_tick = 0;
  double tick_rate_hz = kDefaultTickRateHz;
  // The rest come after the first state.
  std::vector<const std::string*> scripts;
  std::vector<const std::string*> reads;
  std::vector<uint64_t> checksums;
  std::optional<uint64_t> last_tick;
};

// Checks all but the first state. `file` starts as a snapshot does.
absl::StatusOr<RecordingFields> SplitRecording(std::string_view file);

absl::Status DamagedRecording();

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_PLAN_RECORDING_FILE_H_
