/* Motion between two frames, `duration` apart. `reach` weighs a turn against a shift. */
#pragma once

#include "rigid/body.h"

/* Steady motion, for a time that may be negative. */
Flight flight_coast(Flight from, double duration);
/* The steady motion that leads from one to the other. It makes as many whole turns as their spins suggest. */
Stride flight_stride(const Flight *from, const Flight *to, double duration);

Flight tween(const Flight *from, const Flight *to, double duration, double reach, double elapsed);
/* How far the body ends from where the mean of its two velocities would take it. Under a steady acceleration that is 0.
 * After a blow it is a few times the error of tween. */
double tween_doubt(const Flight *from, const Flight *to, double duration, double reach);
