#include <utility>

#include "clients/cpp/stream_call.h"
#include "physd/streams.h"

namespace physd {

class RecordingStream::Reader {
 public:
  Reader(std::shared_ptr<const client::Connection> shared,
         const v1::RecordWorldRequest& request)
      : connection(std::move(shared)),
        call(*connection, client::RouteFor(request)) {
    call.Start(&client::Stub::RecordWorld, request);
  }

  std::shared_ptr<const client::Connection> connection;
  client::StreamCall<grpc::ClientReader<v1::RecordWorldResponse>,
                     v1::RecordWorldResponse>
      call;
};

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
  std::string bytes;
  while (const std::optional<v1::RecordWorldResponse> response =
             reader_->call.Read()) {
    bytes += response->part().data();
    if (response->part().last()) return bytes;
  }
  return std::nullopt;
}

RecordingStream Client::RecordWorld(
    const v1::RecordWorldRequest& request) const {
  return RecordingStream(
      std::make_unique<RecordingStream::Reader>(connection_, request));
}

}  // namespace physd
