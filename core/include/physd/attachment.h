#ifndef PHYSD_ATTACHMENT_H_
#define PHYSD_ATTACHMENT_H_

#include <optional>

#include "physd/ids.h"
#include "physd/vector.h"

namespace physd {

// Makes a kinematic body follow another body, within the same tick. It never
// meets that body, or anything else that is attached to it.
struct Attachment {
  // While there is no such body, this one stays where it is.
  BodyId parent{};

  bool operator==(const Attachment&) const = default;
};

// Where an attached body is in its parent's frame. World::SetKinematicTarget
// moves this offset.
struct AttachmentState {
  // Absent means where the body is, once the parent exists.
  std::optional<Pose> offset;
  // Where the offset is going, if any steps are left of that.
  Pose target;
  int ticks = 0;

  bool operator==(const AttachmentState&) const = default;
};

}  // namespace physd

#endif  // PHYSD_ATTACHMENT_H_
