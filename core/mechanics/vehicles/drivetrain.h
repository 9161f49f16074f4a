// The rows between a vehicle's shafts: the engine, the differentials, and the
// steering of tracks.
#ifndef PHYSD_CORE_MECHANICS_VEHICLES_DRIVETRAIN_H_
#define PHYSD_CORE_MECHANICS_VEHICLES_DRIVETRAIN_H_

#include <cstdint>
#include <vector>

#include "core/mechanics/vehicles/gearbox.h"
#include "core/mechanics/vehicles/tyre.h"

namespace physd::internal {

class Drivetrain {
 public:
  // `seconds` is the substep. The vehicle must last until End.
  void Begin(const Tuning& tuning, float seconds, float warm_start_share,
             float road_speed, Vehicle& vehicle);
  void WarmStart();
  void Solve();
  // Stores the forces and the engine's speed.
  void End();

  float speed(uint32_t shaft) const { return shafts_[shaft].speed; }
  float brake_impulse(uint32_t shaft) const { return shafts_[shaft].brake; }

  // What holds back a wheel that rolls over the ground at `road_speed`: its
  // brakes, or traction control. `tyre_impulse` is what the wheel's tyre has
  // given the body so far.
  BrakeRow BrakeFor(const WheelModel& wheel, float road_speed,
                    float tyre_impulse) const;
  // Takes the shaft's new brake impulse, and the change of a tyre's.
  void Apply(uint32_t shaft, float brake, float tyre_change);

 private:
  struct Shaft {
    float speed;
    float inverse_mass;
    // The most that rolling and the engine's drag take, and that the brakes add
    // to it.
    float drag_limit;
    float brake_limit;
    // Whether the brakes may lock it.
    bool locks;
    // Impulses of this substep.
    float brake;
    float differential;
  };

  float OutputSpin() const;
  void PushEngine(float impulse);
  void PushTracks(float impulse);
  void PushDifferential(size_t shaft, float impulse);
  void SolveEngine();
  void SolveTracks();
  void SolveDifferentials();

  Vehicle* vehicle_ = nullptr;
  const VehicleModel* model_ = nullptr;
  DriveCommand command_;
  float seconds_ = 0;
  float least_slip_speed_ = 0;
  // 1 when the engine drives forwards, and -1 backwards.
  float direction_ = 1;
  int driven_count_ = 0;
  std::vector<Shaft> shafts_;
  float engine_ = 0;
  float turning_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_VEHICLES_DRIVETRAIN_H_
