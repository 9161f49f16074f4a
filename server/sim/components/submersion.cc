// How far a body is under water, as a component that only steps change.
#include "server/codec/fields.h"
#include "server/sim/components/component.h"

namespace physd::server {

static void Write(const Submersion& from, v1::Submersion* to) {
  PHYSD_SET(share);
  PHYSD_SET(depth);
  to->set_water(Number(from.water));
}

namespace {

class Submerged final : public Component {
 public:
  // It is output only, so a scene leaves it out.
  void Describe(const World& world, BodyId id, BodyDetail detail,
                v1::Body* message) const override {
    const Submersion submersion = *world.GetSubmersion(id);
    if (detail.filled_in && submersion != Submersion())
      Write(submersion, message->mutable_submersion());
  }

  std::span<const BodyId> ChangedInStep(const World& world) const override {
    return world.changed_submersions();
  }

  void WriteState(const World& world, BodyId id,
                  v1::Frame* frame) const override {
    v1::Submersion* message = frame->add_submersions();
    message->set_id(Number(id));
    Write(*world.GetSubmersion(id), message);
  }
};

}  // namespace

const Component* SubmersionComponent() {
  static const Submerged kSubmerged;
  return &kSubmerged;
}

}  // namespace physd::server
