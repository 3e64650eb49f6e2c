#include "fracture/lumps.h"

#include "core/sets.h"
#include "fracture/facets.h"
#include "geometry/polygon.h"

bool is_film(const Knife *knife, const Polyhedron *parts, size_t count)
{
  double area = 0, volume = 0;
  for (const Polyhedron *part = parts; part < parts + count; part++) {
    volume += polyhedron_volume(part);
    for (size_t f = 0; f < part->faces.count; f++) area += face_area(part, &part->faces.items[f]);
  }
  return !(2 * volume > FILM_TOLERANCES * knife->tolerance * area);
}

/* Appends a polyhedron for each set of vertices, and notes the set's name. */
static void split_by_sets(Knife *knife, const Polyhedron *whole, int32_t *sets, Solid *shells, Indices *names)
{
  int32_t *keys = NEW(int32_t, whole->faces.count);
  for (size_t f = 0; f < whole->faces.count; f++)
    keys[f] = sets_find(sets, whole->edges.items[whole->faces.items[f].first].from);
  const Buckets buckets = buckets_new(keys, whole->faces.count, whole->vertices.count);
  for (int32_t name = 0; name < (int32_t)whole->vertices.count; name++) {
    if (buckets.starts[name] == buckets.starts[name + 1]) continue;
    Polyhedron shell = polyhedron_copy(&(Polyhedron){.vertices = whole->vertices});
    for (int32_t place = buckets.starts[name]; place < buckets.starts[name + 1]; place++) {
      const Face *face = &whole->faces.items[buckets.order[place]];
      for (int i = 0; i < face->count; i++) LIST_PUSH(shell.edges, whole->edges.items[face->first + i]);
      polyhedron_end_face(&shell, face);
    }
    knife_compact(knife, &shell);
    LIST_PUSH(*shells, shell);
    LIST_PUSH(*names, name);
  }
  buckets_free(buckets);
  free(keys);
}

/* The smallest shell that encloses the cavity, or the cavity itself. */
static size_t shell_around(const Knife *knife, const Polyhedron *shells, size_t count, size_t cavity)
{
  size_t best = cavity;
  double least = INFINITY;
  for (size_t i = 0; i < count; i++) {
    const double volume = polyhedron_volume(&shells[i]);
    if (volume <= 0 || volume >= least) continue;
    Mesh *mesh = mesh_from_polyhedron(&shells[i], knife->tolerance);
    if (mesh && mesh_winding(mesh, shells[cavity].vertices.items[0]) > 0) {
      best = i;
      least = volume;
    }
    mesh_free(mesh);
  }
  return best;
}

void shells_of(Knife *knife, Polyhedron *polyhedron, Solid *shells)
{
  const size_t first = shells->count;
  Indices names = {0};
  bool hollow = false;
  int32_t *sets = sets_new(polyhedron->vertices.count);
  polyhedron_make_polygons(polyhedron, knife->tolerance); /* which ties the holes in a face to its outline */
  for (size_t i = 0; i < polyhedron->edges.count; i++)
    sets_join(sets, polyhedron->edges.items[i].from, polyhedron->edges.items[i].to);
  split_by_sets(knife, polyhedron, sets, shells, &names);
  for (size_t i = 0; names.count > 1 && i < names.count; i++) {
    if (polyhedron_volume(&shells->items[first + i]) >= 0) continue;
    sets_join(sets, names.items[i], names.items[shell_around(knife, shells->items + first, names.count, i)]);
    hollow = true;
  }
  if (hollow) {
    solid_truncate(shells, first);
    split_by_sets(knife, polyhedron, sets, shells, &names);
  }
  free(sets);
  free(names.items);
  polyhedron_clear(polyhedron);
}

static bool share_a_seam(const Knife *knife, const Polyhedron *a, const Polyhedron *b)
{
  const double film = FILM_TOLERANCES * knife->tolerance, coplanar = 1e3 * knife->tolerance;
  Polygon shared = {0}, other = {0};
  bool found = false;
  for (const Face *f = a->faces.items; f < a->faces.items + a->faces.count && !found; f++)
    for (const Face *g = b->faces.items; f->kind == FACE_SEAM && g < b->faces.items + b->faces.count && !found; g++) {
      if (g->kind != FACE_SEAM || vec_dot(f->plane.normal, g->plane.normal) > -1 + 1e-12) continue;
      if (fabs(height_above(f->plane, face_corner(b, g, 0))) > coplanar) continue;
      polygon_from_face(&shared, a, f);
      polygon_from_face(&other, b, g);
      polygon_clip_over(&shared, &other, g->plane.normal, coplanar);
      found = vec_length(polygon_twice_area(&shared)) > 100 * film * film;
    }
  free(shared.items);
  free(other.items);
  return found;
}

static int32_t *sets_by_seams(const Knife *knife, const Solid *parts)
{
  int32_t *sets = sets_new(parts->count), other;
  if (parts->count < 2) return sets;
  Bounds *boxes = NEW(Bounds, parts->count);
  BoxTree tree;
  BoxWalk walk;
  for (size_t i = 0; i < parts->count; i++)
    boxes[i] = bounds_grow(polyhedron_bounds(&parts->items[i]), knife->tolerance);
  box_tree_build(&tree, boxes, parts->count, 1);
  for (int32_t i = 0; i < (int32_t)parts->count; i++)
    for (box_walk_start(&walk, &tree, boxes[i], vec(0, 0, 0)); box_walk_next(&walk, &other);)
      if (other < i && sets_find(sets, i) != sets_find(sets, other) &&
          share_a_seam(knife, &parts->items[i], &parts->items[other]))
        sets_join(sets, i, other);
  box_tree_clear(&tree);
  free(boxes);
  return sets;
}

static bool bounds_all(const Solid *solid, Plane plane, double tolerance)
{
  double least, most = 0;
  for (size_t i = 0; i < solid->count && most <= tolerance; i++)
    polyhedron_span(&solid->items[i], plane, &least, &most);
  return most <= tolerance;
}

static double inner_area(const Polyhedron *part)
{
  double area = 0;
  for (const Face *face = part->faces.items; face < part->faces.items + part->faces.count; face++)
    area += face->kind == FACE_INNER ? face_area(part, face) : 0;
  return area;
}

/* Not if a cut has run on from an outer face, in its plane. */
static bool has_same_marks(const Solid *solid, const Polyhedron *whole)
{
  const double area = inner_area(whole);
  double sum = 0;
  for (size_t i = 0; i < solid->count; i++) sum += inner_area(&solid->items[i]);
  return fabs(sum - area) <= 1e-9 * area;
}

/* If the parts make up a convex solid, cuts it anew from a box, as one part with one face in each plane. */
static void simplify(Knife *knife, Solid *solid)
{
  LIST(const Face *) sides = {0};
  bool convex = solid->count > 1 || !solid->items[0].convex;
  for (const Polyhedron *part = solid->items; part < solid->items + solid->count; part++)
    for (const Face *face = part->faces.items; face < part->faces.items + part->faces.count && convex; face++) {
      if ((face->kind == FACE_SEAM && solid->count > 1) || vec_is_zero(face->plane.normal)) continue;
      convex = bounds_all(solid, face->plane, knife->tolerance);
      LIST_PUSH(sides, face);
    }
  if (convex) {
    Polyhedron whole = {0};
    polyhedron_make_box(&whole, bounds_grow(solid_bounds(solid), 4 * knife->tolerance), FACE_OUTER);
    for (size_t i = 0; i < sides.count; i++) knife_clip(knife, &whole, sides.items[i]->plane, sides.items[i]->kind);
    if (whole.faces.count && has_same_marks(solid, &whole)) {
      SWAP(Polyhedron, whole, solid->items[0]);
      solid_truncate(solid, 1);
    }
    polyhedron_clear(&whole);
  }
  free(sides.items);
}

static void add_lump(Knife *knife, Solids *lumps, Solid lump)
{
  if (is_film(knife, lump.items, lump.count)) {
    solid_clear(&lump);
    return;
  }
  for (size_t i = 0; i < lump.count; i++) {
    if (lump.items[i].convex) continue;
    polyhedron_join_faces(&lump.items[i], knife->tolerance);
    knife_compact(knife, &lump.items[i]);
    if (lump.count > 1 && lump.items[i].faces.count) simplify(knife, &(Solid){&lump.items[i], 1, 1});
  }
  simplify(knife, &lump);
  LIST_PUSH(*lumps, lump);
}

Solids lumps_of(Knife *knife, Solid *solid)
{
  Solid parts = {0};
  Solids groups = {0}, lumps = {0};
  for (size_t i = 0; i < solid->count; i++) {
    if (solid->items[i].convex && solid->count > 1) polyhedron_make_polygons(&solid->items[i], knife->tolerance);
    if (solid->items[i].convex)
      LIST_PUSH(parts, solid->items[i]);
    else
      shells_of(knife, &solid->items[i], &parts);
  }
  int32_t *sets = sets_by_seams(knife, &parts);
  for (int32_t i = 0; i < (int32_t)parts.count; i++) {
    LIST_PUSH(groups, (Solid){0});
    Solid *group = &groups.items[sets_find(sets, i)];
    LIST_PUSH(*group, parts.items[i]);
  }
  for (size_t i = 0; i < groups.count; i++) add_lump(knife, &lumps, groups.items[i]);
  lumps_keep_apart(knife, &lumps);
  free(sets);
  free(groups.items);
  free(parts.items);
  free(solid->items);
  *solid = (Solid){0};
  return lumps;
}
