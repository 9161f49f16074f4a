#include "server/sim/listing.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/codec/vectors.h"
#include "server/sim/commands/edit.h"
#include "server/sim/describe.h"

namespace physd::server {
namespace {

// With these, a response stays under 4 MiB.
constexpr int kLongestPage = 1000;
constexpr size_t kMostPageBytes = size_t{3} << 20;

// A page's token is the id that it starts at.
template <typename Request, typename Id, typename Message>
absl::Status ListPage(const Model& model, const Request& request,
                      const std::vector<Id>& ids,
                      void (*describe)(const Model&, Id, Message*),
                      google::protobuf::RepeatedPtrField<Message>& page,
                      std::string& next_token) {
  const absl::StatusOr<int> size = PageSize(request.page_size());
  if (!size.ok()) return size.status();
  uint64_t first = 0;
  if (!request.page_token().empty() &&
      !absl::SimpleAtoi(request.page_token(), &first)) {
    return InvalidField("page_token", "is not from this call");
  }
  size_t bytes = 0;
  auto next = std::ranges::lower_bound(ids, Id{first});
  while (next != ids.end() && page.size() < *size) {
    Message* message = page.Add();
    describe(model, *next, message);
    bytes += message->ByteSizeLong();
    if (bytes > kMostPageBytes && page.size() > 1) {
      page.RemoveLast();
      break;
    }
    ++next;
  }
  if (next != ids.end()) next_token = absl::StrCat(Number(*next));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<int> PageSize(int requested) {
  if (requested < 0) {
    return InvalidField("page_size", "must be at least 0, but is ", requested);
  }
  return requested == 0 ? kLongestPage : std::min(requested, kLongestPage);
}

absl::Status Answer(const Model& model, const v1::GetBodyRequest& request,
                    v1::GetBodyResponse& response) {
  const BodyId id{request.id()};
  if (!model.world().Contains(id)) return Missing("id", id);
  response.set_tick(model.world().tick());
  DescribeWithColliders(model, id, response.mutable_body());
  return absl::OkStatus();
}

absl::Status Answer(const Model& model, const v1::ListBodiesRequest& request,
                    v1::ListBodiesResponse& response) {
  response.set_tick(model.world().tick());
  return ListPage(model, request, model.BodyIds(), DescribeWithColliders,
                  *response.mutable_bodies(),
                  *response.mutable_next_page_token());
}

absl::Status Answer(const Model& model, const v1::GetJointRequest& request,
                    v1::GetJointResponse& response) {
  const JointId id{request.id()};
  if (!model.world().Contains(id)) return Missing("id", id);
  response.set_tick(model.world().tick());
  DescribeWithLoad(model, id, response.mutable_joint());
  return absl::OkStatus();
}

absl::Status Answer(const Model& model, const v1::ListJointsRequest& request,
                    v1::ListJointsResponse& response) {
  response.set_tick(model.world().tick());
  return ListPage(model, request, model.JointIds(), DescribeWithLoad,
                  *response.mutable_joints(),
                  *response.mutable_next_page_token());
}

}  // namespace physd::server
