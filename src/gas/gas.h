/* An incompressible gas that carries smoke, heat and the user's scalars, on the grid alone or with FLIP particles:
 *
 *   du/dt + (u . grad) u = -grad p / density + viscosity lap u + forces,    div u = expansion,
 *   dq/dt + u . grad q = diffusivity lap q + reaction + sources.
 *
 * sim/ puts the stages below in order. Between steps, the first ghost layer of the velocity and the pressure is valid;
 * a stage fills whatever other ghosts it needs. */
#pragma once

#include "gas/schemes/scheme.h"
#include "pressure/implicit.h"
#include "pressure/pressure.h"

/* Fuel is there if the deck has a fire, or names fuel anywhere. The flame comes with a fire. Steam follows
 * those if there is a liquid, and mist and aeration if its whitewater has volumes. */
enum { GAS_SMOKE, GAS_TEMPERATURE, GAS_FUEL, GAS_FLAME };

typedef struct {
  const char *name;
  Real *field;
  double ambient; /* in gas that enters, unless its face says otherwise, and inside solids */
  double diffusivity;
  const DeckNode *initial, *reaction; /* either may be NULL */
  bool varies;                        /* if not, it is ambient everywhere, and nothing is spent on carrying it */
  bool inherited;                     /* whether its initial field comes from another run */
  double spreading;                   /* the most that effects add to its diffusivity */
  bool feeds_fire;                    /* if so, the fire takes what sources give it */
  bool is_hidden;                     /* from decks and frames; it is the gas's own working */
  double least, most;                 /* the range that it has ever had, within which flux schemes keep it */
  char *error_column;
  Real *face_values[6];
  int particle_array;
} Scalar;

/* What might happen during a step that is yet to be chosen. */
typedef struct {
  double time, dt;
  double *least, *most; /* of each scalar */
  double rate;          /* the largest sum of |u_i| / h_i */
  double acceleration;  /* the same for du_i/dt */
  double sudden_rate;   /* the same for a velocity that the gas may be given at once */
  double growth;        /* the fastest that the logarithm of the gas's volume may change as it burns */
  double braking;       /* bounds the sum of the brakes' rates */
} Outlook;

/* What depends on time is sampled at the step's end, and at an irrational share of it, which no period divides. */
enum { OUTLOOK_TIMES = 2 };

static inline double outlook_time(const Outlook *outlook, int sample)
{
  return outlook->time + outlook->dt * (sample ? 0.3819660112501051 : 1);
}

/* Collective. Widens an outlook by what a source or a force will do. */
typedef struct {
  PetscErrorCode (*foresee)(void *self, Outlook *outlook);
  void *self;
} Forecaster;

typedef struct {
  const char *name;
  /* Collective. Adds dt times the acceleration to the own faces of `velocity`, which may be the gas's own. The scalars
   * have a valid ghost layer, and the gas's scratch fields are free. */
  PetscErrorCode (*add)(void *self, double time, double dt, Real *const *velocity);
  void *self;
} Force;

/* A force k (U - u), which may be stiff. Collective. Adds k to `rate` and k U to `pull`, on the own faces across an
 * axis. The gas's first three scratch fields are free. */
typedef struct {
  PetscErrorCode (*add)(void *self, int axis, Real *rate, Real *pull);
  void *self;
} Brake;

/* Collective. Adds to `field` what a scalar that diffuses gains during the step. Diffusion takes that as a right-hand
 * side: applied in turn, the two would settle at a state that depends on the step. */
typedef struct {
  PetscErrorCode (*supply)(void *self, int scalar, const Step *step, Real *field);
  void *self;
} Supplier;

/* A liquid that shares the grid. In it the gas has its velocity, and the pressure moves it only FLOOD_MOBILITY times as
 * much. So the liquid is a moving solid, but seals no pockets. The fields have a ghost layer. */
typedef struct {
  const Real *depth, *fraction; /* on cells: positive in the liquid, and its share */
  Real *const *velocity;
  const Real *inflow; /* its divergence, or NULL */
} Flood;

#define FLOOD_MOBILITY 0.01

typedef struct Flip Flip;
typedef struct Viscosity Viscosity;

typedef struct {
  World *world;
  const Grid *grid;
  const Solids *solids;
  const DeckNode *section;
  const Scheme *scheme;
  bool reflects;
  double density;
  Real *velocity[3], *pressure;
  LIST(Scalar) scalars;
  Real *face_velocity[6][3];
  double face_time;                             /* for which the faces' values were evaluated; NaN before the first */
  bool inherited;                               /* whether the initial velocity comes from another run */
  bool started;                                 /* whether it has its initial or restored state */
  Real *scratch[5];                             /* any stage may use these fields, or swap them with others */
  LIST(Real *) held;                            /* more fields, which last through a time step; see gas_held */
  Real *last_stage_pressure, *impulse_pressure; /* of a step with several projections: where the next ones start */
  Supplier supplier;                            /* zero if there are no sources */
  FrictionTaker friction;                       /* zero unless the gas moves bodies */
  Flood flood;                                  /* zero without a liquid */
  LIST(Force) forces;
  LIST(Brake) brakes;
  /* On cells: the divergence that the step in hand is to leave, in 1/s. It is NULL until an effect needs it. Effects
   * add to it after gas_begin_step. It does not thin the scalars. */
  Real *expansion;
  Step step;                    /* the one in hand, or the last; of several parts, just the part */
  LIST(Forecaster) forecasters; /* those that widen the scalars come first */
  Flip *flip;                   /* NULL if the gas is Eulerian */
  Viscosity *viscosity;         /* NULL if it has none */

  Implicit *implicit;
  Pressure *solver;
  int64_t solver_version; /* of the solids that the solver has */
  PressureReport solve;   /* the worst of this step's; its residual is a divergence, in 1/s */
  double compression;     /* the share of its volume that a sealed region has lost so far */
  uint8_t *known_links;   /* the solids' links when the scalars last followed them */
  int64_t known_version;
} Gas;

extern const Key gas_keys[];

/* Collective. Reads `gas` and `pressure` below the deck's root, and publishes the views "grid" and "particles".
 * *gas is set first, so it must be destroyed even on failure. */
PetscErrorCode gas_create(const Solids *solids, const DeckNode *root, Gas **gas);
PetscErrorCode gas_destroy(Gas *gas);

/* Collective. Sets the initial state, once the solids are drawn and the sources have said what varies. */
PetscErrorCode gas_start(Gas *gas);
/* Adds the gas to the world's state, just before that. Restoring it takes the place of gas_start. */
void gas_keep_state(Gas *gas);

/* The initial velocity if that is uniform, or else 0. */
Vec3 gas_outside_wind(const Gas *gas);
/* Collective. Completes a gas whose restored state covers only these cells of the lattice. */
PetscErrorCode gas_extend(Gas *gas, Range old_cells);

/* Names in checkpoints: of the view of the fields, and the prefixes of a scalar's field and ambient value. */
#define GAS_SAVED_VIEW "gas"
#define GAS_SAVED_SCALAR "scalar_"
#define GAS_SAVED_AMBIENT "ambient_"
extern const char *const gas_saved_velocity[3];

/* A step is made in one of two ways. Split, it is first order in time: gas_advect, then the solids move, and then
 * gas_add_forces, gas_add_viscosity and gas_project. Whole, it is second order: gas_advance does all that with the
 * solids as they were, then they move, and gas_project_again follows them. */
static inline bool gas_advances_whole(const Gas *gas)
{
  return gas->scheme->velocity || gas->reflects;
}

static inline double gas_step_middle(const Gas *gas)
{
  return gas->step.start + gas->step.dt / 2;
}

/* Stages. */
PetscErrorCode gas_begin_step(void *gas, const Step *step);
PetscErrorCode gas_advect(void *gas, const Step *step);
PetscErrorCode gas_add_forces(void *gas, const Step *step);
PetscErrorCode gas_add_viscosity(void *gas, const Step *step);
PetscErrorCode gas_project(void *gas, const Step *step);
PetscErrorCode gas_advance(void *gas, const Step *step);
PetscErrorCode gas_project_again(void *gas, const Step *step);
PetscErrorCode gas_follow_solids(void *gas, const Step *step);
PetscErrorCode gas_diffuse(void *gas, const Step *step);
PetscErrorCode gas_react(void *gas, const Step *step);

/* Whether the deck asks that its fluid move the bodies. */
static inline bool is_two_way(const DeckNode *root)
{
  return deck_find(root, "coupling") && deck_choice(root, "coupling") == 1;
}

/* The pressure that a step's last projection finds; beforehand, the one that it last found. */
static inline Real *gas_last_pressure(const Gas *gas)
{
  return gas_advances_whole(gas) ? gas->impulse_pressure : gas->pressure;
}

/* Collective. Takes the place of gas_project or gas_project_again. */
PetscErrorCode gas_project_yielding(Gas *gas, const Step *step, const Yielding *yielding);
/* Collective. Gives the closed faces the solids' velocity, after that alone has changed. */
PetscErrorCode gas_take_solids_velocity(const Gas *gas);

/* Collective. Raises ERROR_RUN, naming the field and the place, if any of the state has blown up. */
PetscErrorCode gas_check_finite(const Gas *gas);
/* Collective. Passes on a stage's code. If the stage failed on such a value, the message then names that instead. */
PetscErrorCode gas_explain_failure(const Gas *gas, PetscErrorCode code);

static inline bool gas_face_is_flooded(const Gas *gas, int axis, ptrdiff_t face)
{
  return gas->flood.depth[face] + gas->flood.depth[face - gas->grid->block.stride[axis]] > 0;
}

/* Its place in the list, or -1. */
int gas_find_scalar(const Gas *gas, const char *name);

bool gas_has_diffusion(const Gas *gas);
bool gas_has_reactions(const Gas *gas);

/* Collective. The longest step, up to `longest`, in which the CFL number stays within `cfl`, counting the speed that
 * the gas may gain. `solid_rate` is the bodies' largest sum of |u_i| / h_i. */
PetscErrorCode gas_step_limit(Gas *gas, double time, double cfl, double solid_rate, double longest, double *dt);

/* Collective. Raises *parts to as many as follow the gas's expansion through a step. */
PetscErrorCode gas_count_parts(Gas *gas, const Step *step, int *parts);

/* Where an own cell keeps a scalar: one grid value, or `count` particles' values. */
Real *gas_carriers(const Gas *gas, int scalar, ptrdiff_t cell, size_t *count);

/* Refuses an expression at or below the node that gas_evaluate could not take. */
PetscErrorCode gas_check_variables(const Gas *gas, const DeckNode *node);
/* Collective. Evaluates a deck's number of x y z t u v w p and the scalars, at a location's own values. */
PetscErrorCode gas_evaluate(const Gas *gas, const DeckNode *number, Location location, double time, Real *field);

/* Collective. Visits this rank's parts: pressure and viscous stress. */
PetscErrorCode gas_visit_loads(Gas *gas, LoadVisitor visit, void *context);

/* About how much memory a deck's gas takes on a rank with that many own cells, and cells with ghosts. It is
 * written if there are frames, checkpoints or Catalyst. */
double gas_bytes(const DeckNode *root, int dimensions, bool is_written, double own_cells, double padded_cells);
