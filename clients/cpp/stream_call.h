#ifndef PHYSD_CLIENTS_CPP_STREAM_CALL_H_
#define PHYSD_CLIENTS_CPP_STREAM_CALL_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "clients/cpp/connection.h"

namespace physd::client {

// One streaming call, with the parts of its large messages joined.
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
  const Connection& connection_;
  grpc::ClientContext context_;
  std::unique_ptr<Stream> stream_;
  absl::Status status_;
  bool finished_ = false;
  std::string parts_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_STREAM_CALL_H_
