#include <algorithm>
#include <deque>
#include <utility>

#include "clients/cpp/stream_call.h"
#include "clients/cpp/watch_list.h"
#include "clients/cpp/world_cursors.h"
#include "physd/streams.h"

namespace physd {

class ExchangeStream::State {
 public:
  using Call = client::StreamCall<
      grpc::ClientReaderWriter<v1::ExchangeRequest, v1::ExchangeResponse>,
      v1::ExchangeResponse>;

  State(std::shared_ptr<const client::Connection> connection,
        client::Route route, const ExchangeOptions& options)
      : connection_(std::move(connection)), route_(route), options_(options) {
    Open();
  }

  Call& call() { return *call_; }

  void Open() {
    ready_.clear();
    call_.emplace(*connection_, route_).Start(&client::Stub::Exchange);
    const v1::ExchangeRequest request = watches_.Resume(cursors_);
    if (!request.inputs().empty()) call_->stream().Write(request);
  }

  bool Send(const v1::ExchangeRequest& request) {
    if (std::ranges::none_of(request.inputs(), client::WatchList::Concerns))
      return call_->stream().Write(request);
    v1::ExchangeRequest tagged = request;
    for (v1::Input& input : *tagged.mutable_inputs()) {
      if (input.has_watch() && options_.manage_shapes)
        input.mutable_watch()->set_share_shapes(true);
      watches_.NoteInput(input);
    }
    return call_->stream().Write(tagged);
  }

  std::optional<v1::Output> Next() {
    while (ready_.empty()) {
      if (!Receive()) return std::nullopt;
    }
    v1::Output output = std::move(ready_.front());
    ready_.pop_front();
    if (output.has_reply()) watches_.NoteReply(*output.mutable_reply());
    if (output.has_frame()) {
      cursors_.Take(*output.mutable_frame());
      watches_.NoteFrame(output.frame());
    }
    return output;
  }

 private:
  bool Receive() {
    std::optional<v1::ExchangeResponse> response = call_->Read();
    if (!response) return false;
    if (!call_->Check(call_->assembler().Join(*response))) return true;
    for (v1::Output& output : *response->mutable_outputs()) {
      if (output.has_frame() && options_.manage_shapes &&
          !call_->Check(
              call_->assembler().ResolveShapes(*output.mutable_frame())))
        break;
      ready_.push_back(std::move(output));
    }
    return true;
  }

  const std::shared_ptr<const client::Connection> connection_;
  const client::Route route_;
  const ExchangeOptions options_;
  std::deque<v1::Output> ready_;
  client::WorldCursors cursors_;
  client::WatchList watches_;
  std::optional<Call> call_;
};

ExchangeStream::ExchangeStream(std::unique_ptr<State> state)
    : state_(std::move(state)) {}
ExchangeStream::ExchangeStream(ExchangeStream&&) noexcept = default;
ExchangeStream& ExchangeStream::operator=(ExchangeStream&&) noexcept = default;
ExchangeStream::~ExchangeStream() = default;
bool ExchangeStream::Send(const v1::ExchangeRequest& request) {
  return state_->Send(request);
}
void ExchangeStream::FinishSending() { state_->call().stream().WritesDone(); }
std::optional<v1::Output> ExchangeStream::Next() { return state_->Next(); }
const absl::Status& ExchangeStream::status() const {
  return state_->call().status();
}
void ExchangeStream::Cancel() { state_->call().Cancel(); }
void ExchangeStream::Reconnect() { state_->Open(); }

ExchangeStream Client::Exchange(const std::string& world,
                                const ExchangeOptions& options) const {
  return ExchangeStream(std::make_unique<ExchangeStream::State>(
      connection_, client::RouteOf(world), options));
}

}  // namespace physd
