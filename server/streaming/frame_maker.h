#ifndef PHYSD_SERVER_STREAMING_FRAME_MAKER_H_
#define PHYSD_SERVER_STREAMING_FRAME_MAKER_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "physd/v1/stream.pb.h"
#include "server/frames/byte_budget.h"
#include "server/frames/content_filter.h"
#include "server/frames/frame_encoder.h"
#include "server/frames/view_difference.h"
#include "server/streaming/frame_source.h"
#include "server/streaming/packets.h"

namespace physd::server {

// A frame, as all subscribers with the same options share it.
struct EncodedFrame {
  Packets packets;
  KeyedShapes shapes;
};

// Decides what the frames for one set of options hold, and encodes them.
class FrameMaker {
 public:
  // A frame, or why there is no memory for it.
  using Result = absl::StatusOr<EncodedFrame>;

  // The first two must outlive it.
  FrameMaker(FrameSource& source, const v1::WatchWorldsRequest& options,
             std::shared_ptr<CostMeter> meter);

  uint64_t encoded_bytes() const { return encoded_bytes_; }
  View view() const;
  // Whether its budget has put something off.
  bool has_waiting() const { return budget_ && budget_->has_waiting(); }
  void ListWaiting(Changes& changes) const;

  // At first, and after the world has been replaced.
  void Restart();
  // The part of a publication that it passes on. It must be shown all of them.
  SharedChanges Select(const SharedChanges& changes,
                       const std::shared_ptr<TickChanges>& tick);
  // Adds what its budget has room for or, to `drain` that, all that waits.
  SharedChanges WithWaiting(const SharedChanges& changes, bool drain);

  Result Encode(const Changes& changes, uint64_t sequence);
  // It also has the events of `missed`, if that is not null.
  Result EncodeWhole(v1::WholeReason reason, const Changes* missed,
                     uint64_t sequence);

 private:
  const InterestFilter* filter() const { return filter_ ? &*filter_ : nullptr; }
  // The header, and the answers to standing queries.
  std::string StartFrame(uint64_t sequence, v1::WholeReason whole = {});
  std::string Serialize(const Changes& changes, uint64_t sequence,
                        KeyedShapes& shapes);
  EncodedFrame Pack(std::string frame, KeyedShapes shapes);
  EncodedFrame PackForPlayer(std::string header, std::string_view update);

  FrameSource& source_;
  const v1::WatchWorldsRequest& options_;
  const std::shared_ptr<CostMeter> meter_;
  const PoseFormat format_;
  const ContentFilter content_;
  std::optional<InterestFilter> filter_;
  std::optional<ByteBudget> budget_;
  // Serialised, as of the world's change with this sequence.
  std::string answers_;
  uint64_t answered_sequence_ = 0;
  uint64_t encoded_bytes_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_FRAME_MAKER_H_
