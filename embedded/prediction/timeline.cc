#include "embedded/prediction/timeline.h"

#include <variant>

#include "server/sim/describe.h"

namespace physd::embedded {
namespace {

// A batch that fails here fails in the daemon too, or else the next update
// corrects this.
void TryBatch(server::Commands& commands, server::Model& model) {
  if (commands.empty()) return;
  server::Batch batch(model);
  server::CommandResults results;
  if (batch.Plan(commands, /*skip_missing=*/true).ok())
    batch.Commit(results).IgnoreError();
  commands.Clear();
}

}  // namespace

void Timeline::Rewind() {
  confirmed_.Rewind(present_);
  present_.model().TakeChanges();
  tick_ = confirmed_.tick();
  events_.BeginReplay();
}

// In the daemon too, what was queued earlier comes before an input that is
// still on its way.
server::Changes Timeline::Step(server::Simulation& simulation,
                               const server::Commands& more) const {
  const bool first = tick_ == confirmed_.tick();
  simulation.ApplyDueBatches();
  server::Commands commands;
  confirmed_.GuessInputs(tick_ + 1, commands);
  if (first && !confirmed_.exact()) inputs_.ListSteering(tick_, commands);
  TryBatch(commands, simulation.model());
  inputs_.ListFor(tick_ + 1, first, commands);
  commands.MergeFrom(more);
  TryBatch(commands, simulation.model());
  // A step that is refused leaves the world as it was, which is then the best
  // guess.
  simulation.Step(nullptr).status().IgnoreError();
  return simulation.model().TakeChanges();
}

// Two obstacles may seem to meet or part only because they are obstacles.
bool Timeline::IsPredicted(const server::TimedEvent& event) const {
  const auto* own = std::get_if<Event>(&event.what);
  return own != nullptr &&
         std::visit(
             [&](const auto& what) {
               if constexpr (requires { what.pair.body_a; }) {
                 return confirmed_.Predicts(what.pair.body_a) ||
                        confirmed_.Predicts(what.pair.body_b);
               } else {
                 return true;
               }
             },
             *own);
}

void Timeline::StepTo(uint64_t tick) {
  v1::Event message;
  while (tick_ < tick) {
    const server::Changes changes = Step(present_, {});
    ++tick_;
    for (const server::TimedEvent& event : changes.events) {
      if (!IsPredicted(event)) continue;
      message.Clear();
      server::Describe(event, &message);
      message.set_tick(tick_);
      events_.Predict(message);
    }
  }
}

server::IdSet<BodyId> Timeline::Preview(const server::Commands& input,
                                        PoseTable& poses) {
  preview_ = present_;
  const server::Changes changes = Step(preview_, input);
  poses.Fill(preview_.world());
  return changes.teleported;
}

}  // namespace physd::embedded
