#include "server/sim/profile.h"

#include <algorithm>

#include "server/codec/vectors.h"

namespace physd::server {

void AddStep(const StepProfile& step, double seconds, v1::Profile& sum) {
  sum.set_steps(sum.steps() + 1);
  sum.set_step_seconds(sum.step_seconds() + seconds);
  sum.set_slowest_step_seconds(std::max(sum.slowest_step_seconds(), seconds));
  sum.set_broad_phase_seconds(sum.broad_phase_seconds() +
                              step.broad_phase_seconds);
  sum.set_character_seconds(sum.character_seconds() + step.character_seconds);
  sum.set_narrow_phase_seconds(sum.narrow_phase_seconds() +
                               step.narrow_phase_seconds);
  sum.set_prepare_seconds(sum.prepare_seconds() + step.prepare_seconds);
  sum.set_solve_seconds(sum.solve_seconds() + step.solve_seconds);
  sum.set_write_back_seconds(sum.write_back_seconds() +
                             step.write_back_seconds);
  sum.set_sweep_seconds(sum.sweep_seconds() + step.sweep_seconds);
  sum.set_event_seconds(sum.event_seconds() + step.event_seconds);
  sum.set_sleep_seconds(sum.sleep_seconds() + step.sleep_seconds);
  sum.set_awake_bodies(step.awake_bodies);
  sum.set_pairs(step.pairs);
  sum.set_contacts(step.contacts);
  sum.set_joints(step.joints);
  sum.set_colors(step.colors);
  sum.set_direct_seconds(sum.direct_seconds() + step.direct_seconds);
  sum.set_direct_bodies(step.direct_bodies);
  sum.set_factorizations(step.factorizations);
  sum.set_substepped_bodies(step.substepped_bodies);
  sum.set_most_substeps(step.most_substeps);
}

void DescribeCostliestBodies(const Model& model, v1::Profile* profile) {
  constexpr size_t kMostBodies = 5;
  profile->clear_costliest_bodies();
  for (const BodyCost& cost : model.world().CostliestBodies(kMostBodies)) {
    v1::BodyCost* message = profile->add_costliest_bodies();
    message->set_id(Number(cost.id));
    message->set_name(model.Find(cost.id)->label.name);
    message->set_share(cost.share);
    message->set_pairs(cost.pairs);
    message->set_contacts(cost.contacts);
    message->set_joints(cost.joints);
  }
}

}  // namespace physd::server
