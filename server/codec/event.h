#ifndef PHYSD_SERVER_CODEC_EVENT_H_
#define PHYSD_SERVER_CODEC_EVENT_H_

#include "physd/events.h"
#include "physd/v1/event.pb.h"

namespace physd::server {

void Write(const Touch& from, v1::Contact* to);
// Leaves `to` as it is for a kind that belongs to a component of bodies.
void Write(const Event& from, v1::Event* to);

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_EVENT_H_
