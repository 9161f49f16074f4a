#include "server/streaming/sent_shapes.h"

#include "physd/v1/frame.pb.h"
#include "server/codec/wire_fields.h"

namespace physd::server {

// A shape that the daemon has dropped can be in no later frame.
void SentShapes::AppendForgotten(std::string& fields) {
  v1::Frame piece;
  absl::erase_if(sent_, [&](const auto& entry) {
    const bool dropped = entry.second.expired();
    if (dropped) piece.add_forgotten_shapes(entry.first);
    return dropped;
  });
  piece.AppendToString(&fields);
  added_since_sweep_ = 0;
}

void SentShapes::Introduce(const KeyedShapes& shapes,
                           absl::FunctionRef<void(const std::string&)> send) {
  std::string fields;
  if (shapes.empty()) return send(fields);
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<const StoredBytes>& shape : shapes) {
    if (!sent_.try_emplace(shape->key(), shape).second) continue;
    ++added_since_sweep_;
    v1::Shape key;
    key.set_key(shape->key());
    fields += FieldHeader(v1::Frame::kSharedShapesFieldNumber,
                          shape->size() + key.ByteSizeLong());
    shape->AppendTo(fields);
    key.AppendToString(&fields);
  }
  if (4 * added_since_sweep_ > sent_.size()) AppendForgotten(fields);
  send(fields);
}

}  // namespace physd::server
