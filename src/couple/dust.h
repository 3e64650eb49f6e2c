/* Sources that have `from` in place of a shape. Debris, cracks and impacts each have an area, which with the source's
 * `thickness` makes a volume. This finds the cells that those volumes cover, and effects/sources.c emits there. */
#pragma once

#include "couple/scenery.h"
#include "debris/debris.h"
#include "effects/sources.h"

typedef struct Dust Dust;

/* Adds the column "dust_raised". Leaves *dust NULL if no source has `from`. It must be destroyed even on failure.
 * `debris` may be NULL. */
PetscErrorCode dust_create(const Gas *gas, Sources *sources, const Scenery *scenery, Debris *debris, Dust **dust);
void dust_destroy(Dust *dust);

/* Widens a range of the lattice to the cells in which this rank expects dust to be raised from `start` to `end`. */
void dust_claim(const Dust *dust, double start, double end, Range *cells);

/* Stages. Between steps, the sources cover nothing. */

/* Before the bodies' step: notes their motion, by which impacts are known. */
PetscErrorCode dust_watch(void *dust, const Step *step);
/* After the bodies' and the debris's: lays the trails. */
PetscErrorCode dust_gather(void *dust, const Step *step);
/* Whenever the solids may have moved: hands the sources their cells. */
PetscErrorCode dust_cover(void *dust, const Step *step);
/* After the gas's step. */
PetscErrorCode dust_forget(void *dust, const Step *step);
