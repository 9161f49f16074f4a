#include "server/sim/batch_queue.h"

#include <utility>

namespace physd::server {
namespace {

// About what the queue spends on a batch, besides its commands.
constexpr size_t kQueueEntryBytes = 128;

}  // namespace

size_t BatchQueue::BytesFor(const v1::ScriptEntry& entry) {
  return entry.ByteSizeLong() + kQueueEntryBytes;
}

void BatchQueue::Add(const v1::ScriptEntry& entry, const ShapeBuilds& shapes) {
  Queued queued = {entry.SerializeAsString(),
                   shapes.Hold(entry.tick(), shapes_), entry.batch_id()};
  const size_t bytes = queued.encoded.size() + kQueueEntryBytes;
  bytes_ += bytes;
  if (entry.batch_id() != 0) client_bytes_ += bytes;
  batches_.emplace(entry.tick(), std::move(queued));
}

std::optional<v1::ScriptEntry> BatchQueue::Take(uint64_t tick) {
  taken_shapes_.reset();
  if (next_tick() != tick) return std::nullopt;
  const Queued queued = std::move(batches_.extract(batches_.begin()).mapped());
  taken_shapes_ = queued.shapes;
  v1::ScriptEntry entry;
  entry.ParseFromString(queued.encoded);
  const size_t bytes = queued.encoded.size() + kQueueEntryBytes;
  bytes_ -= bytes;
  if (entry.batch_id() != 0) client_bytes_ -= bytes;
  return entry;
}

IdSet<uint64_t> BatchQueue::ClientIds() const {
  IdSet<uint64_t> ids;
  for (const auto& [tick, queued] : batches_) {
    if (queued.id != 0) ids.insert(queued.id);
  }
  return ids;
}

void BatchQueue::Cancel(const IdSet<uint64_t>& ids) {
  std::erase_if(batches_, [&](const auto& entry) {
    if (!ids.contains(entry.second.id)) return false;
    const size_t bytes = entry.second.encoded.size() + kQueueEntryBytes;
    bytes_ -= bytes;
    client_bytes_ -= bytes;
    return true;
  });
}

std::optional<uint64_t> BatchQueue::next_tick() const {
  if (batches_.empty()) return std::nullopt;
  return batches_.begin()->first;
}

void BatchQueue::ForEach(
    absl::FunctionRef<void(std::string_view)> visit) const {
  for (const auto& [tick, queued] : batches_) visit(queued.encoded);
}

}  // namespace physd::server
