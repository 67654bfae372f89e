/* narrow_integers.h: widens integers that leave some of their bits unused, as a 12-bit detector's
 * do. libhdf5 takes longer over that than over decoding them. Worse, it only swaps the bytes of a
 * big-endian one at offset 0, which loses the sign and keeps the padding. */
#pragma once

/* Has libhdf5 use our conversion from now on, wherever it applies. False if that fails. */
bool narrow_integers_register(void);
