#ifndef PHYSD_SERVER_SCHEDULING_SERVICES_H_
#define PHYSD_SERVER_SCHEDULING_SERVICES_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/message.h"
#include "server/base/limits.h"
#include "server/base/memory_limit.h"
#include "server/scheduling/admission.h"
#include "server/scheduling/call.h"
#include "server/scheduling/lanes.h"
#include "server/scheduling/memory_budget.h"
#include "server/scheduling/metrics.h"
#include "server/scheduling/tick_phases.h"
#include "server/sim/context.h"
#include "server/sim/shape_store.h"

namespace physd::storage {
class Store;
}  // namespace physd::storage

namespace physd::server {

struct HostOptions {
  int threads = 1;
  WarningLog log;
  Limits limits;
  Capacity capacity;
  std::optional<uint32_t> shard;
  // With none, no world is durable. It must outlive the host.
  storage::Store* store = nullptr;
};

// What all worlds share.
struct Services : HostOptions {
  explicit Services(HostOptions options);

  Context context(std::function<bool()> cancelled = [] {
    return false;
  }) const {
    return {shapes, limits, std::move(cancelled)};
  }

  // Tells the operator something about a world.
  void Log(const std::string& world, const std::string& text) const {
    log(absl::StrCat("world ", world, ": ", text));
  }

  // Parses a request within the limits on its decoded size and on memory. It
  // must be on an arena. Keep the reservation for as long as the request.
  absl::StatusOr<Reservation> Parse(std::string_view encoded,
                                    google::protobuf::Message& request);
  // Under pressure, refuses a large response, which may wait long to be read.
  absl::Status CheckResponse(const google::protobuf::Message& response);

  MemoryBudget memory{capacity.memory_mib};
  const std::shared_ptr<ShapeStore> shapes = std::make_shared<ShapeStore>();
  Admission admission{capacity, threads};
  Metrics metrics{admission};
  TickPhases phases{threads};
  Lanes lanes{threads};

 private:
  void KeepTrimming();
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_SERVICES_H_
