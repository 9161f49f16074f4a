#include "server/service/daemon_calls.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "server/codec/field_paths.h"
#include "server/hosting/mailbox.h"
#include "server/hosting/registry.h"
#include "server/scheduling/admission.h"
#include "server/scheduling/memory_budget.h"
#include "server/scheduling/metrics.h"
#include "server/scheduling/services.h"
#include "server/sim/listing.h"
#include "server/streaming/packets.h"

namespace physd::server {
namespace {

// Serves the call on the thread that takes no steps.
void ServeStatus(Hosting& hosting, const google::protobuf::Message& request,
                 const Call& call, std::function<absl::Status()> serve) {
  hosting.services.lanes.status().RunSoon(
      [&request, finish = call.finish, serve = std::move(serve)] {
        const absl::Status known = RefuseUnknownFields(request);
        finish(known.ok() ? serve() : known);
      });
}

// A page's token is the name that it starts at.
absl::Status ListWorlds(const Registry& registry,
                        const v1::ListWorldsRequest& request,
                        std::string_view prefix,
                        v1::ListWorldsResponse& response) {
  const absl::StatusOr<int> size = PageSize(request.page_size());
  if (!size.ok()) return size.status();
  response.set_next_page_token(request.page_token());
  const auto page = registry.List(prefix, request.labels(),
                                  *response.mutable_next_page_token(), *size);
  if (!page.ok()) return page.status();
  size_t bytes = 0;
  for (const std::shared_ptr<Mailbox>& mailbox : *page) {
    if (bytes > kMostMessageBytes) {
      response.set_next_page_token(mailbox->options().name);
      break;
    }
    v1::World& world = *response.add_worlds();
    mailbox->summary().Describe(&world);
    bytes += world.ByteSizeLong();
  }
  return absl::OkStatus();
}

absl::Status DescribeDaemon(const Hosting& hosting, v1::Daemon* daemon) {
  const Services& services = hosting.services;
  daemon->set_version(PHYSD_VERSION);
  if (services.shard) daemon->set_shard(*services.shard);
  daemon->set_refusal(std::string(hosting.lifecycle.CheckRoom().message()));
  daemon->set_draining(services.admission.draining());
  daemon->set_world_count(
      static_cast<int>(services.admission[Admission::kWorlds]));
  daemon->set_threads(services.threads);
  daemon->set_load(services.admission.load());
  daemon->set_cpu_seconds(ProcessCpuSeconds());
  daemon->set_resident_bytes(ResidentBytes());
  daemon->set_timely_ticks(
      static_cast<uint64_t>(services.metrics.timely_ticks.Value()));
  daemon->set_late_ticks(
      static_cast<uint64_t>(services.metrics.late_ticks.Value()));
  return absl::OkStatus();
}

}  // namespace

void Handle(Hosting& hosting, const v1::ListWorldsRequest& request,
            v1::ListWorldsResponse& response, const Call& call) {
  ServeStatus(hosting, request, call, [&, prefix = call.prefix] {
    return ListWorlds(hosting.registry, request, prefix, response);
  });
}

void Handle(Hosting& hosting, const v1::GetDaemonRequest& request,
            v1::GetDaemonResponse& response, const Call& call) {
  ServeStatus(hosting, request, call, [&] {
    return DescribeDaemon(hosting, response.mutable_daemon());
  });
}

void Handle(Hosting& hosting, const v1::DrainDaemonRequest& request,
            v1::DrainDaemonResponse& response, const Call& call) {
  ServeStatus(hosting, request, call, [&] {
    hosting.services.admission.set_draining(!request.undo());
    return DescribeDaemon(hosting, response.mutable_daemon());
  });
}

}  // namespace physd::server
