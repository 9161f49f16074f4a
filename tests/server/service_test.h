#ifndef PHYSD_TESTS_SERVER_SERVICE_TEST_H_
#define PHYSD_TESTS_SERVER_SERVICE_TEST_H_

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "physd/v1/world_service.grpc.pb.h"
#include "server/service/host.h"
#include "server/transport/rpc/server.h"
#include "tests/server/messages.h"

namespace physd::test {

using Stub = v1::WorldService::Stub;

// Only a test that hangs meets it.
inline std::chrono::system_clock::time_point Deadline() {
  return std::chrono::system_clock::now() + std::chrono::minutes(1);
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message()};
}

// It keeps gRPC's limit of 4 MiB a message, and a window that does not grow, so
// that the daemon soon notices a stream that is not read.
inline std::shared_ptr<grpc::Channel> Connect(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(),
                                   arguments);
}

template <typename Condition>
bool Eventually(Condition holds) {
  const auto deadline = Deadline();
  while (!holds()) {
    if (std::chrono::system_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

// A daemon on a loopback port. The short helpers are for the world "w".
class ServiceTest : public testing::Test {
 protected:
  template <typename Request, typename Response>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&,
                                        Response*);

  template <typename Request, typename Response>
  absl::StatusOr<Response> Try(Method<Request, Response> method,
                               const Request& request) {
    grpc::ClientContext context;
    context.set_deadline(Deadline());
    Response response;
    const grpc::Status status = (*stub.*method)(&context, request, &response);
    if (!status.ok()) return FromGrpc(status);
    return response;
  }

  template <typename Request, typename Response>
  absl::Status StatusOf(Method<Request, Response> method,
                        const std::string& request) {
    return Try(method, Parse<Request>(request)).status();
  }

  template <typename Request, typename Response>
  Response Call(Method<Request, Response> method, const std::string& request) {
    const auto response = Try(method, Parse<Request>(request));
    EXPECT_TRUE(response.ok()) << response.status();
    return response.value_or(Response());
  }

  // It starts paused.
  v1::CreateWorldResponse Create(const std::string& scene,
                                 const std::string& name = "w") {
    return Call(
        &Stub::CreateWorld,
        absl::StrCat("name: '", name, "' paused: true scene {", scene, "}"));
  }

  static std::string BatchOf(const std::vector<std::string>& commands) {
    std::string request = "world: 'w' ";
    for (const auto& command : commands)
      request += "commands {" + command + "}";
    return request;
  }

  v1::ApplyCommandsResponse Apply(const std::vector<std::string>& commands,
                                  const std::string& options = "") {
    return Call(&Stub::ApplyCommands, BatchOf(commands) + options);
  }

  v1::Frame Step(int ticks = 1, const std::string& name = "w") {
    return Call(&Stub::StepWorld,
                absl::StrCat("name: '", name, "' ticks: ", ticks))
        .frame();
  }

  v1::World GetWorld(const std::string& name = "w") {
    return Call(&Stub::GetWorld, "name: '" + name + "'").world();
  }

  v1::Body GetBody(uint64_t id) {
    return Call(&Stub::GetBody, absl::StrCat("world: 'w' id: ", id)).body();
  }

  v1::Joint GetJoint(uint64_t id) {
    return Call(&Stub::GetJoint, absl::StrCat("world: 'w' id: ", id)).joint();
  }

  v1::QueryResult Ask(const std::string& query) {
    auto response =
        Call(&Stub::QueryWorld, "world: 'w' queries {" + query + "}");
    return response.results().empty() ? v1::QueryResult() : response.results(0);
  }

  std::vector<std::string> Log() {
    const std::lock_guard lock(log_mutex);
    return log_lines;
  }

  std::mutex log_mutex;
  std::vector<std::string> log_lines;
  server::Host host{{.threads = 2, .log = [this](const std::string& line) {
                       const std::lock_guard lock(log_mutex);
                       log_lines.push_back(line);
                     }}};
  access::Tokens tokens;
  gate::Gate gate{host, tokens};
  std::unique_ptr<rpc::Server> server =
      rpc::Server::Start(gate, {{"127.0.0.1", 0}}).value();
  std::shared_ptr<grpc::Channel> channel =
      Connect(server->endpoints()[0].Text());
  std::unique_ptr<Stub> stub = v1::WorldService::NewStub(channel);
};

}  // namespace physd::test

#endif  // PHYSD_TESTS_SERVER_SERVICE_TEST_H_
