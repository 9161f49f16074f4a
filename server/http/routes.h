#ifndef PHYSD_SERVER_HTTP_ROUTES_H_
#define PHYSD_SERVER_HTTP_ROUTES_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/http/grpc_web.h"
#include "server/rpc/relay.h"

namespace physd::access {
class Tokens;
}  // namespace physd::access
namespace physd::rpc {
class Server;
}  // namespace physd::rpc
namespace physd::runtime {
class Host;
}  // namespace physd::runtime

namespace physd::http {

// Without its body.
struct Request {
  std::string method;
  std::string path;
  std::string host;
  std::string origin;
  std::string content_type;
  std::string authorization;
  uint64_t content_length = 0;
  // False if a client's certificate is needed, and it has shown none.
  bool certified = true;
};

struct Response {
  int code = 200;
  std::map<std::string, std::string> headers;
  std::string body;
  // If there is one, the request is a call, whose messages will be the body.
  std::optional<Encoding> call;
};

struct Site {
  // The folder of the viewer's files.
  std::filesystem::path viewer;
  // Names that it answers to, besides localhost and addresses.
  std::vector<std::string> hosts;
  // Other sites whose pages may call it.
  std::vector<std::string> origins;
};

// What the web port answers, apart from how HTTP is spoken.
class Routes {
 public:
  // `server` is that of `host`.
  Routes(runtime::Host& host, const access::Tokens& tokens, rpc::Server& server,
         Site site)
      : host_(host), tokens_(tokens), server_(server), site_(std::move(site)) {}

  uint64_t largest_body() const;

  Response Answer(const Request& request) const;
  // For a request whose answer is a call.
  std::shared_ptr<rpc::Relay> StartCall(const Request& request,
                                        const std::string& message) const;

 private:
  bool KnowsHost(const std::string& host) const;
  bool ListsOrigin(const std::string& origin) const;
  Response AnswerTrusted(const Request& request) const;
  Response AnswerCall(const Request& request) const;
  Response AnswerMetrics(const Request& request) const;
  Response AnswerFile(const std::string& path) const;

  runtime::Host& host_;
  const access::Tokens& tokens_;
  rpc::Server& server_;
  const Site site_;
};

}  // namespace physd::http

#endif  // PHYSD_SERVER_HTTP_ROUTES_H_
