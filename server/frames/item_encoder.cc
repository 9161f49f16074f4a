#include "server/frames/item_encoder.h"

#include "physd/v1/frame.pb.h"
#include "server/codec/vectors.h"
#include "server/codec/wire_fields.h"
#include "server/sim/components/component.h"
#include "server/sim/describe.h"

namespace physd::server {

ItemEncoder::ItemEncoder(const Model& model, bool shared)
    : model_(model), shared_(shared), arena_(block_.data(), block_.size()) {}

template <typename Message>
Message& ItemEncoder::NewMessage() {
  arena_.Reset();
  return *google::protobuf::Arena::CreateMessage<Message>(&arena_);
}

template <typename Encode>
void ItemEncoder::AppendOnce(Key key, std::string& frame, Encode encode) {
  if (!shared_ || key.second == 0) return encode();
  const auto [entry, is_new] = places_.try_emplace(key);
  if (!is_new) {
    frame.append(kept_, entry->second.first, entry->second.second);
    return;
  }
  const size_t start = frame.size();
  encode();
  entry->second = {kept_.size(), frame.size() - start};
  kept_.append(frame, start);
}

template <typename Message, typename Id>
void ItemEncoder::AppendDescribed(int field, Id id, std::string& frame) {
  AppendOnce({field, Number(id)}, frame, [&] {
    auto& message = NewMessage<Message>();
    Describe(model_, id, &message);
    AppendField(field, message, frame);
  });
}

void ItemEncoder::Append(BodyId id, std::string& frame) {
  AppendDescribed<v1::Body>(v1::Frame::kBodiesFieldNumber, id, frame);
}

void ItemEncoder::Append(ColliderId id, std::string& frame) {
  AppendDescribed<v1::Collider>(v1::Frame::kCollidersFieldNumber, id, frame);
}

void ItemEncoder::AppendByKey(ColliderId id, std::string& frame) {
  auto& message = NewMessage<v1::Collider>();
  DescribeByKey(model_, id, &message);
  AppendField(v1::Frame::kCollidersFieldNumber, message, frame);
}

void ItemEncoder::Append(JointId id, std::string& frame) {
  AppendDescribed<v1::Joint>(v1::Frame::kJointsFieldNumber, id, frame);
}

void ItemEncoder::Append(const TimedEvent& event, std::string& frame) {
  AppendOnce({v1::Frame::kEventsFieldNumber, event.serial}, frame, [&] {
    auto& message = NewMessage<v1::Event>();
    Describe(event, &message);
    AppendField(v1::Frame::kEventsFieldNumber, message, frame);
  });
}

// Only the component knows its field, so a negative number stands for that.
void ItemEncoder::Append(const ComponentOfBody& component, std::string& frame) {
  const auto kind = static_cast<int>(component.kind);
  AppendOnce({-1 - kind, Number(component.body)}, frame, [&] {
    auto& piece = NewMessage<v1::Frame>();
    Components()[kind]->WriteState(model_.world(), component.body, &piece);
    piece.AppendToString(&frame);
  });
}

}  // namespace physd::server
