// Attachments, as a component of bodies.
#include <variant>

#include "physd/validation.h"
#include "server/codec/fields.h"
#include "server/sim/components/component.h"

namespace physd::server {

template <>
void Take(const v1::Attachment& from, Attachment& to) {
  PHYSD_TAKE(parent);
}

static AttachmentState Read(const v1::AttachmentState& from) {
  return {
      from.has_offset() ? std::optional(ReadPose(from.offset())) : std::nullopt,
      ReadPose(from.target()), from.ticks()};
}

static void Write(const AttachmentState& from, v1::AttachmentState* to) {
  if (from.offset) WritePose(*from.offset, to->mutable_offset());
  if (from.ticks > 0) WritePose(from.target, to->mutable_target());
  PHYSD_SET(ticks);
}

namespace {

// Its commands are the kinematic targets.
class Attached final : public Component {
 public:
  absl::Status ReadSettings(const v1::Body& from,
                            BodyProperties& to) const override {
    if (from.has_attachment() && !from.has_type())
      to.type = BodyType::kKinematic;
    PHYSD_TAKE(attachment);
    return absl::OkStatus();
  }

  void WriteSettings(const BodyProperties& from, v1::Body* to) const override {
    if (from.attachment)
      to->mutable_attachment()->set_parent(Number(from.attachment->parent));
  }

  absl::Status PlanState(const v1::Body& message,
                         const BodyProperties& properties,
                         const Overlay& overlay,
                         std::vector<BodyEdit>& edits) const override {
    if (!message.has_attachment_state()) return absl::OkStatus();
    if (!properties.attachment)
      return InvalidField("attachment_state", "needs an attachment");
    const AttachmentState state = Read(message.attachment_state());
    PHYSD_RETURN_IF_ERROR(InField("attachment_state",
                                  Validate(state, overlay.settings().planar)));
    edits.emplace_back([state](Model& model, BodyId id) {
      return model.Place(id).SetAttachmentState(id, state);
    });
    return absl::OkStatus();
  }

  void Describe(const World& world, BodyId id, BodyDetail /*detail*/,
                v1::Body* message) const override {
    if (message->has_attachment())
      Write(*world.GetAttachmentState(id), message->mutable_attachment_state());
  }

  std::span<const BodyId> ChangedInStep(const World& world) const override {
    return world.changed_attachments();
  }

  void WriteState(const World& world, BodyId id,
                  v1::Frame* frame) const override {
    const absl::StatusOr<AttachmentState> state = world.GetAttachmentState(id);
    if (!state.ok()) return;
    v1::AttachmentState* message = frame->add_attachments();
    message->set_id(Number(id));
    Write(*state, message);
  }
};

}  // namespace

const Component* AttachmentComponent() {
  static const Attached kAttached;
  return &kAttached;
}

}  // namespace physd::server
