/* narrow_integers.h: widens integers that leave some of their bits unused, as a 12-bit detector's
 * do. libhdf5's general conversion takes longer than decoding them. */
#pragma once

/* Has libhdf5 use our conversion from now on, wherever it applies. */
void narrow_integers_register(void);
