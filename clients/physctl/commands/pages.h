#ifndef PHYSD_CLIENTS_PHYSCTL_COMMANDS_PAGES_H_
#define PHYSD_CLIENTS_PHYSCTL_COMMANDS_PAGES_H_

#include <string>

#include "physd/client.h"

namespace physd::physctl {

// Merges every page of a listing into one response.
template <typename Request, typename Response>
absl::StatusOr<Response> AllPages(
    const Client& client,
    absl::StatusOr<Response> (Client::*list)(const Request&) const,
    Request request) {
  Response all;
  do {
    const absl::StatusOr<Response> page = (client.*list)(request);
    if (!page.ok()) return page.status();
    all.MergeFrom(*page);
    request.set_page_token(page->next_page_token());
  } while (!request.page_token().empty());
  all.clear_next_page_token();
  return all;
}

inline absl::StatusOr<v1::ListBodiesResponse> AllBodies(
    const Client& client, const std::string& world) {
  v1::ListBodiesRequest request;
  request.set_world(world);
  return AllPages(client, &Client::ListBodies, request);
}

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_COMMANDS_PAGES_H_
