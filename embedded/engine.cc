#include "embedded/engine.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/names.h"

namespace physd::embedded {

absl::Status Engine::CheckVacant(const std::string& name) const {
  PHYSD_RETURN_IF_ERROR(AtField("name", server::CheckName(name)));
  if (!worlds_.contains(name) && !predictors_.contains(name))
    return absl::OkStatus();
  return AtField(
      "name", absl::AlreadyExistsError(absl::StrCat("there is already a world ",
                                                    server::Quote(name))));
}

LocalWorld& Engine::Add(const std::string& name, server::Simulation simulation,
                        server::InitialState start) {
  return worlds_
      .try_emplace(name, name, NewEpoch(), std::move(simulation),
                   std::move(start))
      .first->second;
}

void Engine::Add(const v1::CreatePredictorRequest& options) {
  predictors_.try_emplace(options.name(), options, context_);
}

absl::Status Engine::Remove(const std::string& name) {
  return worlds_.erase(name) + predictors_.erase(name) > 0
             ? absl::OkStatus()
             : server::NoWorld("name", name);
}

absl::StatusOr<LocalWorld*> Engine::FindWorld(const char* field,
                                              const std::string& name,
                                              uint64_t epoch) {
  if (const auto entry = worlds_.find(name); entry != worlds_.end()) {
    PHYSD_RETURN_IF_ERROR(server::CheckEpoch(epoch, entry->second.epoch()));
    return &entry->second;
  }
  if (!predictors_.contains(name)) return server::NoWorld(field, name);
  return AtField(field, absl::FailedPreconditionError(
                            server::Quote(name) +
                            " is a predictor, which only its updates change"));
}

absl::StatusOr<Predictor*> Engine::FindPredictor(const std::string& name) {
  if (const auto entry = predictors_.find(name); entry != predictors_.end())
    return &entry->second;
  return AtField("name", absl::NotFoundError("there is no predictor " +
                                             server::Quote(name)));
}

absl::StatusOr<server::Simulation*> Engine::FindSimulation(
    const char* field, const std::string& name) {
  if (const auto entry = worlds_.find(name); entry != worlds_.end())
    return &entry->second.simulation();
  const auto entry = predictors_.find(name);
  if (entry == predictors_.end()) return server::NoWorld(field, name);
  if (server::Simulation* predicted = entry->second.simulation())
    return predicted;
  return AtField(field, absl::FailedPreconditionError(
                            "the predictor has had no update yet"));
}

absl::StatusOr<const PoseTable*> Engine::PosesOf(const std::string& name) {
  if (const auto entry = predictors_.find(name); entry != predictors_.end())
    return &entry->second.poses();
  const absl::StatusOr<LocalWorld*> world = FindWorld("world", name);
  if (!world.ok()) return world.status();
  poses_.Fill((*world)->simulation().world());
  return &poses_;
}

}  // namespace physd::embedded
