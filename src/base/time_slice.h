/* time_slice.h: asks the scheduler for short turns, which come sooner but add up to no more.
 *
 * A reader of a mount has about 100 µs of answers in hand. If the thread that answers must wait for
 * the next tick behind one that decodes, the reader stands still for up to 4 ms. */
#pragma once

/* For the calling thread alone. Linux ignores it before 6.12. */
void time_slice_shorten(void);
