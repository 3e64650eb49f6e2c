#include "sim/claims.h"

#include <string.h>

#include "deck/names.h"
#include "geometry/algebra.h"

PetscErrorCode claims_check(const DeckNode *section)
{
  const DeckNode *names = deck_find(section, "bodies");
  int32_t place;
  PetscFunctionBeginUser;
  for (int n = 0; n < deck_count(names); n++) PetscCall(deck_look_up(deck_item(names, n), "bodies", "body", &place));
  PetscFunctionReturn(0);
}

static bool has_loads_probed(const DeckNode *root, const char *name)
{
  const DeckNode *probes = deck_find(root, "probes");
  for (int n = 0; n < deck_count(probes); n++) {
    const DeckNode *probe = deck_item(probes, n), *body = deck_find(probe, "body");
    if (body && !strcmp(deck_text(body, ""), name) && loads_are_used(probe)) return true;
  }
  return false;
}

typedef struct {
  const Sim *sim;
  const DeckNode *section;
  double dt;
  const DeckNode *entry; /* of the last body, and whether its bodies are claimed */
  bool claimed;
  Range cells;
} Survey;

/* A body beyond the grid would feel no gas. */
static bool claims_bodies_of(const Survey *survey, const DeckNode *entry, const BodyImage *body)
{
  const DeckNode *root = deck_root(survey->sim->deck);
  return list_names(deck_find(survey->section, "bodies"), deck_name(entry)) ||
         has_loads_probed(root, deck_name(entry)) || (is_two_way(root) && !body->is_static);
}

static void survey_body(void *self, const BodyImage *body)
{
  Survey *survey = self;
  const DeckNode *entry = rigid_body_entry(survey->sim->rigid, body->id);
  if (entry != survey->entry) survey->claimed = claims_bodies_of(survey, survey->entry = entry, body);
  if (!survey->claimed) return;
  const double swing =
      body->shape->kind == SHAPE_PLANE ? 0 : body->shape->reach * lesser(survey->dt * vec_length(body->spin), 2);
  const Bounds path =
      bounds_sweep(bounds_grow(shape_bounds(body->shape, body->pose), swing), vec_scale(survey->dt, body->velocity));
  survey->cells = range_join(survey->cells, domain_lattice_within(&survey->sim->domain, path));
}

PetscErrorCode claims_find(const Sim *sim, const DeckNode *section, double dt, Range *cells)
{
  const double now = sim->clock.step.end;
  Survey survey = {sim, section, .dt = dt};
  PetscFunctionBeginUser;
  if (sim->rigid) rigid_visit_bodies(sim->rigid, survey_body, &survey);
  *cells = survey.cells;
  if (sim->sources) PetscCall(sources_claim(sim->sources, now, now + dt, cells));
  if (sim->burning) PetscCall(burning_claim(sim->burning, dt, cells));
  if (sim->dust) dust_claim(sim->dust, now, now + dt, cells);
  PetscFunctionReturn(grid_join_ranges(sim->grid, cells));
}
