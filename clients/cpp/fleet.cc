// The calls of Client that span the shards of a fleet.
#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/cpp/connection.h"
#include "physd/client.h"

namespace physd {
namespace {

// Ends the search behind a proxy that never says NOT_FOUND.
constexpr uint32_t kMaxShards = 1024;
// Loads nearer than this count as equal, since they lag behind new worlds.
constexpr double kLoadStep = 0.05;

absl::StatusOr<v1::Daemon> Probe(const client::Connection& connection,
                                 client::Route route) {
  const auto response =
      connection.CallAt(route, &client::Stub::GetDaemon, v1::GetDaemonRequest(),
                        client::kProbeTimeout);
  if (!response.ok()) return response.status();
  return response->daemon();
}

std::vector<Shard> OnlyShard(const v1::Daemon& daemon) {
  return {{daemon.has_shard() ? client::Route(daemon.shard()) : std::nullopt,
           daemon}};
}

std::string NameOn(const Shard& shard, const std::string& name) {
  return shard.number ? absl::StrCat(*shard.number, "/", name) : name;
}

// The lowest gets the next world.
std::tuple<int64_t, int, uint32_t> PlacementRank(const Shard& shard) {
  return {std::llround(shard.daemon->load() / kLoadStep),
          shard.daemon->world_count(), *shard.number};
}

// Leaves the shards that would take a world, the best first. Returns the error
// to give if there are none.
absl::Status RankForPlacement(std::vector<Shard>& shards) {
  std::string reasons;
  std::erase_if(shards, [&](const Shard& shard) {
    const std::string reason =
        shard.daemon.ok() ? shard.daemon->refusal() : "it does not answer";
    if (!reason.empty())
      absl::StrAppend(&reasons, "; shard ", *shard.number, ": ", reason);
    return !reason.empty();
  });
  std::ranges::sort(shards, {}, PlacementRank);
  return absl::ResourceExhaustedError("no shard can take a world" + reasons);
}

absl::Status CheckUnused(const Client& client, const std::vector<Shard>& shards,
                         const std::string& name) {
  for (const Shard& shard : shards) {
    v1::GetWorldRequest request;
    request.set_name(NameOn(shard, name));
    if (shard.daemon.ok() && client.GetWorld(request).ok()) {
      return absl::AlreadyExistsError(
          absl::StrCat("name: the world ", request.name(), " already exists"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Shard>> Client::ListShards() const {
  std::vector<Shard> shards;
  for (uint32_t number = 0; number < kMaxShards; ++number) {
    absl::StatusOr<v1::Daemon> daemon = Probe(*connection_, number);
    if (daemon.ok()) {
      if (!daemon->has_shard() || daemon->shard() != number)
        return OnlyShard(*daemon);
    } else if (absl::IsNotFound(daemon.status()) && number > 0) {
      return shards;
    } else if (const auto any = Probe(*connection_, {}); !any.ok()) {
      return any.status();  // It is not just this shard.
    } else if (!any->has_shard()) {
      return OnlyShard(*any);
    }
    shards.push_back({number, std::move(daemon)});
  }
  return absl::FailedPreconditionError(
      absl::StrCat("the proxy does not answer NOT_FOUND for any of the first ",
                   kMaxShards, " shards"));
}

absl::StatusOr<v1::CreateWorldResponse> Client::CreateWorld(
    const v1::CreateWorldRequest& request) const {
  const auto create = [&](const v1::CreateWorldRequest& addressed) {
    return connection_->Call(&client::Stub::CreateWorld, addressed);
  };
  if (request.name().find('/') != std::string::npos) return create(request);
  absl::StatusOr<std::vector<Shard>> shards = ListShards();
  if (!shards.ok()) return shards.status();
  if (!shards->front().number) return create(request);

  absl::Status refusal;
  if (shards->size() > 1) {
    refusal = CheckUnused(*this, *shards, request.name());
    if (!refusal.ok()) return refusal;
    refusal = RankForPlacement(*shards);
  }
  v1::CreateWorldRequest placed = request;
  for (const Shard& shard : *shards) {
    placed.set_name(NameOn(shard, request.name()));
    auto created = create(placed);
    // After any other failure the world might exist, and must not twice.
    if (!absl::IsResourceExhausted(created.status())) return created;
    refusal = created.status();
  }
  return refusal;
}

absl::StatusOr<v1::ForkWorldResponse> Client::ForkWorld(
    const v1::ForkWorldRequest& request) const {
  v1::ForkWorldRequest placed = request;
  const client::Route shard = client::RouteOf(request.world());
  if (shard && request.name().find('/') == std::string::npos)
    placed.set_name(absl::StrCat(*shard, "/", request.name()));
  return connection_->Call(&client::Stub::ForkWorld, placed);
}

// In a fleet, a page token is a shard, a slash, and that shard's own token.
absl::StatusOr<v1::ListWorldsResponse> Client::ListWorlds(
    const v1::ListWorldsRequest& request) const {
  const absl::StatusOr<std::vector<Shard>> shards = ListShards();
  if (!shards.ok()) return shards.status();
  if (shards->size() == 1)
    return connection_->Call(&client::Stub::ListWorlds, request);

  const std::string& token = request.page_token();
  const uint32_t shard = client::RouteOf(token).value_or(0);
  v1::ListWorldsRequest inner = request;
  inner.set_page_token(token.substr(token.find('/') + 1));
  auto page = connection_->CallAt(shard, &client::Stub::ListWorlds, inner);
  if (!page.ok()) return page;
  if (!page->next_page_token().empty()) {
    page->set_next_page_token(
        absl::StrCat(shard, "/", page->next_page_token()));
  } else if (shard + 1 < shards->size()) {
    page->set_next_page_token(absl::StrCat(shard + 1, "/"));
  }
  return page;
}

absl::StatusOr<WorldListing> Client::ListAllWorlds(const Labels& labels) const {
  const absl::StatusOr<std::vector<Shard>> shards = ListShards();
  if (!shards.ok()) return shards.status();
  WorldListing listing;
  for (const Shard& shard : *shards) {
    absl::Status status = shard.daemon.status();
    v1::ListWorldsRequest request;
    request.mutable_labels()->insert(labels.begin(), labels.end());
    while (status.ok()) {
      const auto page =
          connection_->CallAt(shard.number, &client::Stub::ListWorlds, request);
      status = page.status();
      if (!page.ok()) break;
      listing.worlds.insert(listing.worlds.end(), page->worlds().begin(),
                            page->worlds().end());
      if (page->next_page_token().empty()) break;
      request.set_page_token(page->next_page_token());
    }
    if (status.ok()) continue;
    if (shards->size() == 1 || !client::CheckNotEnded(connection_->call()).ok())
      return status;
    listing.unreachable_shards.push_back(*shard.number);
  }
  return listing;
}

}  // namespace physd
