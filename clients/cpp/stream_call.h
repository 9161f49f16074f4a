#ifndef PHYSD_CLIENTS_CPP_STREAM_CALL_H_
#define PHYSD_CLIENTS_CPP_STREAM_CALL_H_

#include <memory>
#include <optional>

#include "clients/cpp/connection.h"
#include "clients/cpp/frame_assembler.h"

namespace physd::client {

// One blocking call that streams its responses.
template <typename Stream, typename Response>
class StreamCall {
 public:
  // `connection` must outlive it.
  StreamCall(const Connection& connection, Route route)
      : connection_(connection) {
    connection.AddHeaders(context_, route);
  }
  ~StreamCall() {
    Cancel();
    while (Read()) continue;
  }

  // Comes before any other method but Cancel, which ends its wait for a
  // connection.
  template <typename Method, typename... Request>
  void Start(Method method, const Request&... request) {
    stream_ = (*connection_.StubForCall().*method)(&context_, request...);
  }

  Stream& stream() { return *stream_; }
  const absl::Status& status() const { return status_; }
  void Cancel() { context_.TryCancel(); }

  std::optional<Response> Read() {
    if (finished_) return std::nullopt;
    if (Response response; status_.ok() && stream_->Read(&response))
      return response;
    status_.Update(connection_.StatusOf(stream_->Finish()));
    finished_ = true;
    return std::nullopt;
  }

  FrameAssembler& assembler() { return assembler_; }

  // Ends the call with a status that is not OK. Returns whether it was.
  bool Check(const absl::Status& status) {
    status_.Update(status);
    if (!status.ok()) Cancel();
    return status.ok();
  }

 private:
  const Connection& connection_;
  grpc::ClientContext context_;
  std::unique_ptr<Stream> stream_;
  absl::Status status_;
  bool finished_ = false;
  FrameAssembler assembler_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_STREAM_CALL_H_
