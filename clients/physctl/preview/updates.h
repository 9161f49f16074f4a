// Each returns the update that turns one definition into another, or nothing if
// they are equal. Fields that are equal are left out, so they stay as they are
// now.
#ifndef PHYSD_CLIENTS_PHYSCTL_PREVIEW_UPDATES_H_
#define PHYSD_CLIENTS_PHYSCTL_PREVIEW_UPDATES_H_

#include <optional>

#include "physd/v1/command.pb.h"

namespace physd::physctl::preview {

// It passes over colliders. A new pose starts the body's motion afresh.
std::optional<v1::Command> UpdateOf(const v1::Body& before,
                                    const v1::Body& after);
std::optional<v1::Command> UpdateOf(const v1::Collider& before,
                                    const v1::Collider& after);
std::optional<v1::Command> UpdateOf(const v1::Joint& before,
                                    const v1::Joint& after);
std::optional<v1::Command> UpdateOf(const v1::WorldSettings& before,
                                    const v1::WorldSettings& after);

}  // namespace physd::physctl::preview

#endif  // PHYSD_CLIENTS_PHYSCTL_PREVIEW_UPDATES_H_
