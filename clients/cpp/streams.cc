#include "physd/streams.h"

#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "clients/cpp/collision_ledger.h"
#include "clients/cpp/connection.h"

namespace physd {

namespace client {

// The reading end of one streaming call.
template <typename Stream, typename Response>
class Incoming {
 public:
  // open(context) starts the call.
  template <typename Open>
  explicit Incoming(Open open) : stream_(open(&context_)) {}
  ~Incoming() {
    Cancel();
    while (Read()) continue;
  }

  Stream& stream() { return *stream_; }
  const absl::Status& status() const { return status_; }
  void Cancel() { context_.TryCancel(); }

  std::optional<Response> Read() {
    if (finished_) return std::nullopt;
    if (Response response; status_.ok() && stream_->Read(&response))
      return response;
    status_.Update(FromGrpc(stream_->Finish()));
    finished_ = true;
    return std::nullopt;
  }

  // Returns the whole once its last part has come.
  std::optional<std::string> Join(const v1::Part& part) {
    parts_ += part.data();
    return part.last() ? std::optional(std::exchange(parts_, {}))
                       : std::nullopt;
  }

  std::optional<v1::Frame> JoinFrame(const v1::Part& part) {
    const std::optional<std::string> bytes = Join(part);
    if (!bytes) return std::nullopt;
    if (v1::Frame frame; frame.ParseFromString(*bytes)) return frame;
    status_ = absl::DataLossError("the parts of a frame do not parse");
    Cancel();
    return std::nullopt;
  }

 private:
  grpc::ClientContext context_;
  std::unique_ptr<Stream> stream_;
  absl::Status status_;
  bool finished_ = false;
  std::string parts_;
};

// How far the caller has got in each world, over any number of calls.
class Bookmarks {
 public:
  void Take(v1::Frame& frame) {
    Bookmark& bookmark = worlds_[frame.world()];
    bookmark.ledger.Reconcile(frame);
    bookmark.cursor.set_world(frame.world());
    bookmark.cursor.set_epoch(frame.epoch());
    bookmark.cursor.set_sequence(frame.sequence());
    if (frame.deleted()) worlds_.erase(frame.world());
  }

  // Gives each of the request's worlds that has had a frame its cursor.
  void SetCursors(v1::WatchWorldsRequest& request) const {
    for (const std::string& world : request.worlds()) {
      const auto bookmark = worlds_.find(world);
      if (bookmark == worlds_.end()) continue;
      const auto given = std::ranges::find(*request.mutable_cursors(), world,
                                           &v1::Cursor::world);
      *(given == request.mutable_cursors()->end() ? request.add_cursors()
                                                  : &*given) =
          bookmark->second.cursor;
    }
  }

 private:
  struct Bookmark {
    CollisionLedger ledger;
    v1::Cursor cursor;
  };

  std::map<std::string, Bookmark> worlds_;
};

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

}  // namespace client

using client::Bookmarks;
using client::Incoming;

class FrameStream::Reader {
 public:
  Reader(std::shared_ptr<Stub> stub, v1::WatchWorldsRequest request)
      : stub_(std::move(stub)), request_(std::move(request)) {
    Open();
  }

  void Open() {
    ready_.clear();
    bookmarks_.SetCursors(request_);
    call.emplace([&](grpc::ClientContext* context) {
      return stub_->WatchWorlds(context, request_);
    });
  }

  std::optional<v1::Frame> Next() {
    while (ready_.empty()) {
      std::optional<v1::WatchWorldsResponse> response = call->Read();
      if (!response) return std::nullopt;
      for (v1::Frame& frame : *response->mutable_frames())
        ready_.push_back(std::move(frame));
      if (auto frame = call->JoinFrame(response->frame_part()))
        ready_.push_back(*std::move(frame));
    }
    v1::Frame frame = std::move(ready_.front());
    ready_.pop_front();
    bookmarks_.Take(frame);
    if (frame.deleted()) client::DropWorld(frame.world(), request_);
    return frame;
  }

 private:
  std::shared_ptr<Stub> stub_;
  v1::WatchWorldsRequest request_;
  std::deque<v1::Frame> ready_;
  Bookmarks bookmarks_;

 public:
  std::optional<Incoming<grpc::ClientReader<v1::WatchWorldsResponse>,
                         v1::WatchWorldsResponse>>
      call;
};

class ExchangeStream::Link {
 public:
  explicit Link(std::shared_ptr<Stub> stub) : stub_(std::move(stub)) { Open(); }

  void Open() {
    ready_.clear();
    call.emplace(
        [&](grpc::ClientContext* context) { return stub_->Exchange(context); });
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

  std::shared_ptr<Stub> stub_;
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
  Reader(std::shared_ptr<Stub> shared, const v1::RecordWorldRequest& request)
      : stub(std::move(shared)), call([&](grpc::ClientContext* context) {
          return stub->RecordWorld(context, request);
        }) {}

  std::shared_ptr<Stub> stub;
  Incoming<grpc::ClientReader<v1::RecordWorldResponse>, v1::RecordWorldResponse>
      call;
};

FrameStream::FrameStream(std::unique_ptr<Reader> reader)
    : reader_(std::move(reader)) {}
FrameStream::FrameStream(FrameStream&&) noexcept = default;
FrameStream& FrameStream::operator=(FrameStream&&) noexcept = default;
FrameStream::~FrameStream() = default;
std::optional<v1::Frame> FrameStream::Next() { return reader_->Next(); }
const absl::Status& FrameStream::status() const {
  return reader_->call->status();
}
void FrameStream::Cancel() { reader_->call->Cancel(); }
void FrameStream::Reconnect() { reader_->Open(); }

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

FrameStream Client::WatchWorlds(const v1::WatchWorldsRequest& request) const {
  return FrameStream(
      std::make_unique<FrameStream::Reader>(connection_->stub, request));
}

ExchangeStream Client::Exchange() const {
  return ExchangeStream(
      std::make_unique<ExchangeStream::Link>(connection_->stub));
}

RecordingStream Client::RecordWorld(
    const v1::RecordWorldRequest& request) const {
  return RecordingStream(
      std::make_unique<RecordingStream::Reader>(connection_->stub, request));
}

}  // namespace physd
