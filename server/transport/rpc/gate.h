#ifndef PHYSD_SERVER_TRANSPORT_RPC_GATE_H_
#define PHYSD_SERVER_TRANSPORT_RPC_GATE_H_

#include <functional>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "google/protobuf/arena.h"
#include "grpcpp/grpcpp.h"
#include "server/service/host.h"
#include "server/transport/access/tokens.h"

namespace physd::rpc {

// What every call passes on its way in: tokens and limits.
class Gate {
 public:
  Gate(server::Host& host, const access::Tokens& tokens)
      : host_(host), tokens_(tokens) {}

  server::Host& host() const { return host_; }
  const access::Tokens& tokens() const { return tokens_; }

  absl::StatusOr<server::Grant> Authenticate(
      const grpc::ServerContext& context) const;

  // A batch is hundreds of small messages, so it gets an arena.
  template <typename Request>
  absl::StatusOr<std::shared_ptr<const Request>> Parse(
      const grpc::ByteBuffer& bytes) const {
    const auto parsed = std::make_shared<Parsed>();
    auto* request =
        static_cast<Request*>(Request::default_instance().New(&parsed->arena));
    PHYSD_RETURN_IF_ERROR(Parse(bytes, *request, parsed->memory));
    return std::shared_ptr<const Request>(parsed, request);
  }

  // Runs `work` now or, if `bytes` would take long to parse, in the background.
  void WhenParsable(const grpc::ByteBuffer& bytes,
                    std::function<void()> work) const;

  // Has the host serve a call that has one request, and calls `finish` with the
  // status and the response. `grant` must last until then.
  template <typename Request, typename Response, typename Finish>
  void Serve(const server::Grant& grant, const grpc::ByteBuffer& bytes,
             const std::function<bool()>& cancelled, Finish finish) const {
    const auto response = std::make_shared<Response>();
    WhenParsable(bytes, [this, cancelled, bytes, &grant, response, finish] {
      const auto request = Parse<Request>(bytes);
      const absl::Status status =
          request.ok() ? server::Authorize(grant, **request) : request.status();
      if (!status.ok()) return finish(status, *response);
      host_.Serve(
          **request, *response,
          {.cancelled = cancelled,
           .finish =
               [kept = *request, response, finish](
                   const absl::Status& outcome) { finish(outcome, *response); },
           .prefix = grant.prefix});
    });
  }

 private:
  struct Parsed {
    google::protobuf::Arena arena;
    server::Reservation memory;
  };

  absl::Status Parse(const grpc::ByteBuffer& bytes,
                     google::protobuf::Message& request,
                     server::Reservation& memory) const;

  server::Host& host_;
  const access::Tokens& tokens_;
};

grpc::ByteBuffer Serialize(const google::protobuf::Message& message);

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_GATE_H_
