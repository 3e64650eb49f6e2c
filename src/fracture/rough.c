/* Rough cracks, for drawing. The shape is warped by one fine noise, cut by the same regions as the true piece, and
 * warped back. So neighbours match whichever layers parted them, and the outer surface stays where it was. */
#include "fracture/facets.h"
#include "fracture/lumps.h"
#include "fracture/plan.h"
#include "fracture/stitch.h"
#include "geometry/polygon.h"

enum { PROBES = 16 }; /* vertices by which a shell is matched to a lump */

static bool is_all_seams(const Polyhedron *part)
{
  for (size_t f = 0; f < part->faces.count; f++)
    if (part->faces.items[f].kind != FACE_SEAM) return false;
  return true;
}

/* The piece in warped space, as far as it lies in `room`. */
static Solid cut_in_warped_space(const Fracture *plan, Knife *knife, const Branch *piece, Bounds room)
{
  if (!piece->parent) {
    Solid near = crop(knife, piece->solid, warp_bounds(&plan->roughness, room));
    if (near.count == 1 && is_all_seams(near.items)) return near; /* deep inside, the warp changes nothing */
    for (size_t i = 0; i < near.count; i++) warp_polyhedron(knife, &plan->roughness, WARP_FORTH, &near.items[i]);
    return near;
  }
  Solid parent = cut_in_warped_space(plan, knife, piece->parent, room), own = carve(knife, &parent, piece->region);
  solid_clear(&parent);
  return own;
}

static double distance_from(const Solid *lump, const Polyhedron *shell, double tolerance)
{
  double nearest[PROBES], sum = 0;
  for (int i = 0; i < PROBES; i++) nearest[i] = INFINITY;
  for (size_t part = 0; part < lump->count; part++) {
    Mesh *mesh = mesh_from_polyhedron(&lump->items[part], tolerance);
    for (int i = 0; mesh && i < PROBES; i++)
      nearest[i] = lesser(nearest[i], mesh_distance(mesh, shell->vertices.items[shell->vertices.count * i / PROBES]));
    mesh_free(mesh);
  }
  for (int i = 0; i < PROBES; i++) sum += nearest[i];
  return sum;
}

/* Lumps of one region share it, so each shell goes to the nearest. */
static bool belongs_to(const Branch *piece, const Polyhedron *shell, double tolerance)
{
  for (; piece->parent; piece = piece->parent) {
    if (piece->lumps->count == 1) continue;
    const double own = distance_from(piece->solid, shell, tolerance);
    for (const Solid *lump = piece->lumps->items; lump < piece->lumps->items + piece->lumps->count; lump++)
      if (lump != piece->solid && distance_from(lump, shell, tolerance) < own) return false;
  }
  return true;
}

static void keep_own_shells(Knife *knife, const Branch *piece, Polyhedron *surface)
{
  Solid shells = {0};
  size_t kept = 0;
  shells_of(knife, surface, &shells);
  for (size_t i = 0; i < shells.count; i++) {
    if (!belongs_to(piece, &shells.items[i], knife->tolerance)) continue;
    SWAP(Polyhedron, shells.items[kept], shells.items[i]);
    kept++;
  }
  *surface = stitch(knife, shells.items, kept);
  solid_clear(&shells);
}

Polyhedron rough_surface(const Fracture *plan, Knife *knife, const Branch *piece)
{
  if (!plan->roughness.count || !piece->parent) return (Polyhedron){0};
  Solid warped = cut_in_warped_space(plan, knife, piece, piece->room);
  Polyhedron surface = warped.count == 1 ? polyhedron_copy(warped.items) : stitch(knife, warped.items, warped.count);
  solid_clear(&warped);
  if (!surface.faces.count) return surface;
  surface.convex = false;
  warp_polyhedron(knife, &plan->roughness, WARP_BACK, &surface);
  polyhedron_join_faces(&surface, knife->tolerance);
  knife_compact(knife, &surface);
  while (piece->parent && piece->lumps->count == 1) piece = piece->parent;
  if (piece->parent) keep_own_shells(knife, piece, &surface);
  return surface;
}
