#include <memory>
#include <string>
#include <vector>

#include "server/transport/rpc/health.pb.h"
#include "tests/server/service_test.h"

namespace physd::test {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

// Either of the two methods.
class HealthCall {
 public:
  HealthCall(grpc::Channel& channel, const std::string& method,
             const std::string& service)
      : path_("/grpc.health.v1.Health/" + method) {
    HealthCheckRequest request;
    request.set_service(service);
    context_.set_deadline(Deadline());
    reader_.reset(
        grpc::internal::ClientReaderFactory<HealthCheckResponse>::Create(
            &channel,
            {path_.c_str(), grpc::internal::RpcMethod::SERVER_STREAMING},
            &context_, request));
  }

  // The name of the next answer or, at the end, of the call's status.
  std::string Next() {
    HealthCheckResponse response;
    return reader_->Read(&response)
               ? HealthCheckResponse::ServingStatus_Name(response.status())
               : absl::StatusCodeToString(FromGrpc(reader_->Finish()).code());
  }

 private:
  const std::string path_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<HealthCheckResponse>> reader_;
};

using Health = ServiceTest;

TEST_F(Health, ChecksOnlyItsOwnNames) {
  const auto check = [&](const std::string& service) {
    return HealthCall(*channel, "Check", service).Next();
  };
  EXPECT_EQ(check(""), "SERVING");
  EXPECT_EQ(check("physd.v1.WorldService"), "SERVING");
  EXPECT_EQ(check("physd.v2.WorldService"), "NOT_FOUND");
  EXPECT_EQ(check(std::string(2000, 'a')), "RESOURCE_EXHAUSTED");
}

TEST_F(Health, TellsItsWatchersThatItStops) {
  HealthCall own(*channel, "Watch", "");
  HealthCall other(*channel, "Watch", "other");
  EXPECT_EQ(own.Next(), "SERVING");
  EXPECT_EQ(other.Next(), "SERVICE_UNKNOWN");
  // These hang up, before or after their answer.
  for (int i = 0; i < 100; ++i) {
    HealthCall brief(*channel, "Watch", "");
    if (i % 2 == 0) brief.Next();
  }
  server.reset();
  EXPECT_EQ(own.Next(), "NOT_SERVING");
  EXPECT_EQ(own.Next(), "OK");
  EXPECT_EQ(other.Next(), "NOT_SERVING");
}

}  // namespace
}  // namespace physd::test
