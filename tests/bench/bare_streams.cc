// A gRPC server that does nothing but read, and write a frame of SIZE bytes to
// each stream sixty times a second: what any service with physd's messages must
// cost.
//
//   bench_bare_streams SIZE
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "grpcpp/generic/async_generic_service.h"
#include "grpcpp/grpcpp.h"
#include "physd/v1/stream.pb.h"

namespace {

class Stream;

std::mutex mutex;
// Those that have no write under way.
std::set<Stream*> ready;

class Stream final : public grpc::ServerGenericBidiReactor {
 public:
  Stream() {
    StartRead(&input_);
    OnWriteDone(true);
  }

  void Write(const grpc::Slice& message) {
    output_ = grpc::ByteBuffer(&message, 1);
    StartWrite(&output_);
  }
  void OnReadDone(bool ok) override {
    if (ok) StartRead(&input_);
  }
  void OnWriteDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::CANCELLED);
    const std::lock_guard lock(mutex);
    ready.insert(this);
  }
  void OnDone() override { delete this; }

 private:
  grpc::ByteBuffer input_;
  grpc::ByteBuffer output_;
};

class Service final : public grpc::CallbackGenericService {
  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* /*context*/) override {
    return new Stream;
  }
};

}  // namespace

int main(int /*argc*/, char** argv) {
  // As the daemon does.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  physd::v1::ExchangeResponse response;
  response.add_outputs()
      ->mutable_frame()
      ->mutable_poses()
      ->mutable_compact()
      ->mutable_rotations()
      ->resize(std::stoul(argv[1]));
  const grpc::Slice message(response.SerializeAsString());

  Service service;
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(),
                           &port);
  builder.RegisterCallbackGenericService(&service);
  const auto server = builder.BuildAndStart();
  std::printf("listening on 127.0.0.1:%d\n", port);
  std::fflush(stdout);
  for (auto next = std::chrono::steady_clock::now();;) {
    std::unique_lock lock(mutex);
    const std::set<Stream*> streams = std::exchange(ready, {});
    lock.unlock();
    // One after another, as rooms that take turns to step would write.
    const std::chrono::nanoseconds period(16'666'667);
    const auto gap = period / 2 / std::max<size_t>(streams.size(), 1);
    auto turn = next;
    for (Stream* stream : streams) {
      stream->Write(message);
      std::this_thread::sleep_until(turn += gap);
    }
    // It does not make up for time in which it was stopped.
    next = std::max(next + period, std::chrono::steady_clock::now());
    std::this_thread::sleep_until(next);
  }
}
