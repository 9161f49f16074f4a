#ifndef PHYSD_CLIENTS_CPP_CONNECTION_H_
#define PHYSD_CLIENTS_CPP_CONNECTION_H_

#include <chrono>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "grpcpp/grpcpp.h"
#include "physd/client.h"
#include "physd/v1/world_service.grpc.pb.h"

namespace physd {

using Stub = v1::WorldService::Stub;

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

struct Client::Connection {
  void SetDeadline(grpc::ClientContext& context) const {
    if (timeout)
      context.set_deadline(std::chrono::system_clock::now() + *timeout);
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(
      grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                   Response*),
      const Request& request) const {
    grpc::ClientContext context;
    SetDeadline(context);
    Response response;
    const grpc::Status status = (*stub.*method)(&context, request, &response);
    if (!status.ok()) return FromGrpc(status);
    return response;
  }

  // Joins the parts that part_of(response) finds in a stream's responses.
  template <typename Request, typename Response, typename PartOf>
  absl::StatusOr<std::string> Download(
      std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
          grpc::ClientContext*, const Request&),
      const Request& request, PartOf part_of) const {
    grpc::ClientContext context;
    SetDeadline(context);
    const auto stream = (*stub.*method)(&context, request);
    std::string bytes;
    for (Response response; stream->Read(&response);)
      bytes += std::invoke(part_of, response).data();
    if (const grpc::Status status = stream->Finish(); !status.ok())
      return FromGrpc(status);
    return bytes;
  }

  std::shared_ptr<Stub> stub;
  std::optional<std::chrono::milliseconds> timeout;
};

}  // namespace physd

#endif  // PHYSD_CLIENTS_CPP_CONNECTION_H_
