#include "tests/server/watcher.h"

namespace physd::test {

Watcher::Watcher(Stub& stub, const std::string& request) {
  context_.set_deadline(Deadline());
  stream_ = stub.WatchWorlds(&context_, Parse<v1::WatchWorldsRequest>(request));
}

Watcher::~Watcher() {
  if (stream_ == nullptr) return;
  context_.TryCancel();
  while (NextMessage()) continue;
  stream_->Finish();
}

std::optional<v1::WatchWorldsResponse> Watcher::NextMessage() {
  v1::WatchWorldsResponse message;
  if (!stream_->Read(&message)) return std::nullopt;
  return message;
}

std::optional<v1::Frame> Watcher::Next() {
  while (ready_.empty()) {
    const std::optional<v1::WatchWorldsResponse> message = NextMessage();
    if (!message) return std::nullopt;
    ready_.assign(message->frames().begin(), message->frames().end());
    part_count_ += message->has_frame_part() ? 1 : 0;
    parts_ += message->frame_part().data();
    if (!message->frame_part().last()) continue;
    EXPECT_TRUE(ready_.emplace_back().ParseFromString(parts_));
    parts_.clear();
  }
  v1::Frame frame = std::move(ready_.front());
  ready_.pop_front();
  mirrors_[frame.world()].Take(frame);
  return frame;
}

const Mirror& Watcher::CatchUp(const v1::World& world) {
  const Mirror& mirror = mirrors_[world.name()];
  while (mirror.sequence < world.sequence() && Next()) continue;
  EXPECT_GE(mirror.sequence, world.sequence());
  return mirror;
}

absl::Status Watcher::Finish() {
  while (Next()) continue;
  return FromGrpc(std::exchange(stream_, nullptr)->Finish());
}

}  // namespace physd::test
