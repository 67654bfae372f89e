/* home_core.h: where there are two cores, keeps the threads that feed a reader on one of them.
 *
 * A reader of a mount fills a core with its own time in the kernel. While the other core decodes,
 * the scheduler wakes the thread that answers on the reader's core, and those two take turns as the
 * decoder runs out of work. With more cores there is an idle one to wake on. */
#pragma once

/* Confines the calling thread to the home core, or frees it. Cheap when nothing changes. Free it
 * before it starts a thread or a process, which would stay confined for good. */
void home_core_keep(bool is_wanted);

/* On the home core, lets the thread that answers go first: a reader has only about 100 µs of
 * answers in hand. Where another program takes the turn instead, this does nothing for a while. */
void home_core_give_way(void);
