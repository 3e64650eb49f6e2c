/* Quickhull (Barber, Dobkin and Huhdanpaa, ACM TOMS 22 (1996) 469-483), without neighbours or merging. The highest
 * point replaces the faces that it sees by a cone on their rim, which keeps the surface closed whatever it sees. */
#include "geometry/envelope.h"

#define FLAT 2e-5 /* of their width: thinner points may be refused a true hull */
#define SEEN 1e-8 /* of the slack: a face that a point is less high above stays */

static void add_face(Envelope *envelope, const Vec3 *points, int a, int b, int c)
{
  const Vec3 normal = vec_unit_or(triangle_span((Triangle){{points[a], points[b], points[c]}}), vec(0, 0, 0));
  LIST_PUSH(envelope->faces,
            (EnvelopeFace){{normal, vec_dot(normal, points[a])}, {a, b, c}, (int)envelope->is_gone.count});
  LIST_PUSH(envelope->is_gone, false);
}

/* Starts with a large tetrahedron, and returns its volume; or 0, if it is flat. */
static double start(Envelope *envelope, const Vec3 *points, size_t count)
{
  int corners[4] = {0, 0, 0, 0};
  Vec3 span;
  for (int round = 0; round < 4; round++) {
    const Vec3 from = points[corners[0]], along = vec_sub(points[corners[1]], from);
    span = vec_cross(along, vec_sub(points[corners[2]], from));
    double most = 0;
    for (size_t i = 0; i < count; i++) {
      const Vec3 arm = vec_sub(points[i], from);
      const double reach = round == 3 ? fabs(vec_dot(arm, span)) : vec_square(round < 2 ? arm : vec_cross(arm, along));
      if (reach > most) corners[round] = (int)i;
      most = greater(most, reach);
    }
  }
  const double volume = vec_dot(span, vec_sub(points[corners[3]], points[corners[0]])) / 6;
  const double length = vec_length(vec_sub(points[corners[1]], points[corners[0]]));
  if (!(6 * fabs(volume) > FLAT * vec_length(span) * length)) return 0;
  if (volume < 0) SWAP(int, corners[1], corners[2]);
  envelope->faces.count = envelope->leads.count = envelope->is_gone.count = 0;
  LIST_PUSH(envelope->is_gone, true);
  for (size_t i = 0; i < count; i++) LIST_PUSH(envelope->leads, (EnvelopeLead){0, (int)i, 0});
  add_face(envelope, points, corners[0], corners[2], corners[1]);
  for (int i = 0; i < 3; i++) add_face(envelope, points, corners[i], corners[(i + 1) % 3], corners[3]);
  return fabs(volume);
}

/* Gives the points whose face has gone to the faces from `first` on. Returns the highest point, or -1. */
static int share_out(Envelope *envelope, const Vec3 *points, size_t first, double slack)
{
  size_t kept = 0;
  EnvelopeLead highest = {.point = -1};
  for (size_t i = 0; i < envelope->leads.count; i++) {
    EnvelopeLead lead = envelope->leads.items[i];
    if (envelope->is_gone.items[lead.face]) {
      lead.height = 0;
      for (size_t f = first; f < envelope->faces.count; f++) {
        const double height = height_above(envelope->faces.items[f].plane, points[lead.point]);
        lead.face = height > lead.height ? envelope->faces.items[f].name : lead.face;
        lead.height = greater(height, lead.height);
      }
    }
    if (lead.height <= slack) continue;
    if (lead.height > highest.height) highest = lead;
    envelope->leads.items[kept++] = lead;
  }
  envelope->leads.count = kept;
  return highest.point;
}

static void add_to_horizon(Envelope *envelope, Edge edge)
{
  Edge *edges = envelope->horizon.items;
  for (size_t i = 0; i < envelope->horizon.count; i++) {
    if (edges[i].from != edge.to || edges[i].to != edge.from) continue;
    edges[i] = edges[--envelope->horizon.count];
    return;
  }
  LIST_PUSH(envelope->horizon, edge);
}

/* Returns the volume between the point and the faces that it sees, which are removed. */
static double remove_seen(Envelope *envelope, const Vec3 *points, Vec3 eye, double least_height)
{
  EnvelopeFace *faces = envelope->faces.items;
  double volume = 0;
  envelope->horizon.count = 0;
  for (size_t f = envelope->faces.count; f-- > 0;) {
    const double height = height_above(faces[f].plane, eye);
    if (height <= least_height) continue;
    const int *c = faces[f].corners;
    volume += height * vec_length(triangle_span((Triangle){{points[c[0]], points[c[1]], points[c[2]]}})) / 6;
    for (int i = 0; i < 3; i++) add_to_horizon(envelope, (Edge){c[i], c[(i + 1) % 3]});
    envelope->is_gone.items[faces[f].name] = true;
    faces[f] = faces[--envelope->faces.count];
  }
  return volume;
}

double envelope_volume(Envelope *envelope, const Vec3 *points, size_t count, double slack)
{
  double volume = count < 4 ? 0 : start(envelope, points, count);
  if (volume == 0) return 0;
  for (int eye = share_out(envelope, points, 0, slack); eye >= 0;) {
    volume += remove_seen(envelope, points, points[eye], SEEN * slack);
    const size_t first = envelope->faces.count;
    for (size_t i = 0; i < envelope->horizon.count; i++)
      add_face(envelope, points, eye, envelope->horizon.items[i].from, envelope->horizon.items[i].to);
    eye = share_out(envelope, points, first, slack);
  }
  return volume;
}

void envelope_clear(Envelope *envelope)
{
  free(envelope->faces.items);
  free(envelope->leads.items);
  free(envelope->horizon.items);
  free(envelope->is_gone.items);
  *envelope = (Envelope){0};
}
