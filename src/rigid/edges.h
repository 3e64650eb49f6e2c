/* What lies between two bodies: contacts, joints and bonds. */
#pragma once

#include "core/simd.h"
#include "geometry/parts.h"
#include "rigid/body.h"
#include "rigid/quad.h"
#include "rigid/stress/outline.h"

/* a is dynamic, and has the lower id if b is too. The edge belongs to a's chunk, and a's rank holds it. */
typedef struct {
  int64_t id_a, id_b;
  int32_t a, b;   /* indices of bodies */
  int32_t rank_b; /* b's owner, or NO_RANK if b is not dynamic */
} Edge;

#define NO_BODY INT64_MIN /* as id_b: the world, or no end at all. Its index is -1 */

/* For qsort, of edges or of what starts with one. */
static inline int edges_compare(const void *a, const void *b)
{
  const Edge *first = a, *second = b;
  if (first->id_a != second->id_a) return first->id_a < second->id_a ? -1 : 1;
  return (first->id_b > second->id_b) - (first->id_b < second->id_b);
}

/* Arms run from the centres of a and b, in world axes. Each has the point's separation as its fourth number. */
typedef struct {
  Quad arms[2];
} ContactPoint;

static inline Vec3 point_arm(const ContactPoint *point, int end)
{
  return quad_vector(point->arms[end]);
}

static inline double point_separation(const ContactPoint *point)
{
  return point->arms[0][3];
}

enum { NO_CONTACT = -1 };

/* Where a convex part of one body touches one of another. Its bytes set the speed of a cycle, so it fills six cache
 * lines, of which the solver reads four. What is relative to the smaller body is in single precision. */
typedef struct {
  int count;
  bool normal_on_b;
  bool hit;        /* whether the bodies are closing fast enough for a blow in the next cycle */
  bool tangled;    /* whether it stands for all the contacts of concave bodies that began inside each other */
  uint8_t smaller; /* 0 for a, or 1 for b */
  PartPair parts;
  int32_t next;                /* the pair's next contact, in order of parts */
  float substep;               /* the time over which the loads acted */
  float margin;                /* within which the points were sought; negative if they cannot be used again */
  float own_normal[3];         /* in the axes of the body that it turns with */
  Vec3 normal;                 /* from a to b */
  Quad loads[MANIFOLD_POINTS]; /* the impulse on b in the last sub-step: across the normal, and then along it */
  ContactPoint points[MANIFOLD_POINTS];

  Quad anchors[MANIFOLD_POINTS]; /* the smaller body's arms in its own axes, with the separations, when they
                                  * were found */
  Pose made_at;                  /* of the smaller body in the larger's frame, then */
  double separation;             /* the least */
} Contact;

/* Bodies that are near each other. */
typedef struct {
  Edge edge;
  int32_t contact; /* the index of the first, or NO_CONTACT */
  /* Copied from the contacts, so that most loops need not fetch them. */
  int32_t point_count; /* of a lone contact; 0 if there are several */
  bool hit;            /* any */
  bool jointed;        /* by a joint that lets them overlap */
  bool passes;         /* whether a rider that was pinched has stopped meeting the other */
  double separation;   /* the least */
} Pair;

/* A contact on its way to another rank, or in a checkpoint. */
typedef struct {
  int64_t id_a, id_b;
  Contact contact;
} ContactParcel;

/* The share of a bond's strength that was gone at some time, and how much more goes in a second. */
typedef struct {
  double share, rate, since;
} Decay;

/* Glue over the area that two bodies share, as it lay at time 0. */
typedef struct {
  Edge edge;
  double area, strength;
  double yield; /* the strength of its rebar, or 0 */
  Vec3 centroid, normal;
  Mat3 moments;  /* the integral of r r' over the area */
  double length; /* between its pieces' centres, along the normal */
  Outline outline;
  int32_t group; /* whose `glue` made it */

  Decay decay;
  double usage; /* its latest stress over what is left of its strength */
  double tension, shear;
} Bond;

/* What a contact or joint did to two bodies in a cycle, if either is glued or held. */
typedef struct {
  const Edge *edge;
  Stride impulses[2];      /* on a and on b, with their moments about each one's centre */
  double closing, passing; /* the speed of approach as the cycle began, and the whole relative speed */
  bool crushes;            /* neither could give way, and they were driven into each other */
} Transfer;

/* For a hot loop. A vector that is passed to a call goes through memory, where the processor has to wait for it. */
#define KERNEL __attribute__((flatten))

/* Contacts and bodies lie scattered in memory, so loops ask for the bytes that they need a few turns ahead. GCC would
 * drop the call if it were not inlined, since it has no effect. */
ALWAYS_INLINE void prefetch(const void *record, size_t bytes)
{
  for (size_t byte = 0; byte < bytes; byte += CACHE_LINE) __builtin_prefetch((const char *)record + byte);
  __builtin_prefetch((const char *)record + bytes - 1);
}

/* The length against which a pair's overlaps and gaps count as small. */
static inline double pair_size(const Body *a, const Body *b)
{
  return b->motion == MOTION_DYNAMIC ? lesser(a->thickness, b->thickness) : a->thickness;
}

/* Contacts are found before bodies touch by this share of their size. It also covers a cycle's fall from rest. */
#define SKIN 0.02
#define DEEP 0.15      /* an overlap beyond this share is a fault */
#define TOUCHING 0.005 /* a gap below this share counts as none */
