#ifndef PHYSD_CLIENTS_CPP_POSE_TABLE_H_
#define PHYSD_CLIENTS_CPP_POSE_TABLE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "clients/cpp/pose_history.h"
#include "physd/mirror.h"

namespace physd::client {

// The poses of a mirror's bodies: the latest as arrays, and those of the last
// second for interpolation.
class PoseTable {
 public:
  using Bodies = std::map<uint64_t, v1::Body>;
  struct Timing {
    // The ticks between the frames of a world in which something moves.
    uint32_t every;
    double tick_rate_hz;
  };

  // `bodies` has had the rest of the frame, and is given its poses here.
  void Apply(const v1::Frame& frame, Bodies& bodies, const Timing& timing);

  const PackedPoses& latest() const { return latest_; }
  std::optional<v1::Pose> At(uint64_t body, double tick) const;
  void AllAt(double tick, PackedPoses& poses) const;

 private:
  struct Row {
    v1::Body* body = nullptr;
    PoseHistory history;
    // It is in no frame until it moves.
    bool resting = true;
  };

  bool ChangesIds(const v1::Frame& frame) const;
  void MatchRows(Bodies& bodies);
  void Record(size_t index);
  void WriteLatest(size_t index);
  void NoteRest(Row& row);

  PackedPoses latest_;
  // One for each of its ids.
  std::vector<Row> rows_;
  size_t moving_ = 0;
  // Of the latest frame.
  uint64_t tick_ = 0;
  // From when a resting body moves to its pose in that frame.
  uint64_t woken_at_ = 0;
  double oldest_tick_ = 0;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_POSE_TABLE_H_
