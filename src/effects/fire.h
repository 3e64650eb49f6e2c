/* Fire: fuel that burns where the gas is hot, and gives heat, soot and more gas. It acts where the scalars are kept, in
 * cells or on particles, and takes what sources give the fuel and the temperature along with it. */
#pragma once

#include "effects/sources.h"

typedef struct Fire Fire;

/* Something besides the sources that feeds the fire. Collective. Takes it through a time, adds the fuel that it gives
 * meanwhile to a field on cells, and may raise the temperatures below which the gas is not to fall. */
typedef struct {
  PetscErrorCode (*feed)(void *self, const Step *time, Real *fuel, Real *least_temperature);
  void *self;
} Kindling;

extern const Key fire_keys[];

/* Collective. Call it after the sources are made, which may be NULL, and before the forces. *fire is set first, so
 * destroy it even on failure. */
PetscErrorCode fire_create(Gas *gas, Sources *sources, const DeckNode *section, Fire **fire);
void fire_destroy(Fire *fire);
void fire_set_kindling(Fire *fire, Kindling kindling);

/* Counts fuel that has been burnt in another way toward the column fuel_burnt. */
void fire_add_burnt(Fire *fire, double amount);
double fire_burnt(const Fire *fire);

/* For a premixed flame. Raises a field on cells wherever the kindling has held the gas hot since the last call. */
void fire_take_pilots(Fire *fire, Real *heating);

/* For a key that makes the gas expand. */
void fire_warn_if_sealed(const Fire *fire, const DeckNode *expansion);

/* Stages. The audit goes round an advection that does not conserve, and warns if that spoils the fuel or the smoke. */
PetscErrorCode fire_burn(void *fire, const Step *step);
PetscErrorCode fire_open_audit(void *fire, const Step *step);
PetscErrorCode fire_close_audit(void *fire, const Step *step);
