#include "server/streaming/frame_maker.h"

#include <utility>

#include "server/codec/wire_fields.h"
#include "server/frames/frame_length.h"
#include "server/frames/item_encoder.h"
#include "server/sim/footprint.h"
#include "server/sim/queries.h"
#include "server/streaming/player_updates.h"

namespace physd::server {

FrameMaker::FrameMaker(FrameSource& source,
                       const v1::WatchWorldsRequest& options,
                       std::shared_ptr<CostMeter> meter)
    : source_(source),
      options_(options),
      meter_(std::move(meter)),
      format_{options.include_velocities(),
              options.has_precision() ? std::optional(options.precision())
                                      : std::nullopt,
              options.omit_poses() || options.has_byte_budget()},
      content_(options) {}

View FrameMaker::view() const {
  return {filter(), content_.passes_collisions(), !options_.omit_poses(),
          !options_.omit_states()};
}

void FrameMaker::ListWaiting(Changes& changes) const {
  if (budget_) budget_->ListWaiting(changes);
}

void FrameMaker::Restart() {
  if (options_.has_interest())
    filter_.emplace(source_.model, options_.interest());
  if (options_.has_byte_budget())
    budget_.emplace(source_.model.world(), options_);
}

SharedChanges FrameMaker::Select(const SharedChanges& changes,
                                 const std::shared_ptr<TickChanges>& tick) {
  const bool for_player = options_.has_for_player();
  if (!filter_ && !budget_ && content_.passes_all() && !for_player)
    return changes;
  Changes seen = filter_      ? filter_->Follow(tick)
                 : for_player ? Changes()
                              : *changes;
  if (for_player) {
    seen.log = {source_.log_piece};
    seen.log_bytes = source_.log_piece->bytes.size();
  }
  if (!content_.passes_all()) seen = content_.Apply(std::move(seen));
  if (budget_) seen = budget_->PutOff(std::move(seen), filter());
  return std::make_shared<const Changes>(std::move(seen));
}

SharedChanges FrameMaker::WithWaiting(const SharedChanges& changes,
                                      bool drain) {
  // For a subscription's id, and a longer sequence.
  constexpr size_t kSpareBytes = 12;
  if (!budget_ || !budget_->has_waiting()) return changes;
  Changes filled = *changes;
  const auto measure = [&](const Changes& trial) {
    KeyedShapes shapes;
    return Serialize(trial, source_.last_sequence, shapes).size() + kSpareBytes;
  };
  drain ? budget_->Drain(filled) : budget_->Fill(filter(), measure, filled);
  return std::make_shared<const Changes>(std::move(filled));
}

std::string FrameMaker::StartFrame(uint64_t sequence, v1::WholeReason whole) {
  if (!options_.queries().empty() &&
      std::exchange(answered_sequence_, source_.sequence) != source_.sequence) {
    v1::Frame answers;
    AnswerStanding(source_.model, options_.queries(), answers);
    answers_ = answers.SerializeAsString();
  }
  v1::Frame header;
  source_.WriteHeader(&header);
  header.set_sequence(sequence);
  header.set_whole(whole);
  return header.SerializeAsString() + answers_;
}

std::string FrameMaker::Serialize(const Changes& changes, uint64_t sequence,
                                  KeyedShapes& shapes) {
  std::string frame = StartFrame(sequence);
  AppendChanges(source_.model, filter(), changes, format_, frame,
                options_.share_shapes() ? &shapes : nullptr);
  return frame;
}

FrameMaker::Result FrameMaker::Encode(const Changes& changes,
                                      uint64_t sequence) {
  const bool has_contents = !FollowsCommands(options_);
  const size_t length =
      has_contents ? FrameLength(source_.model, changes) : changes.log_bytes;
  const auto memory = ReserveToSend("a frame", length, source_.model);
  if (!memory.ok()) return memory.status();
  KeyedShapes shapes;
  std::string frame = has_contents ? Serialize(changes, sequence, shapes) : "";
  if (!options_.has_for_player())
    return Pack(std::move(frame), std::move(shapes));
  return PackForPlayer(
      StartFrame(sequence),
      EncodePlayerUpdate(source_, options_, changes, std::move(frame)));
}

FrameMaker::Result FrameMaker::EncodeWhole(v1::WholeReason reason,
                                           const Changes* missed,
                                           uint64_t sequence) {
  const Model& model = source_.model;
  const bool has_contents = !FollowsCommands(options_);
  const size_t length = has_contents ? WholeWorldLength(model, filter())
                                     : SnapshotLength(source_.simulation);
  const auto memory = ReserveToSend(
      "a whole frame",
      length + (missed ? kEncodedPerEvent * missed->events.size() : 0), model);
  if (!memory.ok()) return memory.status();
  KeyedShapes shapes;
  std::string frame = StartFrame(sequence, reason);
  if (has_contents)
    AppendWholeWorld(model, filter(), frame,
                     options_.share_shapes() ? &shapes : nullptr,
                     content_.passes_collisions());
  if (missed != nullptr) {
    ItemEncoder items(model, /*shared=*/false);
    for (const TimedEvent& event : missed->events) items.Append(event, frame);
  }
  if (!options_.has_for_player())
    return Pack(std::move(frame), std::move(shapes));
  const auto start = EncodePlayerStart(source_, options_, std::move(frame));
  if (!start.ok()) return start.status();
  return PackForPlayer(StartFrame(sequence, reason), *start);
}

EncodedFrame FrameMaker::PackForPlayer(std::string header,
                                       std::string_view update) {
  AppendField(v1::Frame::kPlayerUpdateFieldNumber, update, header);
  return Pack(std::move(header), {});
}

EncodedFrame FrameMaker::Pack(std::string frame, KeyedShapes shapes) {
  ++source_.encoded_frames;
  encoded_bytes_ += frame.size();
  return {PackFrame(std::move(frame), meter_), std::move(shapes)};
}

}  // namespace physd::server
