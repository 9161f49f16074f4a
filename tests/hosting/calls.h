// Calls a host directly, with requests in Protobuf's text format.
#ifndef PHYSD_TESTS_HOSTING_CALLS_H_
#define PHYSD_TESTS_HOSTING_CALLS_H_

#include <future>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "server/service/host.h"

namespace physd::server {

template <typename Request>
Request Parsed(const std::string& text) {
  Request request;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &request))
      << text;
  return request;
}

template <typename Request, typename Response>
std::future<absl::StatusOr<Response>> Begin(Host& host,
                                            const std::string& text) {
  struct State {
    Request request;
    Response response;
    std::promise<absl::StatusOr<Response>> result;
  };
  const auto state = std::make_shared<State>(State{Parsed<Request>(text)});
  auto future = state->result.get_future();
  host.Serve(state->request, state->response,
             {[] { return false; },
              [state](const absl::Status& status) {
                status.ok() ? state->result.set_value(state->response)
                            : state->result.set_value(status);
              }});
  return future;
}

#define PHYSD_BEGIN(Method, ...)                     \
  (Begin<v1::Method##Request, v1::Method##Response>( \
      host, absl::StrCat(__VA_ARGS__)))
#define PHYSD_ASK(Method, ...) PHYSD_BEGIN(Method, __VA_ARGS__).get()

}  // namespace physd::server

#endif  // PHYSD_TESTS_HOSTING_CALLS_H_
