#ifndef PHYSD_SERVER_TRANSPORT_HTTP_ROUTES_H_
#define PHYSD_SERVER_TRANSPORT_HTTP_ROUTES_H_

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/transport/gate/gate.h"
#include "server/transport/http/connections.h"
#include "server/transport/http/grpc_web.h"

namespace physd::gate {
struct Method;
}  // namespace physd::gate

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

// A request for a method, which has passed the checks on its headers.
struct AcceptedCall {
  const gate::Method* method;
  Encoding request_encoding;
  Encoding response_encoding;
  std::optional<std::chrono::nanoseconds> timeout;
};

struct Response {
  int code = 200;
  std::map<std::string, std::string> headers;
  // Shared, since any number of clients may be slow to take the viewer's files.
  std::shared_ptr<const std::string> body = std::make_shared<std::string>();
  // If there is one, the request is a call, whose messages will be the body.
  std::optional<AcceptedCall> call;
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
  // Says whether the gRPC port works, for probes.
  using CheckAlive = std::function<absl::Status()>;

  Routes(gate::Gate& gate, CheckAlive check_alive, Site site)
      : gate_(gate),
        check_alive_(std::move(check_alive)),
        site_(std::move(site)) {}

  gate::Gate& gate() const { return gate_; }
  // The daemon's limits and its log, for whatever speaks HTTP.
  Connections MakeConnections() const;
  const server::WarningLog& log() const;

  Response Answer(const Request& request) const;

 private:
  bool KnowsHost(const std::string& host) const;
  bool ListsOrigin(const std::string& origin) const;
  Response AnswerProbe(bool readiness) const;
  Response AnswerTrusted(const Request& request) const;
  absl::Status CheckCall(const Request& request,
                         const AcceptedCall& call) const;
  Response AnswerCall(const Request& request) const;
  Response AnswerMetrics(const Request& request) const;
  Response AnswerFile(const std::string& path) const;

  gate::Gate& gate_;
  const CheckAlive check_alive_;
  const Site site_;
  // As each was last read, by its path.
  mutable std::map<std::string, std::shared_ptr<const std::string>> files_;
};

}  // namespace physd::http

#endif  // PHYSD_SERVER_TRANSPORT_HTTP_ROUTES_H_
