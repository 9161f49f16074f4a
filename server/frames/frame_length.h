// Estimates of the length of serialised frames, which err high as those of
// sim/footprint.h do.
#ifndef PHYSD_SERVER_FRAMES_FRAME_LENGTH_H_
#define PHYSD_SERVER_FRAMES_FRAME_LENGTH_H_

#include <cstddef>

#include "server/frames/interest_filter.h"
#include "server/sim/changes.h"
#include "server/sim/model.h"

namespace physd::server {

size_t WholeWorldLength(const Model& model,
                        const InterestFilter* filter = nullptr);
// Without the poses, which are a small part of what their bodies take.
size_t FrameLength(const Model& model, const Changes& changes);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_FRAME_LENGTH_H_
