#include "physd/streams.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "clients/cpp/bookmarks.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/incoming.h"

namespace physd {

namespace {

using client::Bookmarks;
using client::Incoming;
using SharedConnection = std::shared_ptr<const client::Connection>;

constexpr std::chrono::milliseconds kFirstRetry(50);
constexpr std::chrono::milliseconds kLongestRetry(1000);

// A proxy that loses its daemon resets the stream, which gives the last three.
bool IsLostConnection(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status) ||
         absl::IsInternal(status) || absl::IsUnknown(status);
}

void DropWorld(const std::string& world, v1::WatchWorldsRequest& request) {
  auto& worlds = *request.mutable_worlds();
  auto& cursors = *request.mutable_cursors();
  worlds.erase(std::remove(worlds.begin(), worlds.end(), world), worlds.end());
  cursors.erase(std::remove_if(cursors.begin(), cursors.end(),
                               [&](const v1::Cursor& cursor) {
                                 return cursor.world() == world;
                               }),
                cursors.end());
}

}  // namespace

class FrameStream::Reader {
 public:
  Reader(SharedConnection connection, v1::WatchWorldsRequest request,
         const WatchOptions& options)
      : connection_(std::move(connection)),
        request_(std::move(request)),
        options_(options) {
    Open();
  }

  void Reconnect() {
    const std::lock_guard lock(mutex_);
    cancelled_ = false;
    Open();
  }

  void Cancel() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    call_->Cancel();
    wake_.notify_all();
  }

  const absl::Status& status() const { return status_; }

  std::optional<v1::Frame> Next() {
    while (ready_.empty()) {
      if (!Receive() && !Recover()) return std::nullopt;
    }
    v1::Frame frame = std::move(ready_.front());
    ready_.pop_front();
    bookmarks_.Take(frame);
    if (frame.deleted()) DropWorld(frame.world(), request_);
    return frame;
  }

 private:
  void Open() {
    ready_.clear();
    status_ = absl::OkStatus();
    bookmarks_.SetCursors(request_);
    call_.emplace(
        *connection_,
        client::RouteOf(request_.worlds().empty() ? "" : request_.worlds(0)),
        [&](grpc::ClientContext* context) {
          return connection_->stub().WatchWorlds(context, request_);
        });
  }

  bool Receive() {
    std::optional<v1::WatchWorldsResponse> response = call_->Read();
    if (!response) return false;
    retry_ = kFirstRetry;
    for (v1::Frame& frame : *response->mutable_frames())
      ready_.push_back(std::move(frame));
    if (auto frame = call_->JoinFrame(response->frame_part()))
      ready_.push_back(*std::move(frame));
    return true;
  }

  // The call has ended. Returns whether another has taken its place.
  bool Recover() {
    status_ = call_->status();
    if (!options_.reconnect || !IsLostConnection(status_)) return false;
    std::unique_lock lock(mutex_);
    if (wake_.wait_for(lock, retry_, [&] { return cancelled_; })) {
      status_ = absl::CancelledError("the stream was cancelled");
      return false;
    }
    retry_ = std::min(2 * retry_, kLongestRetry);
    Open();
    return true;
  }

  SharedConnection connection_;
  v1::WatchWorldsRequest request_;
  WatchOptions options_;
  std::deque<v1::Frame> ready_;
  Bookmarks bookmarks_;
  absl::Status status_;
  std::chrono::milliseconds retry_ = kFirstRetry;
  // Keeps Cancel from meeting a call that is being replaced.
  std::mutex mutex_;
  std::condition_variable wake_;
  bool cancelled_ = false;
  std::optional<Incoming<grpc::ClientReader<v1::WatchWorldsResponse>,
                         v1::WatchWorldsResponse>>
      call_;
};

class ExchangeStream::Link {
 public:
  Link(SharedConnection connection, client::Route route)
      : connection_(std::move(connection)), route_(route) {
    Open();
  }

  void Open() {
    ready_.clear();
    call.emplace(*connection_, route_, [&](grpc::ClientContext* context) {
      return connection_->stub().Exchange(context);
    });
    v1::ExchangeRequest request;
    for (const auto& [world, options] : watches_) {
      v1::WatchWorldsRequest& watch = *request.add_inputs()->mutable_watch() =
          *options;
      watch.add_worlds(world);
      bookmarks_.SetCursors(watch);
    }
    if (!request.inputs().empty()) call->stream().Write(request);
  }

  bool Send(const v1::ExchangeRequest& request) {
    for (const v1::Input& input : request.inputs()) NoteWatches(input);
    return call->stream().Write(request);
  }

  std::optional<v1::Output> Next() {
    while (ready_.empty()) {
      std::optional<v1::ExchangeResponse> response = call->Read();
      if (!response) return std::nullopt;
      for (v1::Output& output : *response->mutable_outputs())
        ready_.push_back(std::move(output));
      if (auto frame = call->JoinFrame(response->frame_part()))
        *ready_.emplace_back().mutable_frame() = *std::move(frame);
    }
    v1::Output output = std::move(ready_.front());
    ready_.pop_front();
    if (output.has_frame()) bookmarks_.Take(*output.mutable_frame());
    if (output.frame().deleted()) {
      const std::lock_guard lock(mutex_);
      watches_.erase(output.frame().world());
    }
    return output;
  }

 private:
  void NoteWatches(const v1::Input& input) {
    if (!input.has_watch() && !input.has_unwatch()) return;
    const auto options =
        std::make_shared<v1::WatchWorldsRequest>(input.watch());
    options->clear_worlds();
    options->clear_cursors();
    const std::lock_guard lock(mutex_);
    for (const std::string& world : input.watch().worlds())
      watches_[world] = options;
    watches_.erase(input.unwatch());
  }

  SharedConnection connection_;
  client::Route route_;
  std::deque<v1::Output> ready_;
  Bookmarks bookmarks_;
  // The sending thread and the reading one both change `watches_`.
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const v1::WatchWorldsRequest>> watches_;

 public:
  std::optional<Incoming<
      grpc::ClientReaderWriter<v1::ExchangeRequest, v1::ExchangeResponse>,
      v1::ExchangeResponse>>
      call;
};

class RecordingStream::Reader {
 public:
  Reader(SharedConnection shared, const v1::RecordWorldRequest& request)
      : connection(std::move(shared)),
        call(*connection, client::RouteFor(request),
             [&](grpc::ClientContext* context) {
               return connection->stub().RecordWorld(context, request);
             }) {}

  SharedConnection connection;
  Incoming<grpc::ClientReader<v1::RecordWorldResponse>, v1::RecordWorldResponse>
      call;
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

ExchangeStream::ExchangeStream(std::unique_ptr<Link> link)
    : link_(std::move(link)) {}
ExchangeStream::ExchangeStream(ExchangeStream&&) noexcept = default;
ExchangeStream& ExchangeStream::operator=(ExchangeStream&&) noexcept = default;
ExchangeStream::~ExchangeStream() = default;
bool ExchangeStream::Send(const v1::ExchangeRequest& request) {
  return link_->Send(request);
}
void ExchangeStream::FinishSending() { link_->call->stream().WritesDone(); }
std::optional<v1::Output> ExchangeStream::Next() { return link_->Next(); }
const absl::Status& ExchangeStream::status() const {
  return link_->call->status();
}
void ExchangeStream::Cancel() { link_->call->Cancel(); }
void ExchangeStream::Reconnect() { link_->Open(); }

RecordingStream::RecordingStream(std::unique_ptr<Reader> reader)
    : reader_(std::move(reader)) {}
RecordingStream::RecordingStream(RecordingStream&&) noexcept = default;
RecordingStream& RecordingStream::operator=(RecordingStream&&) noexcept =
    default;
RecordingStream::~RecordingStream() = default;
const absl::Status& RecordingStream::status() const {
  return reader_->call.status();
}
void RecordingStream::Cancel() { reader_->call.Cancel(); }

std::optional<std::string> RecordingStream::Next() {
  while (const std::optional<v1::RecordWorldResponse> response =
             reader_->call.Read()) {
    if (std::optional<std::string> bytes = reader_->call.Join(response->part()))
      return bytes;
  }
  return std::nullopt;
}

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

ExchangeStream Client::Exchange(const std::string& world) const {
  return ExchangeStream(std::make_unique<ExchangeStream::Link>(
      connection_, client::RouteOf(world)));
}

RecordingStream Client::RecordWorld(
    const v1::RecordWorldRequest& request) const {
  return RecordingStream(
      std::make_unique<RecordingStream::Reader>(connection_, request));
}

}  // namespace physd
