#include "server/transport/http/routes.h"

#include <arpa/inet.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/base/files.h"
#include "server/service/host.h"
#include "server/transport/access/sockets.h"
#include "server/transport/gate/methods.h"

namespace physd::http {

namespace {

constexpr char kHtml[] = "text/html; charset=utf-8";

constexpr char kNoViewerPage[] = R"(<!doctype html>
<meta charset="utf-8">
<title>physd</title>
<h1>physd is running, but has no viewer</h1>
<p>The viewer is built apart from the daemon, with Node.js. In the source folder,
run <code>scripts/build-web</code>, and reload this page. If the viewer's files are
elsewhere, start the daemon with <code>--viewer-dir=DIR</code>.
)";

std::shared_ptr<const std::string> Body(std::string bytes) {
  return std::make_shared<const std::string>(std::move(bytes));
}

Response Text(int code, const std::string& text) {
  return {
      code, {{"Content-Type", "text/plain; charset=utf-8"}}, Body(text + "\n")};
}

// The origin is trusted by now, and the daemon ignores headers that it does not
// know, such as those of tracing.
Response Preflight(const Request& request) {
  return {204,
          {{"Access-Control-Allow-Methods", "POST"},
           {"Access-Control-Allow-Headers", request.asked_headers},
           {"Access-Control-Max-Age", "600"}}};
}

}  // namespace

Connections Routes::MakeConnections() const {
  return {gate_.host().services().capacity, gate_.metrics()};
}

const server::WarningLog& Routes::log() const {
  return gate_.host().services().log;
}

// Another site can make its own name lead here, but not an address.
bool Routes::KnowsHost(const std::string& host) const {
  if (host.starts_with('[')) return true;
  const std::string name = host.substr(0, host.find(':'));
  const auto is_name = [&](const std::string& known) {
    return absl::EqualsIgnoreCase(name, known);
  };
  in_addr address = {};
  return inet_pton(AF_INET, name.c_str(), &address) == 1 ||
         is_name("localhost") || std::ranges::any_of(site_.hosts, is_name);
}

bool Routes::ListsOrigin(const std::string& origin) const {
  return std::ranges::any_of(site_.origins, [&](const std::string& listed) {
    return absl::EqualsIgnoreCase(origin, listed);
  });
}

Response Routes::Answer(const Request& request) const {
  if (request.path == "/healthz" || request.path == "/readyz")
    return AnswerProbe(request.path == "/readyz");
  if (!request.certified)
    return Text(403, "the daemon needs a client certificate");
  if (!KnowsHost(request.host))
    return Text(
        403, "the daemon does not answer to this host name; see --allow-hosts");
  const bool listed = ListsOrigin(request.origin);
  const bool own =
      request.origin.empty() ||
      absl::EqualsIgnoreCase(request.origin, "http://" + request.host) ||
      absl::EqualsIgnoreCase(request.origin, "https://" + request.host);
  if (!own && !listed)
    return Text(
        403,
        "pages of this origin may not call the daemon; see --allow-origins");

  Response response = AnswerTrusted(request);
  if (listed) response.headers["Access-Control-Allow-Origin"] = request.origin;
  response.headers["Cache-Control"] = "no-store";
  response.headers["X-Content-Type-Options"] = "nosniff";
  return response;
}

// A daemon that is short of descriptors still serves the clients that it has,
// so it is not to be restarted.
Response Routes::AnswerProbe(bool readiness) const {
  if (const absl::Status alive = check_alive_(); !alive.ok())
    return Text(503, std::string(alive.message()));
  if (readiness && !gate_.host().serving()) return Text(503, "stopping");
  if (readiness && access::OnlyReservedDescriptorsAreFree())
    return Text(503, "the daemon has no descriptors for more connections");
  return Text(200, "ok");
}

Response Routes::AnswerTrusted(const Request& request) const {
  if (request.method == "OPTIONS") return Preflight(request);
  if (request.method == "POST") return AnswerCall(request);
  if (request.method != "GET" && request.method != "HEAD")
    return Text(405, "the method must be GET or POST");
  return request.path == "/metrics" ? AnswerMetrics(request)
                                    : AnswerFile(request.path);
}

// What can be refused now is, so that the body need not be read.
absl::Status Routes::CheckCall(const Request& request,
                               const AcceptedCall& call) const {
  PHYSD_RETURN_IF_ERROR(gate_.tokens().Check(request.authorization).status());
  if (call.method == nullptr)
    return absl::UnimplementedError("there is no such method");
  if (!request.timeout.empty() && !call.timeout)
    return absl::InvalidArgumentError(
        "grpc-timeout: must be a number and a unit, such as 200m");
  if (call.timeout == std::chrono::nanoseconds::zero())
    return absl::DeadlineExceededError("grpc-timeout: leaves no time");
  return absl::OkStatus();
}

Response Routes::AnswerCall(const Request& request) const {
  const std::optional<Encoding> encoding = EncodingOf(request.content_type);
  if (!encoding)
    return Text(415, "the content type must be application/grpc-web");
  const Encoding answer =
      absl::StrContains(absl::AsciiStrToLower(request.accept), "grpc-web-text")
          ? Encoding::kText
          : *encoding;
  const AcceptedCall call = {gate::MethodAt(request.path), *encoding, answer,
                             ParseTimeout(request.timeout)};
  Response response = {200, {{"Content-Type", ContentTypeOf(answer)}}};
  if (const absl::Status status = CheckCall(request, call); status.ok()) {
    response.call = call;
  } else {
    if (call.method != nullptr)
      gate_.host().metrics().CountCall(call.method->name, status.code());
    response.body = Body(FrameStatus(status, answer));
  }
  return response;
}

Response Routes::AnswerMetrics(const Request& request) const {
  const absl::Status status =
      gate_.tokens().Check(request.authorization).status();
  if (status.ok())
    return {200,
            {{"Content-Type", "text/plain; version=0.0.4"}},
            Body(gate_.host().metrics().Text() + gate_.metrics().Text())};
  Response refusal = Text(401, std::string(status.message()));
  refusal.headers["WWW-Authenticate"] = "Bearer";
  return refusal;
}

// No part of a request becomes a path.
Response Routes::AnswerFile(const std::string& path) const {
  struct File {
    std::string_view path;
    const char* name;
    const char* type;
  };
  static constexpr File kFiles[] = {
      {"/", "index.html", kHtml},
      {"/viewer.js", "viewer.js", "text/javascript; charset=utf-8"},
      {"/viewer.css", "viewer.css", "text/css; charset=utf-8"},
      {"/icon.svg", "icon.svg", "image/svg+xml"}};
  const File* file = std::ranges::find(kFiles, path, &File::path);
  if (file == std::end(kFiles)) return Text(404, "there is no such page");
  absl::StatusOr<std::string> bytes =
      server::ReadWholeFile(site_.viewer / file->name);
  if (!bytes.ok() && path != "/") return Text(404, "the daemon has no viewer");
  if (!bytes.ok()) bytes = std::string(kNoViewerPage);
  std::shared_ptr<const std::string>& body = files_[path];
  if (body == nullptr || *body != *bytes) body = Body(*std::move(bytes));
  const std::string policy =
      "default-src 'self'; img-src 'self' data:; frame-ancestors 'self' " +
      absl::StrJoin(site_.origins, " ");
  return {200,
          {{"Content-Type", file->type}, {"Content-Security-Policy", policy}},
          body};
}

}  // namespace physd::http
