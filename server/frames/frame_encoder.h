// The contents of frames. Their headers are the runtime's. With no filter, a
// frame is of the whole world.
#ifndef PHYSD_SERVER_FRAMES_FRAME_ENCODER_H_
#define PHYSD_SERVER_FRAMES_FRAME_ENCODER_H_

#include <string>

#include "physd/v1/frame.pb.h"
#include "server/frames/interest_filter.h"
#include "server/frames/pose_encoder.h"
#include "server/sim/changes.h"
#include "server/sim/model.h"

namespace physd::server {

// `changes` must reach up to the model's present state.
void WriteChanges(const Model& model, const InterestFilter* filter,
                  const Changes& changes, const PoseFormat& format,
                  v1::Frame* frame);

// Appends all that it sees to a serialised Frame, a piece at a time, since
// the message would be several times the size of its bytes.
void AppendWholeWorld(const Model& model, const InterestFilter* filter,
                      std::string& frame);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_FRAME_ENCODER_H_
