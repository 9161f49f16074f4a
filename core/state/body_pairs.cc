#include "core/state/body_pairs.h"

#include <algorithm>

namespace physd::internal {
namespace {

// What the body is attached to in the end, or the body itself. The limit also
// ends a ring of attachments.
BodyId RootOf(const State& state, uint32_t body) {
  constexpr int kMostLinks = 64;
  BodyId root = state.bodies[body].id;
  for (int link = 0; link < kMostLinks && body != kWorldBody; ++link) {
    const std::optional<Attachment>& attachment =
        state.body_details[body].properties->attachment;
    if (!attachment) break;
    root = attachment->parent;
    body = state.BodyOrWorld(root);
  }
  return root;
}

}  // namespace

bool IgnoreEachOther(const State& state, uint32_t a, uint32_t b) {
  const BodyProperties& of_a = *state.body_details[a].properties;
  const BodyProperties& of_b = *state.body_details[b].properties;
  return (of_a.group != 0 && of_a.group == of_b.group) ||
         std::ranges::count(of_a.ignored_bodies, state.bodies[b].id) > 0 ||
         std::ranges::count(of_b.ignored_bodies, state.bodies[a].id) > 0 ||
         ((of_a.attachment || of_b.attachment) &&
          RootOf(state, a) == RootOf(state, b));
}

}  // namespace physd::internal
