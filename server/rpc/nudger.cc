#include "server/rpc/nudger.h"

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"

namespace physd::rpc {
namespace {

constexpr std::chrono::milliseconds kNudgePeriod(500);

// Clients and servers share the callback threads.
void Nudge() {
  // With no credentials, a channel connects to nothing and fails each call.
  // This one is never freed: the last channel to go stops the callback threads,
  // which aborts if a callback let go of it.
  static auto* const stub =
      new grpc::GenericStub(grpc::CreateChannel("", nullptr));
  struct Exchange {
    grpc::ClientContext context;
    grpc::ByteBuffer request{nullptr, 0};
    grpc::ByteBuffer response;
  };
  const auto exchange = std::make_shared<Exchange>();
  stub->UnaryCall(&exchange->context, "nudge", {}, &exchange->request,
                  &exchange->response, [exchange](const grpc::Status&) {});
}

}  // namespace

std::jthread StartNudger() {
  Nudge();
  return std::jthread([](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, kNudgePeriod,
                           [&] { return stop.stop_requested(); })) {
      Nudge();
    }
  });
}

}  // namespace physd::rpc
