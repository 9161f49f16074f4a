#include "core/dynamics/direct/direct_blocks.h"

#include <algorithm>

namespace physd::internal {

static_assert(kFieldsInRow * sizeof(float) == sizeof(CacheLine));

size_t DirectBlocks::BatchJoints(std::span<const ListedJoint> joints) {
  joint_batches_.clear();
  size_t lines = 0;
  while (!joints.empty()) {
    size_t count = std::min(joint_kernels_->lanes, joints.size());
    while (joints[count - 1].program != joints[0].program) --count;
    joint_batches_.push_back({joints.first(count), lines});
    size_t rows = 1;
    for (const JointPart& part : context_->state->joints[joints[0].joint].parts)
      rows += RowsOfPart(part.code);
    lines += joint_kernels_->LinesFor(joints[0]) + rows * joint_kernels_->lanes;
    joints = joints.subspan(count);
  }
  return lines;
}

size_t DirectBlocks::BatchManifolds(std::span<const ListedManifold> manifolds,
                                    size_t lines) {
  contact_batches_.clear();
  while (!manifolds.empty()) {
    size_t count = std::min(contact_kernels_->lanes, manifolds.size());
    while (manifolds[count - 1].ground() != manifolds[0].ground()) --count;
    contact_batches_.push_back({manifolds.first(count), manifolds[0].ground()});
    manifolds = manifolds.subspan(count);
  }
  if (contact_batches_.empty()) return lines;
  first_contact_line_ = lines;
  first_contact_row_line_ =
      lines + contact_batches_.size() * context_->contact_block_lines;
  return first_contact_row_line_ +
         contact_batches_.size() * kManifoldRows * contact_kernels_->lanes;
}

void DirectBlocks::MakeViews() {
  const auto add = [&](CacheLine* rows, size_t count,
                       std::vector<RowView>& views) {
    for (size_t lane = 0; lane < count; ++lane)
      views.emplace_back(reinterpret_cast<float*>(rows) + lane,
                         joint_kernels_->lanes);
  };
  joint_views_.clear();
  for (const JointBatch& batch : joint_batches_)
    add(JointRows(batch), batch.joints.size(), joint_views_);
  manifold_views_.clear();
  for (size_t i = 0; i < contact_batches_.size(); ++i)
    add(ContactRows(i), contact_batches_[i].manifolds.size(), manifold_views_);
}

void DirectBlocks::Run(Pass pass, SolverResults& results) {
  if (!joint_batches_.empty())
    joint_kernels_->run(pass, *context_,
                        Batches<JointBatch>::Only(joint_batches_),
                        lines_.data(), results);
  if (!contact_batches_.empty())
    contact_kernels_->run(pass, *context_,
                          Batches<ContactBatch>::Only(contact_batches_),
                          results);
}

void DirectBlocks::Prepare(const SolverContext& context,
                           const DirectSystem& system) {
  context_ = &context;
  contact_kernels_ = context.kernels.contacts;
  joint_kernels_ = context.kernels.joints;
  const size_t lines =
      BatchManifolds(system.manifolds, BatchJoints(system.joints));
  if (lines > lines_.size()) lines_.resize(lines);
  for (size_t i = 0; i < contact_batches_.size(); ++i)
    contact_batches_[i].block =
        &lines_[first_contact_line_ + i * context.contact_block_lines];
  MakeViews();
  SolverResults none;
  Run(Pass::kPrepare, none);
  WriteRows(RowStage::kFirst);
}

bool DirectBlocks::WriteRows(RowStage stage) {
  bool any = false;
  if (stage != RowStage::kBounce) {
    for (const JointBatch& batch : joint_batches_) {
      any |= joint_kernels_->write_rows(
          stage, *context_, &lines_[batch.first_line], JointRows(batch));
    }
  }
  for (size_t i = 0; i < contact_batches_.size(); ++i)
    any |= contact_kernels_->write_rows(
        stage, *context_, contact_batches_[i].block, ContactRows(i));
  return any;
}

void DirectBlocks::ReadRows(RowStage stage) {
  for (const JointBatch& batch : joint_batches_)
    joint_kernels_->read_rows(stage, JointRows(batch),
                              &lines_[batch.first_line]);
  for (size_t i = 0; i < contact_batches_.size(); ++i)
    contact_kernels_->read_rows(stage, ContactRows(i),
                                contact_batches_[i].block);
}

void DirectBlocks::Finish(SolverResults& results) {
  Run(Pass::kFinish, results);
}

}  // namespace physd::internal
