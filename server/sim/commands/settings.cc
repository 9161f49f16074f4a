#include "server/sim/commands/settings.h"

#include <utility>

#include "physd/validation.h"
#include "server/sim/commands/updates.h"

namespace physd::server {

PlannedEdit PlanUpdate(const v1::WorldSettings& message, const FieldMask& mask,
                       Overlay& overlay) {
  WorldSettings settings = overlay.settings();
  PHYSD_RETURN_IF_ERROR(ReadUpdate(message, mask, {}, settings));
  if (settings.planar != overlay.settings().planar)
    return InvalidField("planar", "cannot change once a world exists");
  PHYSD_RETURN_IF_ERROR(Validate(settings));
  PHYSD_RETURN_IF_ERROR(CheckHistory(message, overlay.limits()));
  overlay.set_settings(settings);
  return EditOf([settings = std::move(settings)](Model& model) {
    return model.SetSettings(settings);
  });
}

}  // namespace physd::server
