// The contents of frames. Their headers are the runtime's. With no view, a
// frame is of the whole world.
#ifndef PHYSD_SERVER_FRAMES_FRAMES_H_
#define PHYSD_SERVER_FRAMES_FRAMES_H_

#include <string>

#include "physd/v1/frame.pb.h"
#include "server/frames/poses.h"
#include "server/frames/view.h"
#include "server/sim/changes.h"
#include "server/sim/model.h"

namespace physd::server {

// `changes` must reach up to the model's present state.
void WriteChanges(const Model& model, const View* view, const Changes& changes,
                  const PoseFormat& format, v1::Frame* frame);

// Appends all that is in view to a serialised Frame, a piece at a time, since
// the message would be several times the size of its bytes.
void AppendWholeWorld(const Model& model, const View* view, std::string& frame);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_FRAMES_H_
