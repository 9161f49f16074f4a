// The contents of frames. Their headers are the runtime's.
#ifndef PHYSD_SERVER_SCENE_FRAMES_H_
#define PHYSD_SERVER_SCENE_FRAMES_H_

#include <string>

#include "physd/v1/frame.pb.h"
#include "server/scene/changes.h"
#include "server/scene/model.h"

namespace physd::scene {

// `changes` must reach up to the model's present state.
void WriteChanges(const Model& model, const Changes& changes, bool velocities,
                  v1::Frame* frame);

// Appends the whole world to a serialised Frame, a piece at a time, since the
// message would be several times the size of its bytes.
void AppendWholeWorld(const Model& model, std::string& frame);

}  // namespace physd::scene

#endif  // PHYSD_SERVER_SCENE_FRAMES_H_
