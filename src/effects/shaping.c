#include "effects/control.h"

#define IS_PUSH "type=disturbance turbulence"
#define IS_WAVES "type=turbulence particle_turbulence"
#define IS_NOISE IS_PUSH " particle_turbulence"

/* In the order of the choices of `type`. */
static PetscErrorCode (*const attach[])(Control *) = {
    dissipation_attach, disturbance_attach,         turbulence_attach, wind_attach,
    wind_attach,        particle_turbulence_attach, vorticles_attach};

const Key shaping_keys[] = {
    {"type", KEY_CHOICE, NULL, NULL, "what it does", .required = true,
     .choices = "dissipation disturbance turbulence wind drag particle_turbulence vorticles"},
    {"mask", KEY_NUMBER, "1", NULL, "scales it, and is cut to [0, 1]; may use x y z t u v w p and every scalar",
     .variables = "*"},
    {"rate", KEY_NUMBER, NULL, "1/s", "at which the gap to the ambient value, to the wind or to rest decays",
     .required = true, .range = "[0, 1e12]", .only_if = "type=dissipation wind drag"},
    {"diffusivity", KEY_NUMBER, "0", "m^2/s", "how fast the fields also spread", .range = "[0, inf)",
     .only_if = "type=dissipation"},
    {"fields", KEY_LIST, "[smoke]", NULL, "the scalars that dissipate", .each = &(const Key){.type = KEY_TEXT},
     .only_if = "type=dissipation"},
    {"velocity", KEY_NUMBER, NULL, "m/s", "of the wind", .required = true, .length = LENGTH_PER_AXIS,
     .variables = "x y z t", .only_if = "type=wind"},
    {"strength", KEY_NUMBER, NULL, "m/s^2", "the acceleration's root mean square, or one vorticle's largest",
     .required = true, .range = "[0, 1e12]", .only_if = IS_PUSH " vorticles"},
    {"speed", KEY_NUMBER, NULL, "m/s", "the root mean square of what it adds to the particles' motion",
     .required = true, .range = "[0, 1e12]", .only_if = "type=particle_turbulence"},
    {"size", KEY_NUMBER, NULL, "m",
     "of a disturbance's blocks, turbulence's longest wavelength, or a vorticle's diameter", .required = true,
     .range = "[1e-12, 1e12]", .only_if = IS_NOISE " vorticles"},
    {"period", KEY_NUMBER, "1", "s", "for which a block keeps its push, or that of the longest wave",
     .range = "[1e-12, inf)", .only_if = IS_NOISE},
    {"octaves", KEY_INTEGER, "1", NULL, "each halves the shortest wavelength", .range = "[1, 12]", .only_if = IS_WAVES},
    {"roughness", KEY_NUMBER, "0.5", NULL, "an octave's amplitude over that of the one before", .range = "[0, 4]",
     .only_if = IS_WAVES},
    {"lifetime", KEY_NUMBER, "1", "s", "of a vorticle", .range = "[1e-12, 1e12]", .only_if = "type=vorticles"},
    {"spacing", KEY_NUMBER, NULL, "m", "one is born in each lifetime, in each block of this size; `size` if absent",
     .range = "[1e-12, 1e12]", .only_if = "type=vorticles"},
    {"source", KEY_TEXT, NULL, NULL, "they are born only in this entry of `sources`", .only_if = "type=vorticles"},
    {0}};

PetscErrorCode control_mask(const Control *control, Location location, Real *mask)
{
  const Gas *gas = control->gas;
  PetscFunctionBeginUser;
  PetscCall(gas_evaluate(gas, deck_find(control->section, "mask"), location, gas_step_middle(gas), mask));
  for (size_t at = 0, size = gas->grid->block.size; at < size; at++) mask[at] = clamp(mask[at], 0, 1);
  PetscFunctionReturn(0);
}

PetscErrorCode shaping_create(Gas *gas, Sources *sources, const DeckNode *section, Shaping **out)
{
  Shaping *shaping = *out = NEW(Shaping, 1);
  PetscFunctionBeginUser;
  *shaping = (Shaping){gas, .sources = sources};
  for (int n = 0; n < deck_count(section); n++)
    LIST_PUSH(shaping->controls, (Control){gas, sources, deck_item(section, n),
                                           .random = entry_random_key(gas->world, deck_item(section, n))});
  for (size_t n = 0; n < shaping->controls.count; n++) {
    Control *control = &shaping->controls.items[n];
    PetscCall(gas_check_variables(gas, deck_find(control->section, "mask")));
    PetscCall(attach[deck_choice(control->section, "type")](control));
  }
  PetscFunctionReturn(0);
}

bool shaping_has_vorticles(const Shaping *shaping)
{
  for (size_t n = 0; shaping && n < shaping->controls.count; n++)
    if (shaping->controls.items[n].vorticles) return true;
  return false;
}

PetscErrorCode shaping_carry_vorticles(void *self, const Step *step)
{
  Shaping *shaping = self;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < shaping->controls.count; n++)
    if (shaping->controls.items[n].vorticles) PetscCall(vorticles_step(&shaping->controls.items[n], step));
  PetscFunctionReturn(0);
}

void shaping_destroy(Shaping *shaping)
{
  if (!shaping) return;
  for (size_t n = 0; n < shaping->controls.count; n++) {
    free(shaping->controls.items[n].waves.items);
    free(shaping->controls.items[n].scalars.items);
    vorticles_destroy(shaping->controls.items[n].vorticles);
  }
  free(shaping->controls.items);
  free(shaping);
}
