#include "server/transport/rpc/health.h"

#include <atomic>
#include <memory>
#include <utility>

#include "grpcpp/impl/codegen/proto_utils.h"
#include "server/base/errors.h"
#include "server/transport/rpc/health.pb.h"

namespace physd::rpc {

namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

// Watches need no token, so there is a bound on them.
constexpr size_t kMostHealthWatches = 10'000;

grpc::ByteBuffer Encode(HealthCheckResponse::ServingStatus status) {
  HealthCheckResponse response;
  response.set_status(status);
  return Serialize(response);
}

}  // namespace

class Health::Check : public Reactor {
 public:
  explicit Check(Health& health) : health(health) {}

 protected:
  virtual void Answer(HealthCheckResponse::ServingStatus status) {
    status == HealthCheckResponse::SERVICE_UNKNOWN
        ? Finish(AtField("service",
                         absl::NotFoundError("is not one of the daemon's")))
        : Reply(Encode(status));
  }

  Health& health;

 private:
  void OnStart() final {
    HealthCheckRequest request;
    if (!grpc::SerializationTraits<HealthCheckRequest>::Deserialize(&input(),
                                                                    &request)
             .ok())
      return Finish(
          absl::InvalidArgumentError("is not a health check request"));
    if (!request.service().empty() && request.service() != health.name_)
      return Answer(HealthCheckResponse::SERVICE_UNKNOWN);
    Answer(health.closed_ ? HealthCheckResponse::NOT_SERVING
                          : HealthCheckResponse::SERVING);
  }
};

class Health::Watch final : public Check {
 public:
  using Check::Check;

  // It ends once its first message has gone and it has left `watches_`.
  void CountDown() {
    if (--steps_before_end_ == 0)
      Reply(Encode(HealthCheckResponse::NOT_SERVING));
  }

 private:
  void Answer(HealthCheckResponse::ServingStatus status) override {
    std::unique_lock lock(health.mutex_);
    if (health.closed_) return Reply(Encode(HealthCheckResponse::NOT_SERVING));
    if (health.watches_.size() >= kMostHealthWatches)
      return Finish(absl::ResourceExhaustedError(
          "too many callers are watching the daemon's health"));
    health.watches_.insert(this);
    lock.unlock();
    Write(Encode(status));
  }
  void OnWritten(bool /*ok*/) override { CountDown(); }
  void OnCancel() override {
    const std::lock_guard lock(health.mutex_);
    if (health.watches_.erase(this) > 0) CountDown();
  }

  std::atomic<int> steps_before_end_ = 2;
};

Health::Health(std::string name)
    : name_(std::move(name)),
      service_(*HealthCheckRequest::descriptor()->file()->service(0),
               {{"Check", [this] { return std::make_shared<Check>(*this); }},
                {"Watch", [this] { return std::make_shared<Watch>(*this); }}}) {
}

void Health::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (Watch* watch : std::exchange(watches_, {})) watch->CountDown();
}

}  // namespace physd::rpc
