/* Reads the forces, and says when they act. */
#include "core/random.h"
#include "deck/names.h"
#include "geometry/mould.h"
#include "geometry/placing.h"
#include "rigid/forces/force.h"

#define BLAST_PARTS 4 /* so that contacts are sought afresh while a blast speeds bodies up */

static PetscErrorCode read_times(Force *force)
{
  const DeckNode *node = force->node, *during = deck_find(node, "during");
  DeckCheck(during || force->type != FORCE_BLAST, node, "a blast needs its time; add one such as `during: [1, 1.002]`");
  if (!during) return 0;
  PetscCall(during_read(node, &force->start, &force->stop));
  const Vec3 fade = deck_vector(node, "fade");
  const double span = force->stop - force->start;
  DeckCheck(fade.x + fade.y <= (1 + 1e-9) * span, deck_find(node, "fade"),
            "rising and falling take longer than the %g s for which it acts; shorten them", span);
  force->fade_in = fade.x;
  force->fade_out = fade.y;
  return 0;
}

bool entry_is_dynamic(const DeckNode *body)
{
  const DeckNode *motion = deck_find(body, "motion");
  return motion ? !deck_is_map(motion) && words_find("dynamic", deck_text(motion, "")) == 0
                : !deck_find(body, "shape.plane");
}

static PetscErrorCode read_groups(World *world, const DeckNode *bodies, Force *force)
{
  const DeckNode *names = deck_find(force->node, "bodies");
  PetscFunctionBeginUser;
  if (!names) PetscFunctionReturn(0);
  DeckCheck(deck_count(names), names, "this names no body; name some, or remove it to act on all");
  force->groups = NEW(bool, (size_t)deck_count(bodies));
  for (int i = 0; i < deck_count(names); i++) {
    int32_t group = 0;
    PetscCall(deck_look_up(deck_item(names, i), "bodies", "body", &group));
    if (deck_find(deck_item(bodies, group), "motion.cache")) {
      deck_warn(world, deck_item(names, i), "has no effect on a body that follows a cache");
      continue;
    }
    DeckCheck(entry_is_dynamic(deck_item(bodies, group)), deck_item(names, i),
              "forces move only dynamic bodies; take `%s` off this list", deck_name(deck_item(bodies, group)));
    force->groups[group] = true;
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode check_law(const Force *force)
{
  const DeckNode *node = force->node, *curve = deck_find(node, "curve");
  DeckCheck(force->type != FORCE_EXPRESSION || deck_find(node, "force") || deck_find(node, "acceleration") ||
                deck_find(node, "torque"),
            node, "this would do nothing; give a `force`, an `acceleration`, a `torque`, or another `type`");
  DeckCheck(force->type != FORCE_DRAG || deck_find(node, "rate") || deck_find(node, "coefficient") ||
                deck_find(node, "spin_rate"),
            node, "this drag would do nothing; give a `rate`, a `coefficient` or a `spin_rate`");
  if (!curve || deck_uses(curve, "t")) return 0;
  double length = 0;
  for (int i = 1; i < deck_count(curve); i++)
    length += vec_length(vec_sub(deck_vector(deck_item(curve, i), ""), deck_vector(deck_item(curve, i - 1), "")));
  DeckCheck(length > 0, curve, "this has no length; give two or more points that differ");
  return 0;
}

/* The name chooses the random numbers, so that adding another force changes none. */
static PetscErrorCode read_force(World *world, const DeckNode *bodies, Force *force)
{
  const DeckNode *node = force->node, *shape = deck_find(node, "region.shape");
  PetscFunctionBeginUser;
  force->type = (ForceType)deck_choice(node, "type");
  force->key = world->seed;
  for (const char *letter = deck_name(node); *letter; letter++) force->key = random_key(force->key, (uint8_t)*letter);
  force->feels_velocity = force->type == FORCE_DRAG || deck_uses(node, "u") || deck_uses(node, "v") ||
                          deck_uses(node, "w") || deck_uses(node, "speed");
  PetscCall(check_law(force));
  PetscCall(read_times(force));
  PetscCall(read_groups(world, bodies, force));
  if (!shape) PetscFunctionReturn(0);
  PetscCall(deck_check_variables(shape, ""));
  PetscFunctionReturn(error_agree(world->comm, shape_read(world, shape, USE_REGION, &force->region)));
}

PetscErrorCode forces_create(World *world, const DeckNode *root, Forces **created)
{
  const DeckNode *section = deck_find(root, "forces"), *bodies = deck_find(root, "bodies");
  bool any_moves = false, any_cached = false;
  PetscFunctionBeginUser;
  *created = NULL;
  if (!deck_count(section)) PetscFunctionReturn(0);
  for (int i = 0; i < deck_count(bodies); i++) any_moves |= entry_is_dynamic(deck_item(bodies, i));
  for (int i = 0; i < deck_count(bodies); i++) any_cached |= deck_find(deck_item(bodies, i), "motion.cache") != NULL;
  if (any_cached && !any_moves) {
    deck_warn(world, section, "has no effect, since no body is dynamic any more");
    PetscFunctionReturn(0);
  }
  DeckCheck(any_moves, section, "these move dynamic bodies, and the deck has none; for the gas use `gas.force`");
  Forces *forces = *created = NEW(Forces, 1);
  *forces = (Forces){world, .group_count = deck_count(bodies)};
  for (int i = 0; i < deck_count(section); i++) {
    LIST_PUSH(forces->list, (Force){deck_item(section, i), .start = -INFINITY, .stop = INFINITY});
    PetscCall(read_force(world, bodies, &forces->list.items[i]));
  }
  PetscFunctionReturn(0);
}

void forces_free(Forces *forces)
{
  if (!forces) return;
  for (size_t i = 0; i < forces->list.count; i++) {
    free(forces->list.items[i].groups);
    if (forces->list.items[i].region) shape_free(forces->list.items[i].region);
  }
  free(forces->list.items);
  free(forces);
}

/* How much of a fade's presence is lacking from `elapsed` into it until its end. It rises as 3 s^2 - 2 s^3. */
static double lack_after(double elapsed, double fade)
{
  if (!(elapsed < fade)) return 0;
  const double s = elapsed / fade;
  return fade * (0.5 - s + s * s * s * (1 - s / 2));
}

double force_presence(const Force *force, double time, double duration, double *middle)
{
  const double from = greater(time, force->start), to = lesser(time + duration, force->stop);
  *middle = (from + to) / 2;
  if (!(from < to)) return 0;
  const double on = from == time && to == time + duration ? duration : to - from;
  const double rising = lack_after(from - force->start, force->fade_in) - lack_after(to - force->start, force->fade_in);
  const double falling =
      lack_after(force->stop - to, force->fade_out) - lack_after(force->stop - from, force->fade_out);
  return greater(on - rising - falling, 0) / duration;
}

bool forces_act(const Forces *forces, double time, double duration)
{
  for (size_t i = 0; forces && i < forces->list.count; i++)
    if (time < forces->list.items[i].stop && time + duration > forces->list.items[i].start) return true;
  return false;
}

double forces_next_break(const Forces *forces, double time)
{
  double next = INFINITY;
  for (size_t i = 0; forces && i < forces->list.count; i++) {
    const Force *force = &forces->list.items[i];
    const int parts = force->type == FORCE_BLAST ? BLAST_PARTS : 1;
    for (int part = 0; part <= parts && isfinite(force->start); part++) {
      const double instant = part == parts ? force->stop : force->start + (force->stop - force->start) * part / parts;
      if (instant - time > 1e-12 * fabs(time)) next = lesser(next, instant);
    }
  }
  return next;
}
