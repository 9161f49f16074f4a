#ifndef PHYSD_SERVER_SERVICE_QUERY_JOB_H_
#define PHYSD_SERVER_SERVICE_QUERY_JOB_H_

#include <functional>

#include "physd/v1/query.pb.h"
#include "server/hosting/mailbox.h"

namespace physd::server {

using TakeAnswers = std::function<void(HostedWorld&, const absl::Status&,
                                       v1::QueryWorldResponse)>;

// A request's size says little of what its queries cost. So they are tried on a
// prompt thread, and begin again in the background if they take long.
Mailbox::Job QueryJob(const v1::QueryWorldRequest& request,
                      std::function<bool()> cancelled, const TakeAnswers& take);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_QUERY_JOB_H_
