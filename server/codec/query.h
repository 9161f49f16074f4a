#ifndef PHYSD_SERVER_CODEC_QUERY_H_
#define PHYSD_SERVER_CODEC_QUERY_H_

#include "physd/queries.h"
#include "physd/v1/query.pb.h"

namespace physd::server {

QueryFilter Read(const v1::QueryFilter& message);
void Write(const QueryHit& hit, v1::QueryHit* message);

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_QUERY_H_
