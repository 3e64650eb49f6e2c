/* The wrap deformer. A point goes to the mean of where the pieces near it would take it:
 *   x' = sum of w h T(x) / sum of w h,   w = (1 - distance / reach)^2.
 * The hold h of a piece is that of the best chain of seams which leads to it. So wherever a seam holds, both of its
 * sides have the same sum, and it stays shut. */
#include "post/shot/web.h"

#define FIRM_WEIGHT 0.1 /* a chain through a piece with less weight is weaker, so that it ends gradually */

/* A seam that is partly torn holds by the springs that are nearest (Shepard, Proc. ACM 1968). */
static double seam_hold(const Network *network, int32_t number, Vec3 point)
{
  const Seam *seam = &network->seams.list.items[number];
  double held = 0, all = 0;
  if (network->holding[number] == seam->count || !network->holding[number]) return network->holding[number] > 0;
  for (int i = 0; i < seam->count; i++) {
    const double square =
        vec_square(vec_sub(point, seam->points[i])) / (network->mean_size * network->mean_size) + 1e-12;
    all += 1 / (square * square);
    if (network->springs[number].lives[i] > network->age) held += 1 / (square * square);
  }
  return held / all;
}

/* Dijkstra's search, for the chain whose weakest link is strongest. A hold is negative until it is final. `slots` has
 * one more than each neighbour's place among the influences. */
static void find_holds(Network *network, const Influence *influences, int count, Vec3 point)
{
  double *holds = LIST_RESERVE(network->holds, (size_t)count);
  int unsure = count - 1;
  for (int i = 0; i < count; i++) {
    network->slots[influences[i].place] = i + 1;
    holds[i] = i ? 0 : -1;
  }
  for (int next = 0; holds[next] < 0 && unsure;) {
    holds[next] = -holds[next];
    const double through = lesser(holds[next], influences[next].weight / FIRM_WEIGHT);
    FOR_EACH_SEAM_END (&network->seams, influences[next].place, end) {
      const int slot = network->slots[seam_far_end(&network->seams, *end)] - 1;
      if (slot < 0 || holds[slot] > 0 || -holds[slot] >= through) continue;
      holds[slot] = lesser(holds[slot], -lesser(through, seam_hold(network, *end / 2, point)));
      unsure -= holds[slot] == -1;
    }
    for (int i = 0; i < count; i++) next = holds[i] < holds[next] ? i : next;
  }
  for (int i = 0; i < count; i++) {
    network->slots[influences[i].place] = 0;
    holds[i] = fabs(holds[i]);
  }
}

/* No spring has snapped yet. */
static void add_influences(Network *network, int32_t own, const Indices *near, Vec3 point, Wrap *wrap)
{
  const double far = network->gap + network->reach;
  const size_t first = wrap->influences.count;
  LIST_PUSH(wrap->starts, (int32_t)first);
  LIST_PUSH(wrap->influences, (Influence){own, 1, 1});
  for (const int32_t *place = near->items; place < near->items + near->count; place++) {
    const Neighbour *other = &network->hood.all.items[*place];
    if (*place == own || bounds_square_distance(&other->bounds, point) >= far * far) continue;
    const double nearness = lesser((far - mesh_distance_within(other->mesh, point, far)) / network->reach, 1);
    if (nearness > 1e-9) LIST_PUSH(wrap->influences, (Influence){*place, .weight = (float)(nearness * nearness)});
  }
  Influence *influences = wrap->influences.items + first;
  const int count = (int)(wrap->influences.count - first);
  find_holds(network, influences, count, point);
  for (int i = 0; i < count; i++) influences[i].firm = (float)(influences[i].weight * network->holds.items[i]);
}

void wrap_bind(Network *network, size_t piece, double detail)
{
  const int32_t own = (int32_t)(network->hood.first_own + piece);
  const double far = network->gap + network->reach;
  ShotPiece *body = &network->shot->pieces.items[piece];
  Wrap *wrap = &network->wraps[piece];
  Indices near = {0};
  LIST(Bounds) boxes = {0};
  if (network->seams.of.starts[own] == network->seams.of.starts[own + 1]) return;
  neighbourhood_find(&network->hood, network->hood.all.items[own].bounds, far, &near);
  for (const int32_t *place = near.items; place < near.items + near.count; place++)
    if (*place != own) LIST_PUSH(boxes, bounds_grow(network->hood.all.items[*place].bounds, far));
  piece_shape(body, network->shot->blur); /* from the coarse skin */
  skin_refine(&body->skin, detail, boxes.items, boxes.count);
  for (size_t i = 0; i < body->skin.points.count; i++)
    add_influences(network, own, &near, body->skin.points.items[i], wrap);
  LIST_PUSH(wrap->starts, (int32_t)wrap->influences.count);
  LIST_TRIM(wrap->influences);
  free(boxes.items);
  free(near.items);
}

static Vec3 wrapped(Network *network, const Influence *influences, int count, Vec3 home, Vec3 moved)
{
  Vec3 sum = vec(0, 0, 0);
  double total = 1;
  int torn = 0; /* a torn seam between two of them marks both */
  for (int i = 0; i < count; i++) torn += network->is_torn[influences[i].place];
  if (torn > 1) find_holds(network, influences, count, home);
  for (int i = 1; i < count; i++) {
    const int32_t place = influences[i].place;
    const double weight = torn > 1 ? (float)(influences[i].weight * network->holds.items[i]) : influences[i].firm;
    const Vec3 taken = vec_add(network->motions[place].position, mat_apply(&network->turns[place], home));
    sum = vec_add_scaled(sum, weight, vec_sub(taken, moved));
    total += weight;
  }
  return vec_add_scaled(moved, 1 / total, sum);
}

/* Each normal takes the least turn that the triangles round it have taken. */
static void bend_normals(const Polygons *skin, Quat rotation, const Vec3 *points, Vec3 *normals)
{
  Vec3 *rigid = NEW(Vec3, 2 * skin->normals.count), *bent = rigid + skin->normals.count;
  for (const Ring *face = skin->faces.items; face < skin->faces.items + skin->faces.count; face++) {
    const Wedge *corners = skin->corners.items + face->first;
    const Vec3 was = polygons_span(skin, face);
    const Vec3 is =
        triangle_span((Triangle){{points[corners[0].point], points[corners[1].point], points[corners[2].point]}});
    for (int i = 0; i < 3; i++) {
      rigid[corners[i].normal] = vec_add(rigid[corners[i].normal], was);
      bent[corners[i].normal] = vec_add(bent[corners[i].normal], is);
    }
  }
  for (size_t i = 0; i < skin->normals.count; i++) {
    const Vec3 from = quat_rotate(rotation, rigid[i]), axis = vec_cross(from, bent[i]);
    const double scale = vec_length(from) * vec_length(bent[i]), w = scale + vec_dot(from, bent[i]);
    if (w > 1e-6 * scale)
      normals[i] =
          quat_rotate(quat_normalise((Quat){w / scale, axis.x / scale, axis.y / scale, axis.z / scale}), normals[i]);
  }
  free(rigid);
}

void network_bend(Network *network, size_t piece, Vec3 *points, Vec3 *normals)
{
  const int32_t own = (int32_t)(network->hood.first_own + piece), *starts = network->wraps[piece].starts.items;
  const Polygons *skin = &network->shot->pieces.items[piece].skin;
  bool is_held = false;
  FOR_EACH_SEAM_END (&network->seams, own, end) is_held |= network->holding[*end / 2] > 0;
  if (!is_held) return;
  for (size_t i = 0; i < skin->points.count; i++)
    points[i] = wrapped(network, network->wraps[piece].influences.items + starts[i], starts[i + 1] - starts[i],
                        skin->points.items[i], points[i]);
  if (skin->normals.count) bend_normals(skin, network->motions[own].rotation, points, normals);
}
