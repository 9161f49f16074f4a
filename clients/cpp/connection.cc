#include "clients/cpp/connection.h"

#include <algorithm>
#include <future>
#include <utility>

#include "absl/base/internal/sysinfo.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "clients/cpp/target.h"
#include "google/protobuf/empty.pb.h"
#include "google/protobuf/wrappers.pb.h"
#include "grpcpp/generic/generic_stub.h"

namespace physd::client {
namespace {

constexpr std::chrono::milliseconds kIdleTime(250);
constexpr std::chrono::milliseconds kPollTime(2);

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

}  // namespace

Route RouteOf(const std::string& world) {
  const size_t slash = world.find('/');
  uint32_t shard = 0;
  if (slash == std::string::npos ||
      !absl::SimpleAtoi(world.substr(0, slash), &shard)) {
    return std::nullopt;
  }
  return shard;
}

Connection::Connection(const ClientOptions& options)
    : options_(options),
      target_(TargetOf(options)),
      authorization_(AuthorizationOf(options.token)),
      channel_{OpenChannel(target_, options)} {}

Connection::Channel Connection::ChannelForCall() const {
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now - std::exchange(last_use_, now) > kIdleTime) {
    // Between calls gRPC 1.51 reads its socket only every 5 s. This lets it see
    // that the daemon has closed the connection, so the call is not lost on it.
    channel_.transport->WaitForStateChange(
        GRPC_CHANNEL_READY, std::chrono::system_clock::now() + kPollTime);
  }
  // A channel that could not connect fails every call until its back-off has
  // passed, and keeps the address that it looked up. A new one does neither.
  if (channel_.transport->GetState(/*try_to_connect=*/false) ==
      GRPC_CHANNEL_TRANSIENT_FAILURE)
    channel_ = {OpenChannel(target_, options_)};
  return channel_;
}

void Connection::AddHeaders(grpc::ClientContext& context, Route route) const {
  if (route) context.AddMetadata("physd-shard", std::to_string(*route));
  if (!authorization_.empty())
    context.AddMetadata("authorization", authorization_);
}

absl::Status Connection::StatusOf(const grpc::Status& status) const {
  if (!target_.ok()) return target_.status();
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

void Connection::SetDeadline(grpc::ClientContext& context,
                             Timeout fallback) const {
  if (const Timeout timeout = options_.timeout ? options_.timeout : fallback)
    context.set_deadline(std::chrono::system_clock::now() + *timeout);
}

absl::Status Connection::CheckHealth(Route route) const {
  // On the wire these are grpc.health.v1's request and response, which gRPC
  // does not install. A second copy of those would clash with a program's own.
  using Request = google::protobuf::Empty;
  using Response = google::protobuf::Int32Value;
  constexpr int kServing = 1;

  grpc::ClientContext context;
  AddHeaders(context, route);
  SetDeadline(context, kProbeTimeout);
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
