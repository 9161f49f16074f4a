#include "clients/cpp/connection.h"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <utility>

#include "absl/base/internal/sysinfo.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "clients/cpp/target.h"
#include "google/protobuf/empty.pb.h"
#include "google/protobuf/wrappers.pb.h"
#include "grpcpp/generic/generic_stub.h"
#include "physd/error_details.h"

namespace physd::client {
namespace {

constexpr std::chrono::milliseconds kIdleTime(250);
constexpr std::chrono::milliseconds kPollTime(2);
// The words of deploy/chart/proxy/haproxy.cfg for a shard that is down.
constexpr char kFleetProxyRefusal[] = "the proxy cannot reach the daemon";

std::shared_ptr<grpc::Channel> OpenChannel(
    const absl::StatusOr<std::string>& target, const ClientOptions& options) {
  // With no credentials, gRPC makes a channel on which every call fails.
  if (!target.ok()) return grpc::CreateChannel("", nullptr);
  // Abseil would look this up when threads first queue for a mutex, and change
  // errno. gRPC 1.51 takes a mutex between connect() and reading errno, and so
  // would call the daemon unreachable.
  absl::base_internal::NominalCPUFrequency();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxResponseBytes);
  // Or clients of one address would share a connection, and its limits.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // A silent connection is given up after 25 s. The daemon allows a ping every
  // 5 s. Newer releases of gRPC take the wait for its answer from the third.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 15'000);
  arguments.SetInt("grpc.http2.ping_timeout_ms", 15'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  if (IsLoopback(*target)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(
      *target,
      options.tls
          ? grpc::SslCredentials({.pem_root_certs = options.tls->authority,
                                  .pem_private_key = options.tls->key,
                                  .pem_cert_chain = options.tls->certificate})
          : grpc::InsecureChannelCredentials(),
      arguments);
}

// gRPC aborts on a header that is not printable ASCII. No right token has such
// characters, so the daemon is left to refuse this one.
std::string AuthorizationOf(const std::string& token) {
  std::string text(absl::StripAsciiWhitespace(token));
  std::ranges::replace_if(
      text, [](char c) { return !absl::ascii_isprint(c); }, ' ');
  return text.empty() ? "" : "Bearer " + text;
}

v1::ErrorInfo ErrorInfoIn(const grpc::Status& status) {
  v1::ErrorStatus trailer;
  if (!trailer.ParseFromString(status.error_details())) return {};
  for (const v1::ErrorDetail& detail : trailer.details()) {
    v1::ErrorInfo info;
    if (detail.type_url().ends_with("/google.rpc.ErrorInfo") &&
        info.ParseFromString(detail.value()))
      return info;
  }
  return {};
}

// Whether a call that failed may have reached a daemon. It has not if the
// channel could not connect, or if a proxy answered in place of one.
bool MayHaveArrived(grpc::Channel& channel, const absl::Status& status) {
  return channel.GetState(/*try_to_connect=*/false) !=
             GRPC_CHANNEL_TRANSIENT_FAILURE &&
         !absl::StartsWith(status.message(), "failed to connect") &&
         !absl::StrContains(status.message(), "status: 503") &&
         status.message() != kFleetProxyRefusal;
}

void SleepUntil(Time time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, time,
                                           [] { return false; });
}

}  // namespace

absl::Status CheckNotEnded(const CallOptions& call) {
  if (call.stop.stop_requested())
    return absl::CancelledError("it was cancelled");
  if (call.deadline && *call.deadline <= Clock::now())
    return absl::DeadlineExceededError("its deadline has passed");
  return absl::OkStatus();
}

std::chrono::system_clock::time_point ToSystemTime(Time time) {
  if (time == Time::max()) return std::chrono::system_clock::time_point::max();
  return std::chrono::system_clock::now() + (time - Clock::now());
}

Route RouteOf(const std::string& world) {
  const size_t slash = world.find('/');
  uint32_t shard = 0;
  if (slash == std::string::npos ||
      !absl::SimpleAtoi(world.substr(0, slash), &shard)) {
    return std::nullopt;
  }
  return shard;
}

Connection::Shared::Shared(const ClientOptions& client_options)
    : options(client_options),
      target(TargetOf(options)),
      authorization(AuthorizationOf(options.token)),
      channel{OpenChannel(target, options)} {}

Connection::Context::Context(const Connection& connection, Route route,
                             Time deadline)
    : on_stop_(connection.call_.stop, [this] { TryCancel(); }) {
  connection.AddHeaders(*this, route);
  set_deadline(ToSystemTime(deadline));
}

Connection::Connection(const ClientOptions& options)
    : shared_(std::make_shared<Shared>(options)) {}

Connection::Channel Connection::ChannelForCall() const {
  const std::lock_guard lock(shared_->mutex);
  Channel& channel = shared_->channel;
  const Time now = Clock::now();
  if (now - std::exchange(shared_->last_use, now) > kIdleTime) {
    // Between calls gRPC 1.51 reads its socket only every 5 s. This lets it see
    // that the daemon has closed the connection, so the call is not lost on it.
    channel.transport->WaitForStateChange(
        GRPC_CHANNEL_READY, std::chrono::system_clock::now() + kPollTime);
  }
  // A channel that could not connect fails every call until its back-off has
  // passed, and keeps the address that it looked up. A new one does neither.
  if (channel.transport->GetState(/*try_to_connect=*/false) ==
      GRPC_CHANNEL_TRANSIENT_FAILURE)
    channel = {OpenChannel(shared_->target, shared_->options)};
  return channel;
}

void Connection::AddHeaders(grpc::ClientContext& context, Route route) const {
  if (route) context.AddMetadata("physd-shard", std::to_string(*route));
  if (!shared_->authorization.empty())
    context.AddMetadata("authorization", shared_->authorization);
}

absl::Status Connection::StatusOf(const grpc::Status& status) const {
  if (!shared_->target.ok()) return shared_->target.status();
  return MakeStatus(status.error_code(), status.error_message(),
                    ErrorInfoIn(status));
}

Time Connection::DeadlineFor(const CallOptions& call, Timeout fallback) const {
  const Timeout timeout = shared_->options.timeout && !call.deadline
                              ? shared_->options.timeout
                              : fallback;
  return std::min(call.deadline.value_or(Time::max()),
                  timeout ? Clock::now() + *timeout : Time::max());
}

absl::StatusOr<v1::ApplyCommandsResponse> Connection::ApplyUntilAnswered(
    const v1::ApplyCommandsRequest& batch) const {
  const CallOptions call = {DeadlineFor(call_), call_.stop};
  const Time last_attempt = Clock::now() + kResendWindow;
  Backoff backoff;
  for (bool first = true;; first = false) {
    if (absl::Status ended = CheckNotEnded(call); !ended.ok()) return ended;
    const Channel channel = ChannelForCall();
    // A retry ends in time, since a connection that is slow to open would
    // deliver it after the daemon has forgotten the id.
    const Time deadline =
        first ? *call.deadline : std::min(*call.deadline, last_attempt);
    Context context(*this, RouteFor(batch), deadline);
    v1::ApplyCommandsResponse response;
    absl::Status status =
        StatusOf(channel.stub->ApplyCommands(&context, batch, &response));
    if (status.ok()) return response;
    if (absl::IsDeadlineExceeded(status) && deadline < *call.deadline)
      return OutcomeUnknown(status);
    if (!absl::IsUnavailable(status) ||
        (first && !MayHaveArrived(*channel.transport, status)))
      return status;
    const Time next_attempt = Clock::now() + backoff.Next();
    if (next_attempt > last_attempt) return OutcomeUnknown(status);
    SleepUntil(std::min(next_attempt, *call.deadline), call.stop);
  }
}

absl::Status Connection::CheckHealth(Route route) const {
  // On the wire these are grpc.health.v1's request and response, which gRPC
  // does not install. A second copy of those would clash with a program's own.
  using Request = google::protobuf::Empty;
  using Response = google::protobuf::Int32Value;
  constexpr int kServing = 1;

  Context context(*this, route, DeadlineFor(call_, kProbeTimeout));
  const Request request;
  Response response;
  const auto done = std::make_shared<std::promise<grpc::Status>>();
  grpc::TemplatedGenericStub<Request, Response>(ChannelForCall().transport)
      .UnaryCall(
          &context, "/grpc.health.v1.Health/Check", {}, &request, &response,
          [done](const grpc::Status& status) { done->set_value(status); });
  absl::Status status = StatusOf(done->get_future().get());
  if (!status.ok() || response.value() == kServing) return status;
  return absl::UnavailableError("the daemon is stopping");
}

}  // namespace physd::client
