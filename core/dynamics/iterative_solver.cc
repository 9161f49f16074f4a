#include "core/dynamics/iterative_solver.h"

#include <array>

namespace physd::internal {

namespace {

// How much work a thread takes at once: some microseconds' worth.
constexpr size_t kConstraintsPerTask = 512;
constexpr size_t kLeastConstraintsToShare = 128;

// Each worker gets as many tasks, so that it has the same blocks in every pass.
size_t TaskCount(size_t constraints, const WorkerGroup& workers) {
  if (workers.size() == 1 || constraints < kLeastConstraintsToShare) return 1;
  return workers.size() *
         (1 + constraints / (kConstraintsPerTask * workers.size()));
}

}  // namespace

void IterativeSolver::Prepare(const SolverContext& context, size_t body_count,
                              std::span<ListedManifold> manifolds,
                              std::span<const ListedJoint> joints,
                              ResultSink results, WorkerGroup& workers) {
  context_ = &context;
  results_ = results;
  contact_kernels_ = context.kernels.contacts;
  joint_kernels_ = context.kernels.joints;
  schedule_.Build(hubs_.Take(context, body_count, manifolds), joints,
                  contact_kernels_->lanes, *joint_kernels_);
  joint_blocks_ = blocks_.Restart(schedule_.joint_lines()).data();
  schedule_.PlaceContacts(context.contact_block_lines, *contact_kernels_,
                          blocks_);
  schedule_.JoinStages(workers.size() == 1 ? SIZE_MAX
                                           : kLeastConstraintsToShare /
                                                 contact_kernels_->lanes);
  RunColors(Pass::kPrepare, workers);
}

void IterativeSolver::RunShare(Pass pass, const Schedule::Stage& stage,
                               const Share& share, int worker) {
  // With several threads, the batches after these may be another's.
  const auto part = [&]<typename Batch>(std::span<const Batch> batches,
                                        size_t first,
                                        size_t count) -> Batches<Batch> {
    if (share.count == 1) return {batches.subspan(first), count};
    const size_t skipped = count * share.begin / share.count;
    return Batches<Batch>::Only(batches.subspan(
        first + skipped, count * share.end / share.count - skipped));
  };
  const auto joints = part(schedule_.joint_batches(), stage.first_joint_batch,
                           stage.joint_batches);
  const auto contacts = part(schedule_.contact_batches(),
                             stage.first_contact_batch, stage.contact_batches);
  SolverResults& results = results_.Of(worker);
  if (stage.narrow)
    return RunNarrow(pass, joints.known.first(joints.count),
                     contacts.known.first(contacts.count), results);
  if (joints.count > 0)
    joint_kernels_->run(pass, *context_, joints, joint_blocks_, results);
  if (contacts.count > 0)
    contact_kernels_->run(pass, *context_, contacts, results);
}

void IterativeSolver::RunNarrow(Pass pass, std::span<const JointBatch> joints,
                                std::span<const ContactBatch> contacts,
                                SolverResults& results) {
  std::array<CacheLine, kMostBlockLines> block = {};
  const auto at_full_width = [&](CacheLine* stored, size_t lines, auto run) {
    if (pass != Pass::kPrepare)
      contact_kernels_->widen(stored, lines, block.data());
    run();
    contact_kernels_->narrow(block.data(), lines, stored);
  };
  for (const JointBatch& batch : joints) {
    const JointBatch alone = {batch.joints};
    at_full_width(joint_blocks_ + batch.first_line,
                  joint_kernels_->LinesFor(batch.joints[0]), [&] {
                    joint_kernels_->run(pass, *context_, {{&alone, 1}, 1},
                                        block.data(), results);
                  });
  }
  for (const ContactBatch& batch : contacts) {
    ContactBatch alone = batch;
    alone.block = block.data();
    at_full_width(batch.block, context_->contact_block_lines, [&] {
      contact_kernels_->run(pass, *context_, {{&alone, 1}, 1}, results);
    });
  }
}

void IterativeSolver::RunColors(Pass pass, WorkerGroup& workers) {
  hubs_.Run(pass, results_.Of(0));
  for (const Schedule::Stage& stage : schedule_.stages()) {
    const size_t batches = stage.joint_batches + stage.contact_batches;
    const size_t tasks =
        stage.serial ? 1
                     : TaskCount(batches * contact_kernels_->lanes, workers);
    if (tasks == 1) {
      RunShare(pass, stage, {0, 1, 1}, 0);
      continue;
    }
    workers.ForEach(tasks, 1, [&](size_t begin, size_t end, int worker) {
      RunShare(pass, stage, {begin, end, tasks}, worker);
    });
  }
}

}  // namespace physd::internal
