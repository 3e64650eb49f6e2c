/* Turbulence below the grid's scale (Ghourab's thesis, section 8.4.4): particles move with curl noise as well as with
 * the gas. A push on their velocity would do nothing, since that reaches their places only through the grid.
 *
 * Each wave of the noise is a shear, whose flow is known exactly and keeps volume. So they are applied one after
 * another, in an order that reverses each time, and particles never gather. Short waves may sweep past a particle many
 * times in a step, so each is averaged along the path on which the gas carries it. */
#include "effects/control.h"
#include "gas/flip.h"
#include "gas/samples.h"
#include "grid/advect.h"
#include "particles/move.h"

/* The most that the noise's root-mean-square gradient strains the gas in one turn. */
static const double largest_strain = 0.125;
/* Noise does not pass this many times its root mean square along an axis. */
static const double peak = 4;

/* To 1e-7 of itself, in a form that vectorises. */
ALWAYS_INLINE double sine(double angle)
{
  const double turns = angle / (2 * PI) - rint(angle / (2 * PI));
  const double x = 2 * PI * copysign(lesser(fabs(turns), 0.5 - fabs(turns)), turns), s = x * x;
  return x * (1 + s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s * (1.0 / 362880 - s * (1.0 / 39916800))))));
}

/* A batch of particles, in metres and seconds. */
typedef struct {
  int count;
  double start[3][BATCH_SIZE], shift[3][BATCH_SIZE];
  BatchValues drift[3]; /* the gas's velocity */
  Real mask[BATCH_SIZE];
} Riders;

/* A stretch of a step, whose middle comes `lapse` after the step's start. */
typedef struct {
  double middle, lapse, dt;
} Turn;

static void ride_wave(Riders *restrict riders, Wave wave, double speed, Turn turn)
{
  const double phase = wave.phase + wave.frequency * turn.middle, reach = speed * wave.amplitude * turn.dt;
  for (int n = 0, count = riders->count; n < count; n++) {
    double angle = phase + PI / 2, sweeping = 0;
    FOR_EACH_TAP (axis, 3) {
      angle += wave.number.at[axis] * (riders->start[axis][n] + riders->shift[axis][n]);
      sweeping += wave.number.at[axis] * riders->drift[axis][n];
    }
    const double half_sweep = fabs(sweeping + wave.frequency) * turn.dt / 2 + 1e-9;
    const double way = reach * riders->mask[n] * sine(angle + sweeping * turn.lapse) * sine(half_sweep) / half_sweep;
    FOR_EACH_TAP (axis, 3) riders->shift[axis][n] += way * wave.across.at[axis];
  }
}

/* A step has passes, in which no particle moves over a cell, and each of those has turns. */
typedef struct {
  const Control *control;
  const Step *step;
  double speed;
  int passes, turns;
  Samples samples;
} Stirring;

static void ride_waves(const Stirring *stirring, int pass, Riders *riders)
{
  const Waves *waves = &stirring->control->waves;
  const int all_turns = stirring->passes * stirring->turns;
  const double dt = stirring->step->dt / all_turns;
  for (int turn = pass * stirring->turns; turn < (pass + 1) * stirring->turns; turn++) {
    const bool reversed = (stirring->step->number * all_turns + turn) % 2;
    const double lapse = (turn + 0.5) * dt;
    for (size_t n = 0; n < waves->count; n++)
      ride_wave(riders, waves->items[reversed ? waves->count - 1 - n : n], stirring->speed,
                (Turn){stirring->step->start + lapse, lapse, dt});
  }
}

static PetscErrorCode stir_batch(Stirring *stirring, int pass, size_t first)
{
  const Gas *gas = stirring->control->gas;
  Particles *particles = gas->flip->particles;
  const Samples *samples = &stirring->samples;
  Riders riders = {.count = batch_count(first, particles->count)};
  Batch batch;
  BatchValues places[3] = {0};
  bool is_open = false;
  PetscFunctionBeginUser;
  samples_take_particles(&stirring->samples, first, riders.count);
  PetscCall(deck_evaluate_reals(deck_find(stirring->control->section, "mask"), samples->bindings, samples->variables,
                                (size_t)riders.count, riders.mask));
  for (int n = 0; n < riders.count; n++) is_open |= (riders.mask[n] = clamp(riders.mask[n], 0, 1)) > 0;
  if (!is_open) PetscFunctionReturn(0);
  batch_take(&batch, particles, gas->solids, KERNEL_LINEAR, first, riders.count);
  for (int axis = 0; axis < 3 && batch.place[axis]; axis++) {
    particles_coordinates(particles, axis, first, (size_t)riders.count, riders.start[axis], 1);
    batch_sample(&batch, gas->velocity[axis], (Location)axis, riders.drift[axis], NULL);
  }
  ride_waves(stirring, pass, &riders);
  for (int axis = 0; axis < 3 && batch.place[axis]; axis++)
    for (int n = 0; n < riders.count; n++)
      places[axis][n] =
          batch.place[axis][n] + (Real)clamp(riders.shift[axis][n] / gas->grid->domain.spacing.at[axis], -1, 1);
  particles_move_to(particles, &batch, first, places);
  PetscFunctionReturn(0);
}

static PetscErrorCode take_passes(Stirring *stirring)
{
  const Gas *gas = stirring->control->gas;
  PetscFunctionBeginUser;
  PetscCall(samples_fill_ghosts(&stirring->samples, ON_CELLS));
  for (int pass = 0; pass < stirring->passes; pass++) {
    PetscErrorCode code = 0;
    for (size_t first = 0; first < gas->flip->particles->count && !code; first += BATCH_SIZE)
      code = stir_batch(stirring, pass, first);
    PetscCall(error_agree(gas->world->comm, code));
    PetscCall(particles_rehome(gas->flip->particles));
  }
  PetscFunctionReturn(0);
}

/* For a speed of 1. */
static double mean_gradient(const Waves *waves)
{
  double square = 0;
  for (const Wave *wave = waves->items; wave < waves->items + waves->count; wave++)
    square += wave->amplitude * wave->amplitude * vec_dot(wave->number, wave->number) / 2;
  return sqrt(square);
}

static PetscErrorCode stir(const Control *control, const Step *step)
{
  const Gas *gas = control->gas;
  const double speed = deck_number(control->section, "speed"), way = speed * step->dt;
  const double passes = ceil(peak * way / domain_finest_spacing(&gas->grid->domain));
  const double turns = ceil(way * mean_gradient(&control->waves) / largest_strain / greater(passes, 1));
  RunCheck(passes * turns <= MOST_SPLITS,
           "shaping.%s needs %.3g steps of its own in one of the flow's, and may take %d; give a lower speed, a larger "
           "size or fewer octaves, or take shorter steps",
           deck_name(control->section), passes * turns, MOST_SPLITS);
  Stirring stirring = {
      control,     step,       speed,
      (int)passes, (int)turns, samples_create(gas, deck_find(control->section, "mask"), step->start + step->dt / 2)};
  const PetscErrorCode code = take_passes(&stirring);
  samples_destroy(&stirring.samples);
  return code;
}

bool shaping_stirs(const Shaping *shaping)
{
  for (size_t n = 0; shaping && n < shaping->controls.count; n++)
    if (shaping->controls.items[n].stirs) return true;
  return false;
}

PetscErrorCode shaping_stir(void *self, const Step *step)
{
  const Shaping *shaping = self;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < shaping->controls.count; n++)
    if (shaping->controls.items[n].stirs) PetscCall(stir(&shaping->controls.items[n], step));
  PetscFunctionReturn(0);
}

static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Control *control = self;
  outlook->rate = greater(outlook->rate, peak * deck_number(control->section, "speed") /
                                             domain_finest_spacing(&control->gas->grid->domain));
  return 0;
}

PetscErrorCode particle_turbulence_attach(Control *control)
{
  Gas *gas = control->gas;
  DeckCheck(gas->flip, deck_find(control->section, "type"),
            "an eulerian gas has no particles to move; give gas.method: flip, or type: turbulence");
  control->waves = waves_read_all(gas->grid, control->section, control->random);
  control->stirs = true;
  LIST_PUSH(gas->forecasters, (Forecaster){foresee, control});
  return 0;
}
