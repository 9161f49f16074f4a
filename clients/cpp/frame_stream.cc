#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "clients/cpp/stream_call.h"
#include "clients/cpp/world_cursors.h"
#include "physd/streams.h"

namespace physd {

class FrameStream::Reader {
 public:
  Reader(std::shared_ptr<const client::Connection> connection,
         v1::WatchWorldsRequest request, const WatchOptions& options)
      : connection_(std::move(connection)),
        request_(std::move(request)),
        options_(options) {
    request_.set_share_shapes(true);
    for (const v1::Cursor& cursor : request_.cursors())
      cursors_.StartAt(cursor, request_.subscription());
    Open(std::unique_lock(mutex_));
  }

  void Reconnect() {
    std::unique_lock lock(mutex_);
    cancelled_ = false;
    Open(std::move(lock));
  }

  void Cancel() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    call_->Cancel();
    wake_.notify_all();
  }

  const absl::Status& status() const { return status_; }

  std::optional<v1::Frame> Next() {
    if (accepted_ && request_.worlds().empty()) return std::nullopt;
    while (ready_.empty()) {
      if (!Receive() && !Recover()) return std::nullopt;
    }
    v1::Frame frame = std::move(ready_.front());
    ready_.pop_front();
    cursors_.Take(frame);
    if (frame.deleted()) DropWorld(frame.world());
    return frame;
  }

 private:
  void Open(std::unique_lock<std::mutex> lock) {
    ready_.clear();
    heard_ = false;
    status_ = absl::OkStatus();
    if (accepted_) {
      request_.clear_cursors();
      for (const std::string& world : request_.worlds())
        *request_.add_cursors() =
            cursors_.CursorOf({world, request_.subscription()});
    }
    call_.emplace(
        *connection_,
        client::RouteOf(request_.worlds().empty() ? "" : request_.worlds(0)));
    // Connecting may take many seconds, and Cancel must not wait for it.
    lock.unlock();
    call_->Start(&client::Stub::WatchWorlds, request_);
  }

  void DropWorld(const std::string& world) {
    auto& worlds = *request_.mutable_worlds();
    worlds.erase(std::remove(worlds.begin(), worlds.end(), world),
                 worlds.end());
  }

  bool Receive() {
    std::optional<v1::WatchWorldsResponse> response = call_->Read();
    if (!response) return false;
    accepted_ = heard_ = true;
    backoff_ = {};
    client::FrameAssembler& assembler = call_->assembler();
    if (!call_->Check(assembler.Join(*response))) return true;
    for (v1::Frame& frame : *response->mutable_frames()) {
      if (!call_->Check(assembler.ResolveShapes(frame))) break;
      ready_.push_back(std::move(frame));
    }
    return true;
  }

  // The call has ended. Returns whether another has taken its place.
  bool Recover() {
    status_ = call_->status();
    // A daemon with too many streams may still be counting the broken one.
    const bool crowded =
        accepted_ && !heard_ && absl::IsResourceExhausted(status_);
    if (!options_.reconnect || !(client::IsLostConnection(status_) || crowded))
      return false;
    std::unique_lock lock(mutex_);
    if (wake_.wait_for(lock, backoff_.Next(), [&] { return cancelled_; })) {
      status_ = absl::CancelledError("the stream was cancelled");
      return false;
    }
    Open(std::move(lock));
    return true;
  }

  std::shared_ptr<const client::Connection> connection_;
  v1::WatchWorldsRequest request_;
  WatchOptions options_;
  std::deque<v1::Frame> ready_;
  client::WorldCursors cursors_;
  // Until the daemon has answered, the request goes as the caller wrote it, so
  // that a name that never existed is NOT_FOUND and not a deleted world.
  bool accepted_ = false;
  // Whether the present call has had a response.
  bool heard_ = false;
  absl::Status status_;
  client::Backoff backoff_;
  // Keeps Cancel from meeting a call that is being replaced.
  std::mutex mutex_;
  std::condition_variable wake_;
  bool cancelled_ = false;
  std::optional<client::StreamCall<grpc::ClientReader<v1::WatchWorldsResponse>,
                                   v1::WatchWorldsResponse>>
      call_;
};

FrameStream::FrameStream(std::unique_ptr<Reader> reader)
    : reader_(std::move(reader)) {}
FrameStream::FrameStream(FrameStream&&) noexcept = default;
FrameStream& FrameStream::operator=(FrameStream&&) noexcept = default;
FrameStream::~FrameStream() = default;
std::optional<v1::Frame> FrameStream::Next() { return reader_->Next(); }
const absl::Status& FrameStream::status() const { return reader_->status(); }
void FrameStream::Cancel() { reader_->Cancel(); }
void FrameStream::Reconnect() { reader_->Reconnect(); }

FrameStream Client::WatchWorlds(const v1::WatchWorldsRequest& request,
                                const WatchOptions& options) const {
  return FrameStream(
      std::make_unique<FrameStream::Reader>(connection_, request, options));
}

FrameStream Client::Watch(const std::string& world) const {
  v1::WatchWorldsRequest request;
  request.add_worlds(world);
  return WatchWorlds(request, {.reconnect = true});
}

}  // namespace physd
