#include "effects/combustion.h"

#include <math.h>

#include "core/lanes.h"
#include "core/vec.h"

/* A turn is at most this share of the time in which radiation relaxes the hottest gas. */
static const double longest_turn = 0.05;
enum { BISECTIONS = 10 };

/* The integral of exp(-rate t) from 0 to dt. */
static double decayed_time(double rate, double dt)
{
  return rate == 0 ? dt : -expm1(-rate * dt) / rate;
}

static Remains remains_after(double dt, double rate, double burn_rate)
{
  return (Remains){exp(-rate * dt), decayed_time(rate, dt),
                   exp(-lesser(rate, burn_rate) * dt) * decayed_time(fabs(rate - burn_rate), dt)};
}

static Span span_of(const Chemistry *chemistry, double dt)
{
  const double k = chemistry->burn_rate;
  return (Span){dt, remains_after(dt, k, k), remains_after(dt, chemistry->cooling, k),
                remains_after(dt, 1 / chemistry->flame_time, k)};
}

double burner_turns(const Chemistry *chemistry, double dt, double hottest)
{
  return greater(ceil(4 * chemistry->radiation * pow(hottest, 3) * dt / longest_turn), 1);
}

Burner burner_for(const Chemistry *chemistry, double dt, int turns)
{
  return (Burner){*chemistry, turns, span_of(chemistry, dt / turns)};
}

typedef struct {
  double fuel, temperature, flame, burnt;
} State;

ALWAYS_INLINE void set_state(Parcels *parcels, int i, State state)
{
  parcels->fuel[i] = state.fuel;
  parcels->temperature[i] = state.temperature;
  parcels->flame[i] = state.flame;
  parcels->burnt[i] = state.burnt;
}

/* By the midpoint rule. Ambient gas stays exactly so. */
ALWAYS_INLINE double radiate(const Chemistry *chemistry, double temperature, double dt)
{
  const double ambient = chemistry->ambient, scale = chemistry->radiation * dt;
  double at = temperature;
  for (int half = 1; half <= 2; half++)
    at = temperature - half / 2.0 * scale * (at - ambient) * (at + ambient) * (at * at + ambient * ambient);
  return at;
}

/* Parcel i's state after a span in which it is alight throughout (`lit` is 1), or not at all (0). Holding the fuel up
 * counts as the steady supply that would do so. Since B = supply + (burn_rate fuel - supply) exp(-burn_rate t), all is
 * linear. */
ALWAYS_INLINE State advanced(const Chemistry *chemistry, const Span *span, const Parcels *parcels, int i, State now,
                             double lit)
{
  const double kept = lit * span->fuel.of_start + (1 - lit), time = lit * span->fuel.of_steady + (1 - lit) * span->dt;
  const double supply = greater(parcels->supply[i], (parcels->least_fuel[i] - kept * now.fuel) / time);
  const double steady = lit * supply, dying = lit * (chemistry->burn_rate * now.fuel - supply);
  const double excess = span->heat.of_start * (radiate(chemistry, now.temperature, span->dt / 2) - chemistry->ambient) +
                        span->heat.of_steady * (parcels->heating[i] + chemistry->heat * steady) +
                        span->heat.of_burning * chemistry->heat * dying;
  return (State){greater(kept * now.fuel + time * supply, parcels->least_fuel[i]),
                 greater(radiate(chemistry, chemistry->ambient + excess, span->dt / 2), parcels->least_temperature[i]),
                 span->flame.of_start * now.flame + span->flame.of_steady * steady + span->flame.of_burning * dying,
                 now.burnt + span->dt * steady + span->fuel.of_steady * dying};
}

/* For a parcel that lights or goes out during a turn, which has been advanced as if it did not. */
static State cross_ignition(const Burner *burner, const Parcels *parcels, int i, State start)
{
  const Chemistry *chemistry = &burner->chemistry;
  const bool is_lit = start.temperature >= chemistry->ignition;
  double time[2] = {0, burner->turn.dt}, temperature[2] = {start.temperature, parcels->temperature[i]};
  for (int n = 0; n < BISECTIONS; n++) {
    const Span half = span_of(chemistry, (time[0] + time[1]) / 2);
    const double reached = advanced(chemistry, &half, parcels, i, start, is_lit).temperature;
    const bool has_crossed = (reached >= chemistry->ignition) != is_lit;
    time[has_crossed] = half.dt;
    temperature[has_crossed] = reached;
  }
  const double share = (chemistry->ignition - temperature[0]) / (temperature[1] - temperature[0]);
  const double crossing = time[0] + clamp(share, 1e-9, 1 - 1e-9) * (time[1] - time[0]);
  const Span before = span_of(chemistry, crossing), after = span_of(chemistry, burner->turn.dt - crossing);
  return advanced(chemistry, &after, parcels, i, advanced(chemistry, &before, parcels, i, start, is_lit), !is_lit);
}

static void take_turn(const Burner *burner, Parcels *restrict parcels)
{
  const Chemistry chemistry = burner->chemistry;
  const Span turn = burner->turn;
  const int count = parcels->count;
  double fuel[PARCEL_COUNT], temperature[PARCEL_COUNT], flame[PARCEL_COUNT], burnt[PARCEL_COUNT]; /* at the start */
  for (int i = 0; i < count; i++) {
    const State start = {fuel[i] = parcels->fuel[i], temperature[i] = parcels->temperature[i],
                         flame[i] = parcels->flame[i], burnt[i] = parcels->burnt[i]};
    set_state(parcels, i,
              advanced(&chemistry, &turn, parcels, i, start, start.temperature >= chemistry.ignition ? 1.0 : 0.0));
  }
  for (int i = 0; i < count; i++) {
    const bool crosses = (temperature[i] >= chemistry.ignition) != (parcels->temperature[i] >= chemistry.ignition);
    if (crosses && fuel[i] + parcels->fuel[i] > 0)
      set_state(parcels, i, cross_ignition(burner, parcels, i, (State){fuel[i], temperature[i], flame[i], burnt[i]}));
  }
}

void burner_advance(const Burner *burner, Parcels *parcels)
{
  for (int i = 0; i < parcels->count; i++) parcels->burnt[i] = 0;
  for (int turn = 0; turn < burner->turns; turn++) take_turn(burner, parcels);
}
