#include "sim/follow.h"

#include "gas/extent.h"
#include "sim/claims.h"
#include "sim/footprint.h"
#include "sim/heap.h"
#include "sim/inherit.h"
#include "sim/regrid.h"

/* A box's faces lie on multiples of this, which suits the multigrid and keeps small changes from counting. */
enum { GRAIN = 4 };
/* A face that has to move goes this share of the box's length further, so that it need not move again soon. */
static const double headroom = 0.125;
/* A regrid costs a few steps, so the box shrinks only to this share of its cells or less. */
static const double worth_shrinking = 0.75;
static const double dropped_share_allowed = 0.01;

static const DeckNode *section_of(const Sim *sim)
{
  return deck_find(sim->domain.section, "follow");
}

static bool is_uniform(const DeckNode *node)
{
  return !deck_uses(node, "x") && !deck_uses(node, "y") && !deck_uses(node, "z") && !deck_uses(node, "t");
}

/* The key that gives the gas a flow at time 0 other than a uniform wind, or NULL. */
static const DeckNode *initial_flow(const DeckNode *root)
{
  const DeckNode *velocity = deck_find(root, "gas.initial.velocity");
  return is_uniform(velocity) ? deck_find(root, "gas.initial.vorticity") : velocity;
}

static PetscErrorCode check_face(const Domain *domain, int side, const DeckNode *wind)
{
  const DeckNode *face = domain->face_section[side];
  const FaceType type = domain->face[side];
  DeckCheck(type != FACE_PERIODIC, face, "domain.follow cannot wrap round; make %s open or a wall, or remove follow",
            side_names[side]);
  DeckCheck(deck_count(face) == 1, face,
            "with domain.follow the grid may not reach %s, so that face can give no values; use a source, or a uniform "
            "gas.initial.velocity for a wind, or remove follow",
            side_names[side]);
  DeckCheck(type == FACE_OPEN || !is_uniform(wind) || deck_vector(wind, "").at[side_axis(side)] == 0, wind,
            "with domain.follow this wind blows for ever, but %s is a wall; make that open", side_names[side]);
  return 0;
}

static PetscErrorCode check_deck(const Sim *sim)
{
  const DeckNode *root = deck_root(sim->deck), *section = section_of(sim), *exact = deck_find(root, "gas.exact");
  PetscFunctionBeginUser;
  DeckCheck(deck_find(root, "gas"), section, "there is no smoke to follow; add gas: {}, or remove this");
  for (int side = 0; side < 2 * sim->domain.dimensions; side++)
    PetscCall(check_face(&sim->domain, side, deck_find(root, "gas.initial.velocity")));
  DeckCheck(!exact, exact, "with domain.follow the errors would cover a box that changes; remove one of them");
  DeckCheck(!initial_flow(root) || deck_find(section, "threshold.speed"), initial_flow(root),
            "domain.follow would drop this flow wherever there is no smoke; give domain.follow.threshold.speed");
  PetscFunctionReturn(claims_check(section));
}

static PetscErrorCode fill_state(void *self, View *view)
{
  view_add_shared(view, "smoke_dropped", VALUE_FLOAT64, 1, &((Sim *)self)->smoke_dropped);
  return 0;
}

static void add_ambient(View *view, const char *symbol, double value)
{
  double *kept = view_scratch(view, 1, sizeof(double));
  *kept = value;
  view_add(view, (ViewArray){symbol, symbol, ON_EVERY_RANK, VALUE_FLOAT64, 1, kept});
}

static PetscErrorCode fill_outside(void *self, View *view)
{
  static const char *const components[] = {"u", "v", "w"};
  const Sim *sim = self;
  const Gas *gas = sim->gas;
  view->grid = grid_view(gas->grid);
  for (int axis = 0; axis < 3; axis++) {
    view->grid.cells[axis] = sim->domain.cells[axis];
    view->grid.origin[axis] = sim->domain.lower.at[axis];
    add_ambient(view, components[axis], gas_outside_wind(gas).at[axis]);
  }
  add_ambient(view, "p", 0);
  for (size_t n = 0; n < gas->scalars.count; n++)
    add_ambient(view, gas->scalars.items[n].name, gas->scalars.items[n].ambient);
  return 0;
}

static PetscErrorCode measure(void *self, const Step *step, Columns *columns)
{
  Sim *sim = self;
  (void)step;
  LIST_PUSH(*columns, (Column){"domain_cells", domain_cell_count(&sim->grid->domain)});
  LIST_PUSH(*columns, (Column){"smoke_dropped", sim->smoke_dropped});
  return 0;
}

PetscErrorCode follow_create(Sim *sim)
{
  World *world = &sim->world;
  PetscFunctionBeginUser;
  PetscCall(check_deck(sim));
  sim->follows = true;
  heap_map_large_blocks();
  LIST_PUSH(world->state, (StateView){"follow", VIEW_POINTS, fill_state, NULL, sim});
  LIST_PUSH(world->publishers, (Publisher){"outside", VIEW_GRID, fill_outside, sim});
  LIST_PUSH(world->gauges, (Gauge){measure, sim});
  PetscFunctionReturn(0);
}

/* Moves a side of a range outward by at least `cells`, to a multiple of the grain or the domain's face. */
static void push_out(const Domain *domain, int side, double cells, Range *range)
{
  const int axis = side_axis(side);
  if (side_is_upper(side))
    range->hi[axis] = (int)lesser(GRAIN * ceil((range->hi[axis] + cells) / GRAIN), domain->lattice[axis]);
  else
    range->lo[axis] = (int)greater(GRAIN * floor((range->lo[axis] - cells) / GRAIN), 0);
}

static Range pushed_out(const Domain *domain, Range range, double cells)
{
  for (int side = 0; side < 2 * domain->dimensions; side++) push_out(domain, side, cells, &range);
  return range;
}

/* What stands in for a box while there is nothing to follow. */
static Range idle_box(const Domain *domain, Range within)
{
  Range middle = within;
  for (int axis = 0; axis < domain->dimensions; axis++)
    middle = range_layer(middle, axis, (within.lo[axis] + within.hi[axis]) / 2);
  return range_meet(pushed_out(domain, middle, GRAIN), within);
}

PetscErrorCode follow_building_box(const Sim *sim, Domain *box)
{
  const Domain *whole = &sim->domain;
  ViewGrid saved;
  *box = sim->follows ? domain_part(whole, idle_box(whole, domain_range(whole))) : *whole;
  if (!sim->checkpoint || !checkpoint_grid(sim->checkpoint, "/" GAS_SAVED_VIEW, &saved)) return 0;
  *box = domain_part(whole, domain_lattice_covered(whole, &saved));
  DeckCheck(sim->follows || !domain_is_part(box), whole->section,
            "the checkpoint's grid follows the smoke; put follow back, with a margin as wide as the domain if the grid "
            "should fill it");
  return 0;
}

static PetscErrorCode find_first_box(const Sim *sim, Range *box)
{
  const DeckNode *root = deck_root(sim->deck), *from = deck_find(root, "gas.initial.from");
  Range claimed;
  PetscFunctionBeginUser;
  *box = domain_range(&sim->domain);
  if (from) PetscFunctionReturn(inherit_box(sim->gas, from, !*sim->folder, box));
  if (initial_flow(root)) PetscFunctionReturn(0);
  PetscCall(gas_initial_extent(sim->gas, deck_find(section_of(sim), "threshold"), box));
  PetscCall(claims_find(sim, section_of(sim), 0, &claimed));
  *box = range_join(*box, claimed);
  *box = range_is_empty(*box) ? domain_range(&sim->grid->domain)
                              : pushed_out(&sim->domain, *box, deck_number(section_of(sim), "margin"));
  PetscFunctionReturn(0);
}

static PetscErrorCode check_room(Sim *sim, Range cells)
{
  const Domain box = domain_part(&sim->domain, cells);
  return footprint_refuse_if_too_large(sim, &box);
}

PetscErrorCode follow_begin(Sim *sim)
{
  Range box;
  PetscFunctionBeginUser;
  PetscCall(find_first_box(sim, &box));
  PetscCall(check_room(sim, box));
  PetscFunctionReturn(sim_rebuild_fluids(sim, box));
}

/* Faces that are too near go beyond what is needed, and those that are further than that come back to it. */
static Range choose_box(const Domain *domain, Range needed, bool may_shrink)
{
  const Range now = domain_range(domain);
  if (range_is_empty(needed))
    return may_shrink && domain_cell_count(domain) > pow(4 * GRAIN, domain->dimensions) ? idle_box(domain, now) : now;
  Range roomy = needed;
  for (int side = 0; side < 2 * domain->dimensions; side++)
    push_out(domain, side, headroom * (needed.hi[side_axis(side)] - needed.lo[side_axis(side)]), &roomy);
  Range box = roomy;
  bool must_grow = false;
  for (int axis = 0; axis < domain->dimensions; axis++) {
    const bool below = needed.lo[axis]<now.lo[axis], above = needed.hi[axis]> now.hi[axis];
    if (!below) box.lo[axis] = may_shrink ? PetscMax(roomy.lo[axis], now.lo[axis]) : now.lo[axis];
    if (!above) box.hi[axis] = may_shrink ? PetscMin(roomy.hi[axis], now.hi[axis]) : now.hi[axis];
    must_grow |= below || above;
  }
  return must_grow || range_volume(box) <= worth_shrinking * range_volume(now) ? box : now;
}

static void warn_if_overrun(Sim *sim, Range extent)
{
  const Domain *domain = &sim->grid->domain;
  const Range box = domain_range(domain);
  for (int side = 0; side < 2 * domain->dimensions && !range_is_empty(extent); side++) {
    const int axis = side_axis(side);
    const bool touches = side_is_upper(side) ? extent.hi[axis] == box.hi[axis] : extent.lo[axis] == box.lo[axis];
    if (touches && !domain->face_section[side] && sim->clock.step.number > 0)
      deck_warn(&sim->world, deck_find(section_of(sim), "margin"),
                "what the grid follows has reached one of its faces within a step, so some may be lost; give a wider "
                "margin, or take shorter steps");
  }
}

static PetscErrorCode find_needed(Sim *sim, double dt, Range *needed)
{
  const DeckNode *section = section_of(sim);
  double travel;
  Range claimed;
  PetscFunctionBeginUser;
  PetscCall(gas_extent(sim->gas, deck_find(section, "threshold"), needed));
  warn_if_overrun(sim, *needed);
  PetscCall(claims_find(sim, section, dt, &claimed));
  PetscCall(gas_travel(sim->gas, sim->obstacles ? obstacles_rate(sim->obstacles) : 0, dt, &travel));
  /* The usual CFL numbers must not lie where rounding could tip this. */
  const double cells = deck_number(section, "margin") + floor(travel + 0.618);
  *needed = range_join(*needed, claimed);
  if (!range_is_empty(*needed))
    *needed = range_meet(range_grown(&sim->grid->block, *needed, (int)lesser(cells, 1e6)), domain_range(&sim->domain));
  PetscFunctionReturn(0);
}

static PetscErrorCode count_dropped(Sim *sim, double dropped)
{
  double present;
  PetscFunctionBeginUser;
  const double before = sim->smoke_dropped;
  sim->smoke_dropped += dropped;
  /* Weighing all the smoke takes a sweep, so it is done only when the loss has doubled. */
  if (!(sim->smoke_dropped > 0) || (before > 0 && ilogb(before) == ilogb(sim->smoke_dropped))) PetscFunctionReturn(0);
  PetscCall(gas_smoke_outside(sim->gas, (Range){0}, &present));
  if (sim->smoke_dropped > dropped_share_allowed * present)
    deck_warn(&sim->world, deck_find(section_of(sim), "threshold.smoke"),
              "the smoke that the grid has left behind is over 1%% of what it holds (see the column smoke_dropped); if "
              "that matters, lower this");
  PetscFunctionReturn(0);
}

PetscErrorCode follow_look(Sim *sim, double *dt)
{
  Range needed;
  double dropped, allowed;
  PetscFunctionBeginUser;
  PetscCall(find_needed(sim, *dt, &needed));
  const Range now = domain_range(&sim->grid->domain),
              box = choose_box(&sim->grid->domain, needed, deck_flag(section_of(sim), "shrink"));
  if (range_volume(range_meet(box, now)) == range_volume(range_join(box, now))) PetscFunctionReturn(0);
  if (range_volume(box) > range_volume(now)) PetscCall(check_room(sim, box));
  PetscCall(gas_smoke_outside(sim->gas, box, &dropped));
  PetscCall(sim_regrid(sim, box));
  PetscCall(count_dropped(sim, dropped));
  PetscCall(sim_full_step(sim, &allowed));
  *dt = lesser(*dt, allowed);
  PetscFunctionReturn(0);
}

PetscErrorCode follow_count_leak(void *self, const Step *step)
{
  Sim *sim = self;
  double rate;
  PetscFunctionBeginUser;
  PetscCall(gas_smoke_leak(sim->gas, &rate));
  PetscFunctionReturn(count_dropped(sim, rate * step->dt));
}
