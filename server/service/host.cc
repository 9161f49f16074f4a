#include "server/service/host.h"

#include <cstddef>
#include <future>
#include <vector>

#include "server/base/errors.h"
#include "server/base/names.h"
#include "server/codec/field_paths.h"
#include "server/hosting/hosted_world.h"
#include "server/hosting/startup.h"
#include "server/service/watch.h"

namespace physd::server {

absl::Status Host::Recover() {
  return RecoverWorlds(hosting_.services, hosting_.registry,
                       hosting_.lifecycle);
}

void Host::Close() {
  calls_.Cancel();
  const std::vector<std::future<void>> stored = hosting_.lifecycle.CloseAll();
  hosting_.streams.EndAll(Stopping());
  for (const std::future<void>& world : stored) world.wait();
  calls_.WaitUntilFinished();
}

absl::StatusOr<std::shared_ptr<Outbox>> Host::NewOutbox(StreamWriter& writer) {
  // About what gRPC and the outbox hold for a stream whose reader is slow.
  constexpr size_t kStreamBytes = size_t{256} << 10;
  PHYSD_RETURN_IF_ERROR(services().admission.CheckStream());
  PHYSD_RETURN_IF_ERROR(
      services().limits.Reserve("the stream", kStreamBytes).status());
  auto outbox = std::make_shared<Outbox>(writer, services());
  outbox->StartHeartbeats();
  return outbox;
}

absl::StatusOr<std::shared_ptr<Outbox>> Host::Stream(
    const v1::WatchWorldsRequest& request, StreamWriter& writer) {
  absl::StatusOr<std::shared_ptr<Outbox>> outbox = NewOutbox(writer);
  if (!outbox.ok()) return outbox;
  const absl::StatusOr<Watch> watch = Watch::Plan(hosting_, request, **outbox);
  if (!watch.ok()) return watch.status();
  watch->Start(**outbox, /*ordered=*/false);
  EndAtClose(*outbox);
  return outbox;
}

absl::StatusOr<std::shared_ptr<Outbox>> Host::Stream(
    const v1::RecordWorldRequest& request, StreamWriter& writer) {
  PHYSD_RETURN_IF_ERROR(RefuseUnknownFields(request));
  const auto mailbox = hosting_.registry.Find({"world", request.world()});
  if (!mailbox.ok()) return mailbox.status();
  absl::StatusOr<std::shared_ptr<Outbox>> outbox = NewOutbox(writer);
  if (!outbox.ok()) return outbox;
  (*mailbox)->Post(
      {.activity = Activity::kPublish, .walks_world = true},
      [subscription = Subscribe(*mailbox, **outbox)](HostedWorld& world) {
        world.streams().Record(subscription, world.open());
      });
  EndAtClose(*outbox);
  return outbox;
}

absl::StatusOr<std::shared_ptr<ExchangeSession>> Host::StartExchange(
    const Grant& grant, StreamWriter& writer, std::function<void()> read) {
  const absl::StatusOr<std::shared_ptr<Outbox>> outbox = NewOutbox(writer);
  if (!outbox.ok()) return outbox.status();
  return std::make_shared<ExchangeSession>(hosting_, grant, *outbox,
                                           std::move(read));
}

}  // namespace physd::server
