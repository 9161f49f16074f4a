#include "clients/physctl/load/traffic/senders.h"

#include <utility>

#include "clients/physctl/load/traffic/wake_commands.h"

namespace physd::physctl::load {

Senders::Senders(ShardContext& context, std::span<const v1::World> worlds,
                 StreamSet& streams, std::span<const uint64_t> movers,
                 const Timetable& times, bool fresh) {
  if (context.plan.recording) {
    replayer_.emplace(context, worlds, streams, times, fresh);
    Spawn(
        [this](const std::stop_token& stop) { replayer_->StartPasses(stop); });
    Spawn([this](const std::stop_token& stop) { replayer_->SendInputs(stop); });
    return;
  }
  Spawn([worlds, &streams, movers, rate = context.plan.commands_per_second,
         end = times.end](const std::stop_token& stop) {
    SendWakeCommands(worlds, streams, movers, rate, end, stop);
  });
}

void Senders::Stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void Senders::Spawn(std::function<void(const std::stop_token&)> send) {
  ++running_;
  threads_.emplace_back(
      [this, send = std::move(send)](const std::stop_token& stop) {
        send(stop);
        --running_;
      });
}

}  // namespace physd::physctl::load
