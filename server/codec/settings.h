// See fields.h for what ReadInto and Write do.
#ifndef PHYSD_SERVER_CODEC_SETTINGS_H_
#define PHYSD_SERVER_CODEC_SETTINGS_H_

#include "absl/status/status.h"
#include "physd/settings.h"
#include "physd/v1/scene.pb.h"
#include "physd/v1/settings.pb.h"
#include "physd/world.h"

namespace physd::server {

absl::Status ReadInto(const v1::WorldSettings& from, WorldSettings& to);
void Write(const WorldSettings& from, v1::WorldSettings* to);

Progress Read(const v1::Progress& from);
void Write(const Progress& from, v1::Progress* to);

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_SETTINGS_H_
