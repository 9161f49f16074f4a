#include "server/http/routes.h"

#include <arpa/inet.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/access/tokens.h"
#include "server/rpc/server.h"
#include "server/runtime/host.h"
#include "server/scene/scene_file.h"

namespace physd::http {

namespace {

constexpr std::string_view kServicePath = "/physd.v1.WorldService/";
constexpr char kHtml[] = "text/html; charset=utf-8";

constexpr char kNoViewerPage[] = R"(<!doctype html>
<meta charset="utf-8">
<title>physd</title>
<h1>physd is running, but has no viewer</h1>
<p>The viewer is built apart from the daemon, with Node.js. In the source folder,
run <code>scripts/build-web</code>, and reload this page. If the viewer's files are
elsewhere, start the daemon with <code>--viewer-dir=DIR</code>.
)";

Response Text(int code, const std::string& text) {
  return {code, {{"Content-Type", "text/plain; charset=utf-8"}}, text + "\n"};
}

Response Preflight() {
  return {204,
          {{"Access-Control-Allow-Methods", "POST"},
           {"Access-Control-Allow-Headers",
            "authorization, content-type, grpc-timeout, physd-shard, "
            "x-grpc-web, x-user-agent"},
           {"Access-Control-Max-Age", "600"}}};
}

bool IsMethodPath(const std::string& path) {
  return path.starts_with(kServicePath) &&
         v1::CreateWorldRequest::descriptor()
                 ->file()
                 ->service(0)
                 ->FindMethodByName(path.substr(kServicePath.size())) !=
             nullptr;
}

}  // namespace

uint64_t Routes::largest_body() const {
  return static_cast<uint64_t>(host_.services().capacity.request_mib) << 20;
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
  if (request.path == "/healthz") return Text(200, "ok");
  if (request.path == "/readyz")
    return host_.serving() ? Text(200, "ok") : Text(503, "stopping");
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

Response Routes::AnswerTrusted(const Request& request) const {
  if (request.method == "OPTIONS") return Preflight();
  if (request.method == "POST") return AnswerCall(request);
  if (request.method != "GET" && request.method != "HEAD")
    return Text(405, "the method must be GET or POST");
  return request.path == "/metrics" ? AnswerMetrics(request)
                                    : AnswerFile(request.path);
}

// What can be refused now is, so that the body need not be read.
Response Routes::AnswerCall(const Request& request) const {
  const std::optional<Encoding> encoding = EncodingOf(request.content_type);
  if (!encoding)
    return Text(415, "the content type must be application/grpc-web");
  absl::Status status = tokens_.Check(request.authorization).status();
  if (!IsMethodPath(request.path))
    status.Update(absl::UnimplementedError("there is no such method"));
  status.Update(scene::CheckMebibytes("a request", request.content_length,
                                      host_.services().capacity.request_mib,
                                      "request-mib"));
  Response response = {200, {{"Content-Type", ContentTypeOf(*encoding)}}};
  if (status.ok()) {
    response.call = encoding;
  } else {
    response.body = FrameStatus(status, *encoding);
  }
  return response;
}

// gRPC aborts on a header with odd bytes, and a token that has passed has none.
std::shared_ptr<rpc::Relay> Routes::StartCall(
    const Request& request, const std::string& message) const {
  return server_.StartRelay(
      {request.path, tokens_.empty() ? "" : request.authorization, message});
}

Response Routes::AnswerMetrics(const Request& request) const {
  const absl::Status status = tokens_.Check(request.authorization).status();
  if (status.ok())
    return {200,
            {{"Content-Type", "text/plain; version=0.0.4"}},
            host_.services().metrics.Text()};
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
      scene::ReadWholeFile(site_.viewer / file->name);
  if (!bytes.ok() && path != "/") return Text(404, "the daemon has no viewer");
  const std::string policy =
      "default-src 'self'; img-src 'self' data:; frame-ancestors 'self' " +
      absl::StrJoin(site_.origins, " ");
  return {200,
          {{"Content-Type", file->type}, {"Content-Security-Policy", policy}},
          std::move(bytes).value_or(kNoViewerPage)};
}

}  // namespace physd::http
