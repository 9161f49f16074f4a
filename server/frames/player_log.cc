#include "server/frames/player_log.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "server/codec/wire_fields.h"
#include "server/codec/wire_writer.h"

namespace physd::server {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

enum RecordKind : uint8_t { kSteps, kHashedSteps, kSameBatch, kNewBatch };

// A longer batch is no player's input, and is not kept to be compared with.
constexpr size_t kLongestKeptBatch = 1024;

void AppendVarints(std::initializer_list<uint64_t> numbers, std::string& log) {
  WireWriter::Append(numbers.size() * WireWriter::kLongestVarint, log,
                     [&](WireWriter& writer) {
                       for (const uint64_t number : numbers)
                         writer.Varint(number);
                     });
}

// The game's state is the server's own, and no step depends on it.
std::string BatchBytes(const v1::ApplyCommandsRequest& request) {
  v1::ApplyCommandsRequest options;
  options.set_skip_missing(request.skip_missing());
  options.set_cancel_all_batches(request.cancel_all_batches());
  *options.mutable_cancel_batches() = request.cancel_batches();
  std::string bytes = options.SerializeAsString();
  for (const v1::Command& command : request.commands()) {
    if (!command.has_set_game_state())
      AppendField(v1::ApplyCommandsRequest::kCommandsFieldNumber, command,
                  bytes);
  }
  return bytes;
}

void AppendDifference(std::string_view last, std::string_view batch,
                      std::string& log) {
  const size_t start = std::ranges::mismatch(last, batch).in1 - last.begin();
  last.remove_prefix(start);
  batch.remove_prefix(start);
  const size_t end =
      std::mismatch(last.rbegin(), last.rend(), batch.rbegin(), batch.rend())
          .first -
      last.rbegin();
  batch.remove_suffix(end);
  AppendVarints({start, end, batch.size()}, log);
  log += batch;
}

// Turns the last batch into the new one.
bool ReadDifference(CodedInputStream& input, std::string& batch) {
  uint32_t start = 0;
  uint32_t end = 0;
  int length = 0;
  std::string middle;
  if (!input.ReadVarint32(&start) || !input.ReadVarint32(&end) ||
      uint64_t{start} + end > batch.size() ||
      !input.ReadVarintSizeAsInt(&length) || !input.ReadString(&middle, length))
    return false;
  batch.replace(start, batch.size() - start - end, middle);
  return true;
}

bool ReadBatch(CodedInputStream& input, bool is_new, uint64_t tick,
               v1::LastBatch& last, v1::ApplyCommandsRequest& batch) {
  uint64_t lead = 0;
  if (!input.ReadVarint64(&lead) ||
      (is_new && !ReadDifference(input, *last.mutable_commands())) ||
      !batch.ParseFromString(last.commands()))
    return false;
  if (lead != 0)
    batch.set_tick(tick + 1 + WireFormatLite::ZigZagDecode64(lead - 1));
  if (last.commands().size() > kLongestKeptBatch) last.Clear();
  return true;
}

}  // namespace

void PlayerLogWriter::Restart(uint64_t tick) {
  piece_ = {.position = piece_.position + piece_.bytes.size()};
  tick_ = tick;
  last_batches_.clear();
}

uint64_t PlayerLogWriter::CatchUp(uint64_t tick) {
  if (tick > tick_)
    AppendVarints({(tick - std::exchange(tick_, tick)) << 2 | kSteps},
                  piece_.bytes);
  return piece_.position + piece_.bytes.size();
}

void PlayerLogWriter::Add(const LogEntry& entry) {
  const auto* accepted = std::get_if<AcceptedBatch>(&entry.what);
  if (accepted == nullptr) return;
  CatchUp(entry.tick);
  const uint32_t player = accepted->request.player();
  // A later tick would never come either.
  const uint64_t tick = std::min(accepted->request.tick(), kMostProgress + 1);
  const auto lead = static_cast<int64_t>(tick - entry.tick - 1);
  std::string batch = BatchBytes(accepted->request);
  v1::LastBatch& last = last_batches_[player];
  const bool is_new = batch != last.commands();
  AppendVarints({player << 2 | (is_new ? kNewBatch : kSameBatch),
                 tick == 0 ? 0 : WireFormatLite::ZigZagEncode64(lead) + 1},
                piece_.bytes);
  if (is_new) AppendDifference(last.commands(), batch, piece_.bytes);
  last.set_player(player);
  last.set_tick(tick);
  last.set_commands(batch.size() > kLongestKeptBatch ? "" : std::move(batch));
  if (player != 0) piece_.receipts.push_back({player, tick, entry.tick + 1});
}

std::shared_ptr<const LogPiece> PlayerLogWriter::Seal(const World& world,
                                                      bool with_hash) {
  const uint64_t steps = world.tick() - std::exchange(tick_, world.tick());
  AppendVarints({steps << 2 | (with_hash ? kHashedSteps : kSteps)},
                piece_.bytes);
  if (with_hash) {
    WireWriter::Append(sizeof(uint32_t), piece_.bytes, [&](WireWriter& writer) {
      writer.LowBytes(world.StateHash(), sizeof(uint32_t));
    });
  }
  const uint64_t end = piece_.position + piece_.bytes.size();
  return std::make_shared<const LogPiece>(
      std::exchange(piece_, {.position = end}));
}

PlayerLogReader::PlayerLogReader(const v1::PlayerStart& start) {
  for (const v1::LastBatch& last : start.last_batches())
    last_batches_[last.player()] = last;
}

absl::StatusOr<PlayerLogRecord> PlayerLogReader::Take(std::string_view& log,
                                                      uint64_t tick) {
  CodedInputStream input(reinterpret_cast<const uint8_t*>(log.data()),
                         static_cast<int>(log.size()));
  PlayerLogRecord record;
  uint64_t header = 0;
  bool whole = input.ReadVarint64(&header);
  const uint64_t kind = header & 3;
  const uint64_t number = header >> 2;
  if (kind == kSteps || kind == kHashedSteps) {
    record.steps = number;
    if (kind == kHashedSteps)
      whole &= input.ReadLittleEndian32(&record.hash.emplace());
  } else {
    const auto player = static_cast<uint32_t>(number);
    whole &= number <= kMostPlayers &&
             ReadBatch(input, kind == kNewBatch, tick, last_batches_[player],
                       record.batch.emplace());
    if (whole) record.batch->set_player(player);
  }
  if (!whole) return absl::DataLossError("a record of the log is damaged");
  log.remove_prefix(input.CurrentPosition());
  return record;
}

}  // namespace physd::server
