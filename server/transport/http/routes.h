#ifndef PHYSD_SERVER_TRANSPORT_HTTP_ROUTES_H_
#define PHYSD_SERVER_TRANSPORT_HTTP_ROUTES_H_

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/transport/http/connections.h"
#include "server/transport/http/grpc_web.h"
#include "server/transport/rpc/relay.h"

namespace physd::access {
class Tokens;
}  // namespace physd::access
namespace physd::rpc {
class Server;
class Uploads;
}  // namespace physd::rpc
namespace physd::server {
class Host;
}  // namespace physd::server

namespace physd::http {

// Without its body.
struct Request {
  std::string method;
  std::string path;
  std::string host;
  std::string origin;
  std::string content_type;
  std::string accept;
  std::string authorization;
  std::string timeout;
  // Those that a preflight request asks leave to send.
  std::string asked_headers;
  // False if a client's certificate is needed, and it has shown none.
  bool certified = true;
};

// Of a call's request, and of its responses.
struct Encodings {
  Encoding request;
  Encoding response;
};

struct Response {
  int code = 200;
  std::map<std::string, std::string> headers;
  // Shared, since any number of clients may be slow to take the viewer's files.
  std::shared_ptr<const std::string> body = std::make_shared<std::string>();
  // If there is one, the request is a call, whose messages will be the body.
  std::optional<Encodings> call;
};

struct Site {
  // The folder of the viewer's files.
  std::filesystem::path viewer;
  // Names that it answers to, besides localhost and addresses.
  std::vector<std::string> hosts;
  // Other sites whose pages may call it.
  std::vector<std::string> origins;
};

// What the web port answers, apart from how HTTP is spoken. For one thread.
class Routes {
 public:
  // `server` is that of `host`.
  Routes(server::Host& host, const access::Tokens& tokens, rpc::Server& server,
         Site site)
      : host_(host), tokens_(tokens), server_(server), site_(std::move(site)) {}

  // The daemon's limits and its log, for whatever speaks HTTP.
  Connections MakeConnections() const;
  rpc::Uploads& uploads() const;
  const server::WarningLog& log() const;

  Response Answer(const Request& request) const;
  // For a request whose answer is a call.
  std::shared_ptr<rpc::Relay> StartCall(const Request& request,
                                        std::string message) const;

 private:
  bool KnowsHost(const std::string& host) const;
  bool ListsOrigin(const std::string& origin) const;
  Response AnswerProbe(bool readiness) const;
  Response AnswerTrusted(const Request& request) const;
  Response AnswerCall(const Request& request) const;
  Response AnswerMetrics(const Request& request) const;
  Response AnswerFile(const std::string& path) const;

  server::Host& host_;
  const access::Tokens& tokens_;
  rpc::Server& server_;
  const Site site_;
  // As each was last read, by its path.
  mutable std::map<std::string, std::shared_ptr<const std::string>> files_;
};

}  // namespace physd::http

#endif  // PHYSD_SERVER_TRANSPORT_HTTP_ROUTES_H_
