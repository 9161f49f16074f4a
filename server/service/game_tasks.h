// The two things that a game does in every tick. Unary calls and Exchange
// streams share these tasks. Each request and response must outlive its task's
// call.
#ifndef PHYSD_SERVER_SERVICE_GAME_TASKS_H_
#define PHYSD_SERVER_SERVICE_GAME_TASKS_H_

#include <functional>

#include "physd/v1/command.pb.h"
#include "physd/v1/query.pb.h"
#include "server/scheduling/services.h"
#include "server/service/dispatch.h"

namespace physd::server {

// If it `may_wait`, a small batch is left for the next tick's turn.
WorldTask BatchTask(const v1::ApplyCommandsRequest& request,
                    v1::ApplyCommandsResponse& response, bool may_wait);

// `cancelled` ends it between two queries.
WorldTask QueryTask(const v1::QueryWorldRequest& request,
                    v1::QueryWorldResponse& response, Services& services,
                    std::function<bool()> cancelled);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_GAME_TASKS_H_
