/* What fire does to a parcel of gas in a step. Private to effects/.
 *
 *   d fuel/dt  = supply - B,    with B = burn_rate fuel where T >= ignition, and 0 elsewhere,
 *   dT/dt      = heating + heat B - cooling (T - ambient) - radiation (T^4 - ambient^4),
 *   d flame/dt = B - flame / flame_time.
 *
 * All but the radiation is solved exactly, at any step. */
#pragma once

enum { PARCEL_COUNT = 256 };

typedef struct {
  double ignition, burn_rate, heat, cooling, radiation, flame_time, ambient;
} Chemistry;

typedef struct {
  int count;
  double fuel[PARCEL_COUNT], temperature[PARCEL_COUNT], flame[PARCEL_COUNT];
  double burnt[PARCEL_COUNT]; /* in this step */
  /* What sources add in a second, and the values below which they do not let it fall. */
  double supply[PARCEL_COUNT], heating[PARCEL_COUNT], least_fuel[PARCEL_COUNT], least_temperature[PARCEL_COUNT];
} Parcels;

/* What is left at the end of a time, of a quantity that decays at some rate. */
typedef struct {
  double of_start;   /* of its value at the start */
  double of_steady;  /* of a unit rate of gain */
  double of_burning; /* of a gain that starts at a unit rate, and dies away at the burn rate */
} Remains;

typedef struct {
  double dt;
  Remains fuel, heat, flame;
} Span;

typedef struct {
  Chemistry chemistry;
  int turns; /* between radiation and the rest */
  Span turn;
} Burner;

/* How many turns a step needs, if no gas gets hotter than that. */
double burner_turns(const Chemistry *chemistry, double dt, double hottest);
Burner burner_for(const Chemistry *chemistry, double dt, int turns);
void burner_advance(const Burner *burner, Parcels *parcels);
