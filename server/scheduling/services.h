#ifndef PHYSD_SERVER_SCHEDULING_SERVICES_H_
#define PHYSD_SERVER_SCHEDULING_SERVICES_H_

#include <optional>
#include <string>
#include <string_view>

#include "server/durability/storage/store.h"
#include "server/scheduling/call.h"
#include "server/scheduling/memory_budget.h"
#include "server/scheduling/metrics.h"
#include "server/scheduling/scheduler.h"
#include "server/sim/context.h"

namespace physd::server {

// What the whole daemon may hold. Each has a flag, --max-NAME.
struct Capacity {
  int64_t worlds = 10'000;
  int64_t streams = 10'000;
  int64_t subscribers = 100'000;
  int64_t load_percent = 90;
  int64_t memory_mib = INT32_MAX;
  int64_t request_mib = 256;
};

struct HostOptions {
  int threads = 1;
  WarningLog log;
  server::Limits limits;
  Capacity capacity;
  std::optional<uint32_t> shard;
  // With none, no world is durable. It must outlive the host.
  storage::Store* store = nullptr;
};

// What all worlds share.
struct Services : HostOptions {
  explicit Services(HostOptions options);

  server::Context context(std::function<bool()> cancelled = [] {
    return false;
  }) const {
    return {shapes, limits, std::move(cancelled)};
  }

  // RESOURCE_EXHAUSTED or OK.
  absl::Status CheckLoad() const;
  absl::Status CheckStreams() const;
  absl::Status CheckSubscribers(int64_t more) const;

  // Parses a request within the limits on its decoded size and on memory. It
  // must be on an arena. Keep the reservation for as long as the request.
  absl::StatusOr<server::Reservation> Parse(std::string_view encoded,
                                            google::protobuf::Message& request);
  // Under pressure, refuses a large response, which may wait long to be read.
  absl::Status CheckResponse(const google::protobuf::Message& response);

  MemoryBudget memory{capacity.memory_mib};
  const std::shared_ptr<server::ShapeStore> shapes =
      std::make_shared<server::ShapeStore>();
  Metrics metrics;
  Lanes lanes{threads};

 private:
  void KeepTrimming();
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_SERVICES_H_
