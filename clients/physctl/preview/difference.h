#ifndef PHYSD_CLIENTS_PHYSCTL_PREVIEW_DIFFERENCE_H_
#define PHYSD_CLIENTS_PHYSCTL_PREVIEW_DIFFERENCE_H_

#include <optional>
#include <string>

#include "physd/mirror.h"
#include "physd/v1/command.pb.h"
#include "physd/v1/scene.pb.h"

namespace physd::physctl::preview {

// What has changed that no command can change, if anything has.
std::optional<std::string> FixedChange(const v1::Scene& before,
                                       const v1::Scene& after);

// The batch that brings `world` from one scene to the next, by id. A body or
// joint that has gone from the world comes back only if it was edited.
v1::ApplyCommandsRequest Difference(const v1::Scene& before,
                                    const v1::Scene& after,
                                    const Mirror& world);

}  // namespace physd::physctl::preview

#endif  // PHYSD_CLIENTS_PHYSCTL_PREVIEW_DIFFERENCE_H_
