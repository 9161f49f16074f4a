// The contents of frames. Their headers are the runtime's. With no view, a
// frame is of the whole world.
#ifndef PHYSD_SERVER_SCENE_FRAMES_H_
#define PHYSD_SERVER_SCENE_FRAMES_H_

#include <string>

#include "physd/v1/frame.pb.h"
#include "server/scene/changes.h"
#include "server/scene/model.h"
#include "server/scene/poses.h"
#include "server/scene/view.h"

namespace physd::scene {

// `changes` must reach up to the model's present state.
void WriteChanges(const Model& model, const View* view, const Changes& changes,
                  const PoseFormat& format, v1::Frame* frame);

// Appends all that is in view to a serialised Frame, a piece at a time, since
// the message would be several times the size of its bytes.
void AppendWholeWorld(const Model& model, const View* view, std::string& frame);

}  // namespace physd::scene

#endif  // PHYSD_SERVER_SCENE_FRAMES_H_
