#include "server/transport/gate/gate.h"

#include <utility>

#include "server/scheduling/work_class.h"
#include "server/service/host.h"

namespace physd::gate {

Gate::Gate(server::Host& host, const access::Tokens& tokens)
    : host_(host),
      tokens_(tokens),
      metrics_(host.services().log),
      uploads_(host.services().capacity, metrics_) {}

void Gate::WhenParsable(size_t bytes, std::function<void()> work) const {
  const server::Seconds expected = server::TimeToParse(bytes);
  if (server::IsShort(expected)) return work();
  host_.services().lanes[server::LaneFor(expected)].RunSoon(std::move(work));
}

}  // namespace physd::gate
