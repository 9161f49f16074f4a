#include "clients/cpp/async_exchange.h"

#include <utility>

namespace physd::client {

AsyncExchange::AsyncExchange(const Connection& connection, Route route,
                             grpc::CompletionQueue& queue)
    : connection_(connection), route_(route), queue_(queue) {
  connection.AddHeaders(context_, route);
  stream_ = connection.StubForCall()->AsyncExchange(&context_, &queue,
                                                    start_.Begin());
}

std::optional<v1::ExchangeResponse> AsyncExchange::Poll() {
  if (finished()) ExplainRefusal();
  if (start_.pending || read_.pending || finishing_) return std::nullopt;
  if (std::exchange(reading_, false) && read_.ok && !cancelled_) {
    answered_ = true;
    assembly_ = Assemble();
    if (assembly_.ok()) return std::move(response_);
    Cancel();
  }
  if ((cancelled_ || !IsOpen()) && !write_.pending) {
    finishing_ = true;
    stream_->Finish(&status_, finish_.Begin());
  }
  return std::nullopt;
}

absl::Status AsyncExchange::Assemble() {
  absl::Status status = assembler_.Join(response_);
  for (v1::Output& output : *response_.mutable_outputs()) {
    if (output.has_frame())
      status.Update(assembler_.ResolveShapes(*output.mutable_frame()));
  }
  return status;
}

// A proxy that has no such shard says so and then resets the call, and gRPC
// keeps only the reset. A unary call is told the reason.
void AsyncExchange::ExplainRefusal() {
  if (probe_ || answered_ || cancelled_ || !route_ ||
      status_.error_code() != grpc::StatusCode::CANCELLED)
    return;
  connection_.AddHeaders(probe_context_, route_);
  probe_context_.set_deadline(
      ToSystemTime(connection_.DeadlineFor({}, kProbeTimeout)));
  probe_ =
      connection_.StubForCall()->AsyncGetDaemon(&probe_context_, {}, &queue_);
  probe_->Finish(&probe_response_, &probe_status_, finish_.Begin());
}

void AsyncExchange::Read() {
  if (!IsOpen() || cancelled_ || std::exchange(reading_, true)) return;
  stream_->Read(&response_, read_.Begin());
}

bool AsyncExchange::CanWrite() const {
  return IsOpen() && !cancelled_ && !write_.pending && write_.ok;
}

void AsyncExchange::Write(const v1::ExchangeRequest& request) {
  stream_->Write(request, write_.Begin());
}

void AsyncExchange::Cancel() {
  if (std::exchange(cancelled_, true)) return;
  context_.TryCancel();
  probe_context_.TryCancel();
}

absl::Status AsyncExchange::status() const {
  if (!assembly_.ok()) return assembly_;
  if (probe_status_.error_code() == grpc::StatusCode::NOT_FOUND)
    return connection_.StatusOf(probe_status_);
  return status_.ok() ? absl::UnavailableError("the stream ended")
                      : connection_.StatusOf(status_);
}

}  // namespace physd::client
