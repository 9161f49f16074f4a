#include "clients/physctl/load/streams/stream.h"

#include <utility>

#include "clients/physctl/base/clock.h"

namespace physd::physctl::load {

Stream::Stream(ShardContext& context, const Client& connection,
               const DaemonClock& clock, std::span<const v1::World> worlds,
               bool watches)
    : context_(context),
      // Frames are measured as they travel.
      exchange_(
          connection.Exchange(worlds.front().name(), {.manage_shapes = false})),
      requests_(context),
      frames_(context, clock, watches ? worlds : worlds.first(0)) {
  if (watches) {
    v1::ExchangeRequest request;
    v1::WatchWorldsRequest& watch = *request.add_inputs()->mutable_watch();
    if (context.plan.compact) watch.mutable_precision();
    for (const v1::World& world : worlds) watch.add_worlds(world.name());
    exchange_.Send(request);
  }
  reader_ = std::jthread([this] { Read(); });
}

Stream::~Stream() { Close(); }

void Stream::Add(v1::Input input, double due) {
  // A message may have ten times as many.
  constexpr int kMostInputsInMessage = 1000;
  input.set_tag(requests_.Open(input, due));
  *unsent_.add_inputs() = std::move(input);
  unsent_dues_.push_back(due);
  if (unsent_.inputs_size() >= kMostInputsInMessage) Flush();
}

void Stream::Flush() {
  if (unsent_.inputs().empty()) return;
  context_.collector.Measure([&, now = Now()](Totals& totals) {
    for (const double due : unsent_dues_) totals.own_lateness.Add(now - due);
  });
  exchange_.Send(unsent_);
  unsent_.Clear();
  unsent_dues_.clear();
}

void Stream::Cancel() {
  cancelled_ = true;
  exchange_.Cancel();
}

void Stream::Close() {
  Cancel();
  reader_ = {};
}

void Stream::Read() {
  while (const std::optional<v1::Output> output = exchange_.Next()) {
    const double now = Now();
    const v1::Reply& reply = output->reply();
    const absl::Status status(static_cast<absl::StatusCode>(reply.code()),
                              reply.message());
    if (output->has_frame()) {
      frames_.Take(output->frame(), now);
      requests_.Take(output->frame(), now);
    } else if (reply.tag() == 0 || absl::IsUnavailable(status)) {
      // This answers the first subscription, or the daemon is stopping.
      context_.failure.Note(status);
    } else {
      requests_.Take(reply, now);
    }
  }
  if (cancelled_) return;
  context_.failure.Note(exchange_.status().ok()
                            ? absl::UnavailableError("a stream ended")
                            : exchange_.status());
}

}  // namespace physd::physctl::load
