#ifndef PHYSD_EMBEDDED_ENGINE_H_
#define PHYSD_EMBEDDED_ENGINE_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "embedded/local_world.h"
#include "embedded/pose_table.h"
#include "embedded/prediction/predictor.h"
#include "server/sim/context.h"

namespace physd::embedded {

// The worlds and predictors of a physd_engine, by name. `field` is the part of
// a request that holds the name.
class Engine {
 public:
  const server::Context& context() const { return context_; }
  // No two worlds of one engine have the same.
  uint64_t NewEpoch() { return ++last_epoch_; }

  absl::Status CheckVacant(const std::string& name) const;
  LocalWorld& Add(const std::string& name, server::Simulation simulation,
                  server::InitialState start);
  void Add(const v1::CreatePredictorRequest& options);
  absl::Status Remove(const std::string& name);

  // An epoch of zero fits any.
  absl::StatusOr<LocalWorld*> FindWorld(const char* field,
                                        const std::string& name,
                                        uint64_t epoch = 0);
  absl::StatusOr<Predictor*> FindPredictor(const std::string& name);
  // Of either, to be read.
  absl::StatusOr<server::Simulation*> FindSimulation(const char* field,
                                                     const std::string& name);
  absl::StatusOr<const PoseTable*> PosesOf(const std::string& name);
  const std::map<std::string, LocalWorld>& worlds() const { return worlds_; }

 private:
  server::Context context_;
  uint64_t last_epoch_ = 0;
  std::map<std::string, LocalWorld> worlds_;
  std::map<std::string, Predictor> predictors_;
  PoseTable poses_;
};

}  // namespace physd::embedded

#endif  // PHYSD_EMBEDDED_ENGINE_H_
